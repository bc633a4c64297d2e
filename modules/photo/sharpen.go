package photo

import (
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/blur"
	"github.com/pixelbaton/baton/kernels/sharpen"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/convolve"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Sharpen strengthens fine detail with an unsharp mask on Lab's lightness, or on each channel of a
// picture that is no photo's colours.
type Sharpen struct {
	Amount    *float64 `toml:"amount" help:"How much of the detail is added." min:"0" max:"5" default:"0.7"`
	Radius    float64  `toml:"radius" help:"Size of the detail: a standard deviation, in pixels." min:"0.3" max:"4" default:"0.9"`
	Threshold *float64 `toml:"threshold" help:"Detail weaker than this, from 0 to 100 for white, is left alone." min:"0" max:"20" default:"0.4"`
}

// Traits implements the engine's optional method.
func (s Sharpen) Traits() modules.Traits {
	traits := pointwise(messages.Lab)
	traits.Overlap, traits.Plain = blur.Reach(modules.WithDefaults(s).Radius), true
	return traits
}

// Output implements [modules.Module].
func (s Sharpen) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := anyPicture(s, inputs)
	output.Sample = plain.Mixed(output.Sample)
	return output, err
}

// Plan implements [modules.Module].
func (s Sharpen) Plan(step *modules.Step) error {
	s = modules.WithDefaults(s)
	if in := step.Inputs[0]; !colours.accepts(in.Image) {
		weights := blur.Weights(s.Radius)
		unsharp := convolve.Unsharp{Amount: float32(*s.Amount), Threshold: float32(*s.Threshold / 100 * plain.White(in.Sample))}
		convolve.Filter{First: convolve.Column(weights), Across: weights, Unsharp: &unsharp}.Plan(step)
		return nil
	}
	params := &sharpen.Params{
		Geometry: stepGeometry(step), Reach: int32(blur.Reach(s.Radius)),
		Amount: float32(*s.Amount), Threshold: float32(*s.Threshold),
	}
	weights := messages.NewTable(kernels.AsBytes(blur.Weights(s.Radius)))
	step.Launch(sharpen.Kernel, params, step.Inputs[0], step.Output, step.Table(weights))
	return nil
}
