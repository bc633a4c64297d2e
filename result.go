package baton

import (
	"cmp"
	"fmt"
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

	// Tile marks a result that has only the outputs of one tile, each with its Region, which may overlap
	// another's. The picture's own result follows its tiles, and has no outputs. See [WithTiles].
	Tile bool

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

	// Outputs holds those of [WithOutputs] by name, on the same terms. That of a node which did not run
	// on the frame is absent.
	Outputs map[string]Output

	// Batch is the source's, and is valid until the next result. Its Fill gives the input of a frame
	// that has an error, and so no loan. A result from a worker may have none.
	Batch *messages.Batch

	// Stored is set by a sink that keeps frames.
	Stored Stored

	measures []messages.Measure
	loan     *loan
	kept     bool
}

// Stored says what a sink that keeps frames did with one.
type Stored struct {
	// Why is empty unless the frame was kept.
	Why KeptAs

	// The frame is at a Row of a data File, where it takes so many Bytes. It has no File if it could
	// not be read as a frame, or if it is a sum that failed, whose frames were kept one by one.
	File  string
	Row   int
	Bytes int64

	// InputBytes is about what the frame took in its source, whether or not it was kept.
	InputBytes int64
}

// KeptAs is why a frame was kept.
type KeptAs string

// The reasons.
const (
	KeptAsChosen   KeptAs = "chosen"
	KeptAsCheck    KeptAs = "check"    // one of a share of those that were not chosen
	KeptAsUnjudged KeptAs = "unjudged" // it was damaged, its analysis failed, or it was not analysed
)

// Settings are a pipeline's modules, as it was given them.
type Settings struct {
	// Version is 0 at first, and counts the changes by [Pipeline.Reconfigure].
	Version int
	Graph   []modules.Module
}

func framesOf(batch *messages.Batch) int {
	return max(batch.Image.Frames, 1)
}

// resultsOf splits a delivery by frame, unless the step at a position reduced it. The caller drops the loan.
func (s *System) resultsOf(m *messages.Deliver, reducer int) ([]Result, *loan) {
	shared := Result{
		Name: m.Batch.Name, Batch: m.Batch, EndsSeries: m.EndsSeries, Input: m.Input, measures: m.Measures, loan: s.loanOf(m),
		Steps: m.Reports, Filling: m.Filling, Fetching: m.Fetching, Settings: Settings{Version: m.Version},
	}
	shared.Settings.Graph, _ = m.Settings.([]modules.Module)
	for i := range m.Reports {
		report := &m.Reports[i]
		if shared.Device = cmp.Or(shared.Device, report.Device); report.Fallback != nil {
			s.logger.Warn("a step fell back to the CPU", "node", report.Node, "frame", m.Batch.First, "cause", report.Fallback)
		}
	}
	frames, reduced := framesOf(m.Batch), reducer > 0 && !m.EndsSeries
	if reduced {
		shared.Reduced, shared.measures, shared.Err = reduce(m, reducer)
		frames = 1
	}
	results := make([]Result, frames)
	for i := range results {
		r := &results[i]
		*r = shared
		if r.Frame, r.Index = m.Batch.First+i, i; !reduced {
			r.Err = errorOf(m, m.Measures, i)
		}
		if r.Err == nil {
			r.Err = s.lend(r, m.Loans, frames)
		}
	}
	return results, shared.loan
}

// errorOf returns a frame's error: its source's, else its run's, else the first that a module found.
func errorOf(m *messages.Deliver, measures []messages.Measure, frame int) error {
	if m.Faults != nil && m.Faults[frame] != nil {
		return m.Faults[frame]
	}
	if m.Err != nil {
		return m.Err
	}
	return errorAmong(measures, frame, framesOf(m.Batch))
}

// reduce returns the size of a group, what was measured of the frame made of it, and the first error
// of any of its frames or else of that one.
func reduce(m *messages.Deliver, reducer int) (frames int, measures []messages.Measure, err error) {
	before := 0
	for before < len(m.Measures) && m.Measures[before].Step < reducer {
		before++
	}
	frames, measures = framesOf(m.Batch), m.Measures[before:]
	for frame := range frames {
		if err := errorOf(m, m.Measures[:before], frame); err != nil {
			return frames, measures, err
		}
	}
	return frames, measures, errorAmong(measures, 0, 1)
}

func errorAmong(measures []messages.Measure, frame, frames int) error {
	for i := range measures {
		measure, want := &measures[i], frames
		if measure.Frames != nil {
			want = len(measure.Frames)
		}
		if len(measure.Values) != want {
			return fmt.Errorf("a module gave %d values for %d frames", len(measure.Values), want)
		}
		value, _ := measure.Of(frame)
		if err, ok := value.(error); ok {
			return err
		}
	}
	return nil
}
