package devices

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pixelbaton/baton/messages"
)

// maxFailures in a row take a GPU out of use.
const maxFailures = 3

// A Device is the state machine of a device actor. It is the only caller of its driver, and keeps
// the driver's queues busy.
type Device struct {
	id     messages.DeviceID
	name   string
	driver Driver
	links  Links

	queues  []task // zero where idle
	reports []QueueDone
	backlog []task
	drains  []*messages.Drain

	failures int
	out      *messages.Shortfall
	lastEnd  time.Duration
}

// Links connect a device to its system.
type Links struct {
	Self, Cache messages.Address

	// Post carries what the driver reports. It is used from the driver's goroutines.
	Post  messages.Outbox
	Clock messages.Clock
}

// A task is a Submit or a Copy.
type task struct {
	submit *messages.Submit
	copy   *messages.Copy
}

// QueueDone is the driver's report that a queue has drained.
type QueueDone struct {
	queue      int
	timings    messages.Timings
	err        error
	start, end time.Duration

	// post is what the driver calls. copying is the work of a Copy.
	post    func(messages.Timings, error)
	copying messages.Work
}

// New makes a device. Connect must be called before it handles a message.
func New(id messages.DeviceID, name string, driver Driver) *Device {
	return &Device{id: id, name: name, driver: driver, queues: make([]task, driver.Info().Queues)}
}

// Connect gives the device its addresses, which exist only once its actor does.
func (d *Device) Connect(links Links) {
	d.links, d.reports = links, make([]QueueDone, len(d.queues))
	for queue := range d.reports {
		report := &d.reports[queue]
		report.queue, report.post = queue, func(timings messages.Timings, err error) {
			report.timings, report.err, report.end = timings, err, links.Clock()
			links.Post.Send(links.Self, report)
		}
	}
}

// Handle takes one message.
func (d *Device) Handle(message any, out messages.Outbox) {
	switch m := message.(type) {
	case *messages.Alloc, *messages.Free, *messages.Pin, *messages.Unpin:
		d.manageMemory(m)
	case *messages.Allocated:
		// By way of this actor, so that the cache manager hears of a loss first.
		d.noteLoss(m.Err, out)
		out.Send(d.links.Cache, m)
	case *messages.Submit:
		// Older runs go first. Else runs would move in step, and leave the bus and the kernels idle in turn.
		d.enqueue(task{submit: m}, func(t task) bool { return t.submit != nil && m.Run.Precedes(t.submit.Run) })
	case *messages.Copy:
		// A copy frees memory or completes a result, so it goes before new steps.
		d.enqueue(task{copy: m}, func(t task) bool { return t.copy == nil })
	case *messages.Drain:
		d.drain(m)
	case *QueueDone:
		d.finish(m, out)
	}
	d.dispatch(out)
	d.answerDrains(out)
}

// enqueue puts a task before the first that it overtakes.
func (d *Device) enqueue(next task, overtakes func(task) bool) {
	at := slices.IndexFunc(d.backlog, overtakes)
	if at < 0 {
		at = len(d.backlog)
	}
	d.backlog = slices.Insert(d.backlog, at, next)
}

func (d *Device) manageMemory(message any) {
	id, links, start := d.id, d.links, d.links.Clock()
	switch m := message.(type) {
	case *messages.Alloc:
		d.driver.Alloc(m.Bytes, func(memory messages.Memory, err error) {
			links.Post.Send(links.Self, &messages.Allocated{Buffer: m.Buffer, Memory: memory, Err: err, Took: links.Clock() - start})
		})
	case *messages.Free:
		d.driver.Free(m.Memory, func() { links.Post.Send(links.Cache, &messages.Freed{Buffer: m.Buffer}) })
	case *messages.Pin:
		d.driver.Pin(m.Host, func(err error) {
			links.Post.Send(links.Cache, &messages.Pinned{Buffer: m.Buffer, Device: id, Err: err, Took: links.Clock() - start})
		})
	case *messages.Unpin:
		d.driver.Unpin(m.Host, func() { links.Post.Send(links.Cache, &messages.Unpinned{Buffer: m.Buffer}) })
	}
}

