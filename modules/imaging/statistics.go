package imaging

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/tally"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Statistics measures a [Summary] of the finite samples.
type Statistics struct{}

// A Summary describes all channels together, and each. A figure of no samples is NaN.
type Summary struct {
	Count int64   `result:"count" width:"10" help:"The finite samples, which the other figures are of."`
	Min   float64 `result:"min" whole:"true" width:"9" help:"The least sample."`
	Max   float64 `result:"max" whole:"true" width:"9" help:"The greatest sample."`
	Sum   float64 `result:"sum" whole:"true" width:"14" help:"Their sum."`
	Mean  float64 `result:"mean" digits:"12" help:"Their mean."`
	Std   float64 `result:"std" digits:"12" help:"Their standard deviation, with the count as the divisor."`

	Channels []Channel `result:"channels" hide:"table" help:"The same for each channel."`
}

// A Channel is the [Summary] of one.
type Channel struct {
	Min  float64 `result:"min" whole:"true"`
	Max  float64 `result:"max" whole:"true"`
	Mean float64 `result:"mean" digits:"12"`
	Std  float64 `result:"std" digits:"12"`
}

// Traits implements a module's optional method.
func (Statistics) Traits() modules.Traits { return whole() }

// Results implements a module's optional method.
func (Statistics) Results() []modules.Result { return []modules.Result{{Value: Summary{}}} }

// Output implements [modules.Module].
func (s Statistics) Output(inputs []modules.Image) (modules.Image, error) {
	_, err := plain.Like(s, inputs, 1)
	return modules.Image{}, err
}

// Plan implements [modules.Module].
func (Statistics) Plan(step *modules.Step) error {
	sample, channels := sampleOf(step.Inputs[0].Image), step.Inputs[0].Channels
	tally.PlanRows(step, func(rows []tally.Row) any { return make(moments, channels).add(rows, sample).summary() })
	return nil
}

// Survey implements [modules.Surveyor].
func (Statistics) Survey(inputs []modules.Image, _ bool) *modules.Survey {
	return surveyMoments(inputs[0], func(s Summary) (any, modules.Module) { return s, nil })
}

func surveyMoments(in modules.Image, finish func(Summary) (any, modules.Module)) *modules.Survey {
	total := make(moments, in.Channels)
	return &modules.Survey{
		Measure: measure(func(step *modules.Step) {
			tally.PlanRows(step, func(rows []tally.Row) any { return slices.Clone(rows) })
		}),
		Add:    func(rows any) { total.add(rows.([]tally.Row), sampleOf(in)) },
		Finish: func() (any, modules.Module) { return finish(total.summary()) },
	}
}

// moments has those of each channel.
type moments []tally.Moments

func (m moments) add(rows []tally.Row, sample raster.Sample) moments {
	for i, row := range rows {
		m[i%len(m)].Add(row.Moments(sample))
	}
	return m
}

func (m moments) summary() Summary {
	describe := func(m tally.Moments) Channel {
		if m.Count == 0 {
			return Channel{math.NaN(), math.NaN(), math.NaN(), math.NaN()}
		}
		return Channel{m.Least, m.Greatest, m.Sum / float64(m.Count), math.Sqrt(m.Scatter / float64(m.Count))}
	}
	var total tally.Moments
	var channels []Channel
	for _, channel := range m {
		total.Add(channel)
		channels = append(channels, describe(channel))
	}
	all := describe(total)
	return Summary{total.Count, all.Min, all.Max, total.Sum, all.Mean, all.Std, channels}
}
