package imaging

import (
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/tally"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Histogram measures the [Counts] of the samples in even bins. The last bin takes the top of the range too.
type Histogram struct {
	Bins  int         `toml:"bins" help:"How many there are." min:"1" max:"65536" default:"256"`
	Range *[2]float64 `toml:"range" help:"Where the first begins and the last ends. The default is all that 8 or 16 bits hold, and else from the picture's least sample to its greatest."`
}

// Counts are a picture's histogram.
type Counts struct {
	Min    float64 `result:"min" whole:"true" help:"Where the first bin begins."`
	Max    float64 `result:"max" whole:"true" help:"Where the last bin ends."`
	Counts []int64 `result:"counts" help:"The samples in each bin, for one channel after another."`
}

// Validate implements a module's optional method.
func (h Histogram) Validate() error {
	if r := h.Range; r != nil && !(r[0] < r[1] && math.Abs(r[0])+math.Abs(r[1]) < 1e300) {
		return fmt.Errorf("its range is from %g to %g, and must rise", r[0], r[1])
	}
	return modules.CheckSettings(h)
}

// Traits implements a module's optional method.
func (Histogram) Traits() modules.Traits { return whole() }

// Results implements a module's optional method.
func (Histogram) Results() []modules.Result {
	return []modules.Result{{Value: Counts{}, Name: "histogram"}}
}

// Output implements [modules.Module].
func (h Histogram) Output(inputs []modules.Image) (modules.Image, error) {
	_, err := plain.Like(h, inputs, 1)
	return modules.Image{}, err
}

func (h Histogram) bins(in modules.Image) tally.Bins {
	bins := tally.Bins{Count: int32(modules.WithDefaults(h).Bins)}
	if least, greatest := sampleOf(in).Range(); h.Range != nil {
		bins.Low, bins.High = h.Range[0], h.Range[1]
	} else if in.Sample.Bytes() < 4 {
		bins.Low, bins.High = least, greatest+1
	}
	return bins
}

func countsOf(counts tally.Counts) Counts {
	return Counts{counts.Low, counts.High, slices.Clone(kernels.View[int64](kernels.AsBytes(counts.Of)))}
}

// Plan implements [modules.Module].
func (h Histogram) Plan(step *modules.Step) error {
	h.bins(step.Inputs[0].Image).Plan(step, func(counts tally.Counts) any { return countsOf(counts) })
	return nil
}

// Survey implements [modules.Surveyor].
func (h Histogram) Survey(inputs []modules.Image, _ bool) *modules.Survey {
	return counting{h.bins(inputs[0]), func(counts tally.Counts) (any, modules.Module) { return countsOf(counts), nil }}.Survey(inputs, false)
}

// counting is the survey of a histogram, which takes a first pass if its range is open.
type counting struct {
	bins   tally.Bins
	finish func(tally.Counts) (any, modules.Module)
}

func (c counting) Survey(inputs []modules.Image, _ bool) *modules.Survey {
	if c.bins.Open() {
		return surveyMoments(inputs[0], func(s Summary) (any, modules.Module) {
			return nil, surveyor{counting: counting{c.bins.Spanning(s.Min, s.Max), c.finish}}
		})
	}
	total := tally.Counts{Bins: c.bins}
	return &modules.Survey{
		Measure: measure(func(step *modules.Step) {
			c.bins.Plan(step, func(counts tally.Counts) any { return slices.Clone(counts.Of) })
		}),
		Add: func(value any) {
			counts := value.([]uint64)
			for i, count := range total.Of {
				counts[i] += count
			}
			total.Of = counts
		},
		Finish: func() (any, modules.Module) { return c.finish(total) },
	}
}

// A surveyor stands in a module's place between two passes, and so is never planned.
type surveyor struct {
	modules.Module
	counting
}
