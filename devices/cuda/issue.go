package cuda

import (
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/devices/internal/base"
	"github.com/pixelbaton/baton/devices/internal/pinning"
	"github.com/pixelbaton/baton/devices/internal/transfer"
	cu "github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// errSlow says that a job cannot be issued without waiting, and that none of it has been.
var errSlow = errors.New("the job must be issued by the queue's worker")

// A dispatch is a pass that is ready to launch.
type dispatch struct {
	launch   *messages.Launch
	pass     kernels.Pass
	function cu.Function
	part     *messages.Part // nil in undivided work
}

func (d *dispatch) explain(err error) error {
	if err == nil || errors.Is(err, errSlow) {
		return err
	}
	return fmt.Errorf("kernel %s, entry %s: %w", d.launch.Kernel.Name, d.pass.Entry, err)
}

// issue puts the job on the stream.
func (q *queue) issue(t *cu.Thread, mayWait bool) (err error) {
	defer messages.CatchPanic(&err)
	job, work := q.job, q.job.Work
	if err := job.Skip(); err != nil {
		return err
	}
	if !mayWait && !q.staging.Quick(work) {
		return errSlow
	}
	if err := q.plan(t, mayWait); err != nil {
		return err
	}
	if err := q.device.reachPeers(t, work.Uploads, mayWait); err != nil {
		return err
	}
	copyOne := func(c messages.Transfer) error { return q.copy(t, c) }
	q.last = q.events[0]
	err = t.Record(q.last, q.stream)
	if err == nil {
		err = base.Each(job, work.Clears, func(memory messages.Memory) error { return q.clear(t, memory) })
	}
	if err == nil {
		err = base.Each(job, work.Uploads, copyOne)
	}
	if err = q.endPhase(t, uploadPhase, len(work.Clears)+len(work.Uploads), err); err == nil {
		err = q.launchAll(t)
	}
	if err = q.endPhase(t, kernelPhase, len(q.dispatches), err); err == nil {
		err = base.Each(job, work.Readbacks, copyOne)
	}
	return q.endPhase(t, readbackPhase, len(work.Readbacks), err)
}

// endPhase records the end of a phase that had commands, unless there is an error to pass on.
func (q *queue) endPhase(t *cu.Thread, phase, commands int, err error) error {
	if q.recorded[phase] = commands > 0 && err == nil; !q.recorded[phase] {
		return err
	}
	q.last = q.events[phase+1]
	return t.Record(q.last, q.stream)
}

// launchAll records an event wherever one part's dispatches give way to another's.
func (q *queue) launchAll(t *cu.Thread) error {
	return base.Each(q.job, q.dispatches, func(d dispatch) error {
		if begun := len(q.parts); d.part != nil && (begun == 0 || q.parts[begun-1] != d.part) {
			if err := q.beginPart(t, d.part); err != nil {
				return err
			}
		}
		return d.explain(q.launch(t, &d))
	})
}

func (q *queue) beginPart(t *cu.Thread, part *messages.Part) error {
	before := len(q.parts) - 1
	if q.parts = append(q.parts, part); before < 0 {
		return nil
	}
	if before == len(q.partEnds) {
		event, err := t.NewEvent()
		if err != nil {
			return err
		}
		q.partEnds = append(q.partEnds, event)
	}
	return t.Record(q.partEnds[before], q.stream)
}

func (q *queue) plan(t *cu.Thread, mayWait bool) error {
	q.dispatches = q.dispatches[:0]
	for part, launches := range q.job.Parts() {
		if part != nil {
			part.Kernels = 0
		}
		if err := q.planPart(t, part, launches, mayWait); err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) planPart(t *cu.Thread, part *messages.Part, launches []messages.Launch, mayWait bool) (err error) {
	for i := range launches {
		launch := &launches[i]
		for _, pass := range launch.Kernel.Passes(launch.Params, q.device.target) {
			d := dispatch{launch: launch, pass: pass, part: part}
			if err = base.CheckPass(&d.pass, q.device.target); err == nil {
				d.function, err = q.device.function(t, base.Entry{Program: launch.Kernel.Program, Name: pass.Entry}, mayWait)
			}
			if err != nil {
				return d.explain(err)
			}
			q.dispatches = append(q.dispatches, d)
		}
	}
	return nil
}

func (d *device) function(t *cu.Thread, entry base.Entry, mayWait bool) (cu.Function, error) {
	if known, ok := d.functions.Load(entry); ok {
		return known.(cu.Function), nil
	}
	if !mayWait {
		return 0, errSlow
	}
	module, err := d.modules.Get(entry.Program)
	if err != nil {
		return 0, err
	}
	function, err := t.Function(module, entry.Name)
	if err == nil {
		d.functions.Store(entry, function)
	}
	return function, err
}

// reachPeers enables access to each card that the uploads read, before the first copy from it. That is
// not done on opening, since access slows the peer's allocations and most runs never need it.
func (d *device) reachPeers(t *cu.Thread, uploads []messages.Transfer, mayWait bool) error {
	for _, upload := range uploads {
		if upload.From.OnHost() {
			continue
		}
		peer, foreign := t.PeerOf(upload.From.Handle)
		if _, tried := d.peers.Load(peer); tried || !foreign {
			continue
		}
		if !mayWait {
			return errSlow
		}
		// It fails if access is on already, or if the cards cannot have it. The driver then copies by way of the host.
		_ = t.EnableAccess(peer)
		d.peers.Store(peer, true)
	}
	return nil
}

func (q *queue) launch(t *cu.Thread, d *dispatch) error {
	q.handles = base.Buffers(q.handles[:0], *d.launch, d.pass)
	grid := cu.Grid{Blocks: d.pass.Groups, Threads: d.pass.Threads, SharedBytes: d.pass.SharedBytes}
	return t.Launch(q.stream, d.function, grid, q.handles, d.pass.Params)
}

func (q *queue) clear(t *cu.Thread, memory messages.Memory) error {
	if memory.Size == 0 {
		return nil
	}
	return t.Zero(q.stream, memory.Handle, memory.Size)
}

func (q *queue) copy(t *cu.Thread, c messages.Transfer) error {
	if transfer.Empty(c) {
		return nil
	}
	c = q.staging.Route(c)
	return t.Copy(q.stream, place(c.From, c.FromOffset, c.FromPitch), place(c.To, c.ToOffset, c.ToPitch), c.RowBytes, c.Rows)
}

func place(memory messages.Memory, offset, pitch int64) cu.Place {
	if memory.OnHost() {
		return cu.Place{Address: pinning.Address(memory.Bytes()) + uintptr(offset), Pitch: pitch, OnHost: true}
	}
	return cu.Place{Address: memory.Handle + uintptr(offset), Pitch: pitch}
}
