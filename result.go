package baton

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Result is the outcome of one frame.
type Result struct {
	// Name is that of the frame's batch, and Frame the frame's number in its source.
	Name  string
	Frame int

	// Reduced is 0, or how many frames from Frame on a module made this one result of.
	Reduced int

	// EndsSeries marks a result that is no frame's, and has what nodes measured over the series whose
	// last frame was Frame. Only a stream [WithSeriesEnds] has them.
	EndsSeries bool

	// Settings are those that made the result.
	Settings Settings

	// Err is nil if the frame is whole. It wraps [ErrMissing] or [ErrDamaged] if the input was at fault.
	Err error

	// Device is where the first step ran.
	Device string

	// Input describes the frame's batch, with the source's Meta.
	Input messages.Image

	// Steps reports on the steps of the frame's batch. Filling is the time that the source took for
	// that batch, and Fetching the time to read its output back. All frames of the batch share them;
	// Index is this one's position among them.
	Steps             []Report
	Filling, Fetching time.Duration
	Index             int

	// Output is the last picture, if it was asked for and Err is nil. It is valid until the next
	// result, or after Keep until Release. It must not be written.
	Output Output

	measures []messages.Measure
	loan     *loan
	kept     bool
}

// Settings are a pipeline's modules, as it was given them.
type Settings struct {
	// Version is 0 at first, and counts the changes by [Pipeline.Reconfigure].
	Version int
	Graph   []modules.Module
}

// An Output is a borrowed picture of one frame.
type Output struct {
	Image messages.Image

	// Bytes holds a picture on the host.
	Bytes []byte

	// Device is where the picture lies. On a GPU it starts Offset bytes into Handle, which is a
	// CUDA device address or an OpenCL memory object.
	Device string
	Handle uintptr
	Offset int64
}

// Keep extends the loan of the output until Release. Call it before the next result.
// Kept outputs count against the memory budget, and a run that they leave no room for fails.
func (r *Result) Keep() {
	if r.loan != nil && !r.kept && r.loan.holders.Load() > 0 {
		r.kept = true
		r.loan.hold()
	}
}

// Release gives back a kept output. It does nothing the second time.
func (r *Result) Release() {
	if r.kept {
		r.kept, r.Output = false, Output{}
		r.loan.drop()
	}
}

// A loan is the lease on a batch's pictures, which its frames share.
type loan struct {
	system  *System
	lease   messages.LeaseID
	holders atomic.Int32
}

func (l *loan) hold() {
	if l != nil {
		l.holders.Add(1)
	}
}

func (l *loan) drop() {
	if l != nil && l.holders.Add(-1) == 0 {
		l.system.actors.Root.Send(l.system.engine.Cache, &messages.Return{Lease: l.lease})
	}
}

func framesOf(batch *messages.Batch) int {
	return max(batch.Image.Frames, 1)
}

// resultsOf splits a delivery by frame, unless the step at a position reduced it. The caller drops the loan.
func (s *System) resultsOf(m *messages.Deliver, reducer int) ([]Result, *loan) {
	shared := Result{
		Name: m.Batch.Name, Err: m.Err, Input: m.Input, measures: m.Measures,
		Steps: m.Reports, Filling: m.Filling, Fetching: m.Fetching,
	}
	for _, report := range m.Reports {
		shared.Device = cmp.Or(shared.Device, report.Device)
		if report.Fallback != nil {
			s.logger.Warn("a step fell back to the CPU", "node", report.Node, "frame", m.Batch.First, "cause", report.Fallback)
		}
	}
	if m.Lease.ID != 0 {
		shared.loan = &loan{system: s, lease: m.Lease.ID}
		shared.loan.holders.Store(1)
	}
	frames := framesOf(m.Batch)
	if reducer > 0 {
		frames, shared.Reduced = 1, frames
		shared.measures = slices.DeleteFunc(slices.Clone(m.Measures), func(m messages.Measure) bool { return m.Step < reducer })
	}
	results := make([]Result, frames)
	for i := range results {
		r := &results[i]
		*r = shared
		r.Frame, r.Index = m.Batch.First+i, i
		if reducer > 0 {
			r.Err = errorOfGroup(m, reducer)
		} else {
			r.Err = errorOf(m, m.Values, i)
		}
		if r.Err == nil && r.loan != nil {
			r.Output = s.outputOf(m, i, frames)
		}
	}
	return results, shared.loan
}

// errorOf returns a frame's error: its source's, else its run's, else the first that a module found.
func errorOf(m *messages.Deliver, values [][]any, frame int) error {
	if m.Faults != nil && m.Faults[frame] != nil {
		return m.Faults[frame]
	}
	if m.Err != nil {
		return m.Err
	}
	return errorAmong(values, frame, framesOf(m.Batch))
}

// errorOfGroup returns the first error of any frame of a group, else that of the one made of them.
func errorOfGroup(m *messages.Deliver, reducer int) error {
	reducer = min(reducer, len(m.Values))
	for frame := range framesOf(m.Batch) {
		if err := errorOf(m, m.Values[:reducer], frame); err != nil {
			return err
		}
	}
	return errorAmong(m.Values[reducer:], 0, 1)
}

func errorAmong(steps [][]any, frame, frames int) error {
	for _, values := range steps {
		if values == nil {
			continue
		}
		if len(values) != frames {
			return fmt.Errorf("a module gave %d values for %d frames", len(values), frames)
		}
		if err, ok := values[frame].(error); ok {
			return err
		}
	}
	return nil
}

func (s *System) outputOf(m *messages.Deliver, frame, frames int) Output {
	memory := m.Lease.Memory
	output := Output{Image: m.Output, Device: s.config.Devices[m.Lease.Device].Name, Handle: memory.Handle}
	if output.Image.Packed == 0 && output.Image.Frames == frames {
		output.Image.Frames, output.Offset = 1, int64(frame)*m.Output.FrameStride()
	}
	if memory.OnHost() {
		end := min(output.Offset+output.Image.Bytes(), memory.Size)
		output.Bytes, output.Offset = memory.Host[output.Offset:end:end], 0
	}
	return output
}
