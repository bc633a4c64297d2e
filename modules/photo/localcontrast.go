package photo

import (
	"image"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/blur"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// LocalContrast strengthens broad detail in Lab's lightness, which gives a picture depth.
// Its radius grows with the picture, so a small view looks like the full picture.
type LocalContrast struct {
	Amount *float64 `toml:"amount" help:"How much of the detail is added. Below 0, it softens." min:"-1" max:"3" default:"0.25"`
	Radius float64  `toml:"radius" help:"Size of the detail: a standard deviation, as a share of the picture's long side." min:"0.001" max:"0.05" default:"0.006"`
}

// Traits implements the engine's optional method.
func (LocalContrast) Traits() modules.Traits { return pointwise(messages.Lab) }

// Output implements [modules.Module].
func (l LocalContrast) Output(inputs []modules.Image) (modules.Image, error) {
	return sameAs(l, colours, inputs)
}

// Needs implements [modules.Mapper].
func (l LocalContrast) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return []image.Rectangle{gaussianOf(modules.WithDefaults(l).Radius, inputs[0]).Source(region)}
}

// Plan implements [modules.Module].
func (l LocalContrast) Plan(step *modules.Step) error {
	l = modules.WithDefaults(l)
	launchBlur(step, blur.Contrast, l.Radius, *l.Amount, step.Inputs[0], step.Output)
	return nil
}

// gaussianOf returns the blur whose standard deviation is a share of a picture's long side.
func gaussianOf(share float64, picture modules.Image) blur.Gaussian {
	return blur.NewGaussian(share * longSide(picture))
}

func launchBlur(step *modules.Step, kernel *kernels.Kernel, share, amount float64, in, out modules.Buffer) {
	gaussian := gaussianOf(share, in.Image)
	params := gaussian.Params(geometry(in, out))
	params.Amount = float32(amount)
	weights := messages.NewTable(kernels.AsBytes(gaussian.Weights()))
	step.Launch(kernel, params, in, out, step.Table(weights), step.Scratch(params.ScratchBytes()))
}
