package opencl

import (
	"errors"
	"fmt"
	"time"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/internal/base"
	"github.com/pixelbaton/baton/devices/internal/pinning"
	"github.com/pixelbaton/baton/devices/internal/transfer"
	cl "github.com/pixelbaton/baton/internal/sys/opencl"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// A queue enqueues a job and waits for it on a goroutine of its own, so nothing slow in one job
// holds up another.
type queue struct {
	device   *device
	commands cl.Queue
	worker   *base.Worker
	kernels  map[base.Entry]cl.Kernel // its own, since a kernel holds its arguments
	staging  *pinning.Area
	handles  []uintptr

	// These last for one job.
	job    *base.Job
	events []cl.Event
	ends   []int // how many events there were after each part
}

func newQueue(d *device, staging *pinning.Area) (*queue, error) {
	commands, err := d.context.NewQueue()
	if err != nil {
		return nil, err
	}
	return &queue{device: d, commands: commands, staging: staging, worker: base.NewWorker(), kernels: map[base.Entry]cl.Kernel{}}, nil
}

func (q *queue) close() error {
	q.worker.Close()
	var errs []error
	for _, kernel := range q.kernels {
		errs = append(errs, kernel.Release())
	}
	return errors.Join(append(errs, q.commands.Release())...)
}

func (q *queue) run(job *base.Job) (messages.Timings, error) {
	q.job = job
	defer q.reset()
	uploaded, launched, err := q.enqueue(job.Work)
	if err := errors.Join(classify(err), q.drain()); err != nil {
		return messages.Timings{}, err
	}
	q.staging.Deliver()
	from := uploaded
	for i := range job.Work.Parts {
		job.Work.Parts[i].Kernels, from = span(q.events[from:q.ends[i]]), q.ends[i]
	}
	return messages.Timings{
		Upload: span(q.events[:uploaded]), Kernels: span(q.events[uploaded:launched]), Readback: span(q.events[launched:]),
	}, nil
}

// enqueue returns how many events there were after the uploads and after the launches.
func (q *queue) enqueue(work *messages.Work) (uploaded, launched int, err error) {
	defer messages.CatchPanic(&err)
	if err := base.Each(q.job, work.Clears, q.clear); err != nil {
		return 0, 0, err
	}
	if err := base.Each(q.job, work.Uploads, q.copy); err != nil {
		return 0, 0, err
	}
	uploaded = len(q.events)
	for _, launches := range q.job.Parts() {
		if err := base.Each(q.job, launches, q.launch); err != nil {
			return 0, 0, err
		}
		q.ends = append(q.ends, len(q.events))
	}
	launched = len(q.events)
	return uploaded, launched, base.Each(q.job, work.Readbacks, q.copy)
}

// drain waits for the commands. After one has failed on the device, OpenCL leaves the state of the
// whole context undefined.
func (q *queue) drain() error {
	err := q.commands.Finish()
	for i := 0; err == nil && i < len(q.events); i++ {
		err = q.events[i].Outcome()
	}
	if err = classify(err); err == nil || errors.Is(err, devices.ErrOutOfMemory) || errors.Is(err, devices.ErrLost) {
		return err
	}
	return fmt.Errorf("%w: %w", devices.ErrLost, err)
}

func (q *queue) reset() {
	for _, event := range q.events {
		_ = event.Release() // fails only once the device is lost, which drain reports
	}
	q.events, q.ends = q.events[:0], q.ends[:0]
	q.staging.Reset()
}

func span(events []cl.Event) time.Duration {
	if len(events) == 0 {
		return 0
	}
	return cl.Span(events[0], events[len(events)-1])
}

func (q *queue) record(event cl.Event, err error) error {
	if err == nil {
		q.events = append(q.events, event)
	}
	return err
}

func (q *queue) clear(memory messages.Memory) error {
	if memory.Size == 0 {
		return nil
	}
	return q.record(q.commands.Zero(cl.Buffer(memory.Handle), memory.Size))
}

func (q *queue) copy(t messages.Transfer) error {
	if transfer.Empty(t) {
		return nil
	}
	t = q.staging.Route(t)
	if t.Rows == 1 || (wholePitches(t.From, t.FromOffset, t.FromPitch, t.Rows) && wholePitches(t.To, t.ToOffset, t.ToPitch, t.Rows)) {
		return q.copyRows(t)
	}
	// NVIDIA's platform refuses a rectangle unless the gap after its last row is in the buffer too.
	t.Rows--
	if err := q.copyRows(t); err != nil {
		return err
	}
	t.FromOffset, t.ToOffset, t.Rows = t.FromOffset+t.Rows*t.FromPitch, t.ToOffset+t.Rows*t.ToPitch, 1
	return q.copyRows(t)
}

func wholePitches(memory messages.Memory, offset, pitch, rows int64) bool {
	return memory.OnHost() || offset+rows*pitch <= memory.Size
}

func (q *queue) copyRows(t messages.Transfer) error {
	from := cl.Place{Buffer: cl.Buffer(t.From.Handle), Offset: t.FromOffset, Pitch: t.FromPitch}
	to := cl.Place{Buffer: cl.Buffer(t.To.Handle), Offset: t.ToOffset, Pitch: t.ToPitch}
	shape := cl.Shape{RowBytes: t.RowBytes, Rows: t.Rows}
	switch {
	case t.From.OnHost():
		return q.record(q.commands.Write(to, transfer.Source(t), t.FromPitch, shape))
	case t.To.OnHost():
		return q.record(q.commands.Read(from, transfer.Destination(t), t.ToPitch, shape))
	default:
		return q.record(q.commands.Copy(from, to, shape))
	}
}

func (q *queue) launch(launch messages.Launch) error {
	for _, pass := range launch.Kernel.Passes(launch.Params, q.device.target) {
		if err := q.dispatch(launch, pass); err != nil {
			return fmt.Errorf("kernel %s, entry %s: %w", launch.Kernel.Name, pass.Entry, err)
		}
	}
	return nil
}

func (q *queue) dispatch(launch messages.Launch, pass kernels.Pass) error {
	if err := base.CheckPass(&pass, q.device.target); err != nil {
		return err
	}
	kernel, err := q.kernel(base.Entry{Program: launch.Kernel.Program, Name: pass.Entry})
	if err != nil {
		return err
	}
	q.handles = base.Buffers(q.handles[:0], launch, pass)
	if err := setArguments(kernel, q.handles, pass); err != nil {
		return err
	}
	if err := q.job.Skip(); err != nil { // the build may have taken long
		return err
	}
	var global [3]int
	for axis := range global {
		global[axis] = pass.Groups[axis] * pass.Threads[axis]
	}
	return q.record(q.commands.Launch(kernel, global, pass.Threads))
}

func (q *queue) kernel(entry base.Entry) (cl.Kernel, error) {
	if kernel, ok := q.kernels[entry]; ok {
		return kernel, nil
	}
	program, err := q.device.programs.Get(entry.Program)
	if err != nil {
		return cl.Kernel{}, err
	}
	kernel, err := program.NewKernel(entry.Name)
	if err == nil {
		q.kernels[entry] = kernel
	}
	return kernel, err
}

// setArguments sets every argument, so that none is left from an earlier launch.
func setArguments(kernel cl.Kernel, buffers []uintptr, pass kernels.Pass) error {
	given := len(buffers) + min(len(pass.Params), 1)
	takesShared := kernel.Arguments == given+1
	if kernel.Arguments != given && !takesShared {
		return fmt.Errorf("it takes %d arguments, and the pass gives %d", kernel.Arguments, given)
	}
	var err error
	for index := 0; err == nil && index < len(buffers); index++ {
		err = kernel.SetBuffer(index, cl.Buffer(buffers[index]))
	}
	if err == nil && len(pass.Params) > 0 {
		err = kernel.SetValue(len(buffers), pass.Params)
	}
	if err == nil && takesShared {
		const leastShared = 16 // OpenCL refuses 0, which CUDA allows
		err = kernel.SetLocal(given, max(pass.SharedBytes, leastShared))
	}
	return err
}