// dispatch gives waiting work to idle queues.
func (d *Device) dispatch(out messages.Outbox) {
	for len(d.backlog) > 0 {
		queue := slices.Index(d.queues, task{})
		if queue < 0 {
			return
		}
		next := d.backlog[0]
		d.backlog = slices.Delete(d.backlog, 0, 1)
		if next.submit != nil && d.out != nil {
			out.Send(next.submit.ReplyTo, &messages.Failed{Run: next.submit.Run, Lane: next.submit.Lane, Cause: d.out})
			continue
		}
		d.queues[queue] = next
		d.start(queue, next)
	}
}

func (t task) belongsTo(run messages.RunID) bool {
	return t.submit != nil && t.submit.Run == run
}

func (d *Device) start(queue int, t task) {
	report := &d.reports[queue]
	work := &report.copying
	if report.start = d.links.Clock(); t.submit != nil {
		work = &t.submit.Work
	} else {
		work.Readbacks = append(work.Readbacks[:0], t.copy.Transfer)
	}
	d.driver.Submit(queue, work, report.post)
}

func (d *Device) finish(report *QueueDone, out messages.Outbox) {
	done := d.queues[report.queue]
	d.queues[report.queue] = task{}
	busy := max(report.end-max(report.start, d.lastEnd), 0)
	d.lastEnd = max(d.lastEnd, report.end)
	d.count(report.err, out)

	switch {
	case done.copy != nil:
		out.Send(d.links.Cache, &messages.Copied{Buffer: done.copy.Buffer, Err: report.err, Took: report.timings.Readback})
	case report.err != nil:
		cause := d.out
		if cause == nil || isPanic(report.err) {
			cause = &messages.Shortfall{Reason: messages.WorkFailed, Device: d.name, Err: report.err}
		}
		out.Send(done.submit.ReplyTo, &messages.Failed{Run: done.submit.Run, Lane: done.submit.Lane, Cause: cause})
	default:
		out.Send(done.submit.ReplyTo, &messages.Completed{
			Run: done.submit.Run, Lane: done.submit.Lane, Timings: report.timings,
			Queue: report.queue, Start: report.start, End: report.end, Busy: busy,
		})
	}
}

// count keeps the tally of failures that are the device's own fault.
func (d *Device) count(err error, out messages.Outbox) {
	d.noteLoss(err, out)
	switch {
	case err == nil:
		d.failures = 0
	case d.id == messages.Host, d.out != nil, errors.Is(err, context.Canceled), errors.Is(err, ErrCompile), isPanic(err):
	default:
		if d.failures++; d.failures >= maxFailures {
			d.leave(messages.DeviceRetired, err, out)
		}
	}
}

func (d *Device) noteLoss(err error, out messages.Outbox) {
	if errors.Is(err, ErrLost) && (d.out == nil || d.out.Reason != messages.DeviceLost) {
		d.leave(messages.DeviceLost, err, out)
	}
}

func (d *Device) leave(reason messages.Reason, err error, out messages.Outbox) {
	d.out = &messages.Shortfall{Reason: reason, Device: d.name, Err: err}
	out.Send(d.links.Cache, &messages.DeviceOut{Device: d.id, Cause: d.out})
}

func isPanic(err error) bool {
	_, ok := errors.AsType[*messages.PanicError](err)
	return ok
}

func (d *Device) drain(m *messages.Drain) {
	d.backlog = slices.DeleteFunc(d.backlog, func(t task) bool { return t.belongsTo(m.Run) })
	for queue, running := range d.queues {
		if running.belongsTo(m.Run) {
			d.driver.Cancel(queue)
		}
	}
	d.drains = append(d.drains, m)
}

func (d *Device) answerDrains(out messages.Outbox) {
	d.drains = slices.DeleteFunc(d.drains, func(m *messages.Drain) bool {
		if slices.ContainsFunc(d.queues, func(t task) bool { return t.belongsTo(m.Run) }) {
			return false
		}
		out.Send(m.ReplyTo, &messages.Drained{Run: m.Run})
		return true
	})
}
