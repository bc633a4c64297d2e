package cuda

import (
	"errors"
	"time"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/internal/base"
	"github.com/pixelbaton/baton/devices/internal/pinning"
	cu "github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/messages"
)

// The phases of a job, as [messages.Timings] has them.
const (
	uploadPhase = iota
	kernelPhase
	readbackPhase
	phases
)

// A queue is a stream and the job on it. It belongs to one poller at a time, which lends it to its worker
// to issue a job that may have to wait: for a module to load, a table, a new peer, or large unpinned memory.
type queue struct {
	device  *device
	stream  cu.Stream
	events  [phases + 1]cu.Event // the start, and the end of each phase
	staging *pinning.Area
	worker  *base.Worker
	handles []uintptr

	// partEnds has an event for each of parts but the last, which ends with the kernels' phase.
	partEnds []cu.Event

	// These last for one job.
	job        *base.Job
	dispatches []dispatch
	parts      []*messages.Part // those with dispatches
	issued     bool
	err        error        // of issuing; what went before it must still drain
	recorded   [phases]bool // an empty phase has no event
	last       cu.Event     // the latest that was recorded
}

func newQueue(d *device, staging *pinning.Area) *queue {
	return &queue{device: d, staging: staging, worker: base.NewWorker()}
}

func (q *queue) open(t *cu.Thread) (err error) {
	q.stream, err = t.NewStream()
	for i := 0; err == nil && i < len(q.events); i++ {
		q.events[i], err = t.NewEvent()
	}
	return err
}

func (q *queue) destroy(t *cu.Thread) error {
	var errs []error
	for _, event := range append(q.partEnds, q.events[:]...) {
		if event != 0 {
			errs = append(errs, t.DestroyEvent(event))
		}
	}
	if q.stream != 0 {
		errs = append(errs, t.DestroyStream(q.stream))
	}
	return errors.Join(errs...)
}

// begin issues the job if that is quick, and reports whether it is now to be polled.
// If not, the worker issues it and the queue arrives at a poller again.
func (q *queue) begin(t *cu.Thread) bool {
	if q.issued {
		return true
	}
	err := q.issue(t, false)
	if errors.Is(err, errSlow) {
		q.worker.Do(q.issueSlowly)
		return false
	}
	q.issued, q.err = true, classify(err)
	return true
}

func (q *queue) issueSlowly() {
	err := q.device.context.Do(func(t *cu.Thread) error { return q.issue(t, true) })
	q.issued, q.err = true, classify(err)
	q.device.pollers.hand(q)
}

// poll reports the job's outcome if it has ended, and returns whether it has. A query fails only if
// the context has died, and then nothing runs in it any more.
func (q *queue) poll(t *cu.Thread) bool {
	ended, err := q.ended(t)
	switch {
	case err != nil:
		q.fail(lost(err))
	case !ended:
		return false
	case q.err != nil:
		q.fail(q.err)
	default:
		q.staging.Deliver()
		timings, err := q.timings(t)
		q.reset().Finish(timings, classify(err))
	}
	return true
}

func (q *queue) ended(t *cu.Thread) (bool, error) {
	switch {
	case errors.Is(q.err, devices.ErrLost):
		return true, nil
	case q.err != nil:
		return t.Idle(q.stream)
	default:
		return t.Reached(q.last)
	}
}

func (q *queue) timings(t *cu.Thread) (messages.Timings, error) {
	var took [phases]time.Duration
	from := q.events[0]
	for phase, to := range q.events[1:] {
		if !q.recorded[phase] {
			continue
		}
		var err error
		if took[phase], err = t.Elapsed(from, to); err != nil {
			return messages.Timings{}, err
		}
		if phase == kernelPhase {
			if err := q.timeParts(t, from, took[phase]); err != nil {
				return messages.Timings{}, err
			}
		}
		from = to
	}
	return messages.Timings{Upload: took[uploadPhase], Kernels: took[kernelPhase], Readback: took[readbackPhase]}, nil
}

// timeParts shares out the kernels' time, which began at an event. The last part has what is left.
func (q *queue) timeParts(t *cu.Thread, from cu.Event, left time.Duration) (err error) {
	for i, part := range q.parts {
		if i == len(q.parts)-1 {
			part.Kernels = max(left, 0)
			break
		}
		if part.Kernels, err = t.Elapsed(from, q.partEnds[i]); err != nil {
			return err
		}
		from, left = q.partEnds[i], left-part.Kernels
	}
	return nil
}

func (q *queue) fail(err error) { q.reset().Finish(messages.Timings{}, err) }

// reset makes the queue ready for the next job, and returns the one that it had.
func (q *queue) reset() *base.Job {
	job := q.job
	q.staging.Reset()
	clear(q.dispatches)
	clear(q.parts)
	q.job, q.parts, q.issued, q.err = nil, q.parts[:0], false, nil
	return job
}
