package photo

import (
	"github.com/pixelbaton/baton/kernels/autolevels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// AutoLevels stretches a picture so that its darkest part is black and its brightest white.
// It needs the whole picture, so it is never tiled, and it runs on the CPU.
type AutoLevels struct {
	Black    *float64 `toml:"black" help:"Percentage of pixels that become black." min:"0" max:"25" default:"0.01"`
	White    *float64 `toml:"white" help:"Percentage of pixels that become white." min:"0" max:"25" default:"0.1"`
	MostGain float64  `toml:"most_gain" help:"The most that contrast is multiplied by." min:"1" max:"1000" default:"32"`
}

// Traits implements the engine's optional method.
func (AutoLevels) Traits() modules.Traits {
	return modules.Traits{Space: messages.RGB, BlendSpace: messages.RGB}
}

// Output implements [modules.Module].
func (a AutoLevels) Output(inputs []modules.Image) (modules.Image, error) {
	return sameAs(a, colours, inputs)
}

// Plan implements [modules.Module].
func (a AutoLevels) Plan(step *modules.Step) error {
	a = modules.WithDefaults(a)
	params := &autolevels.Params{Black: *a.Black / 100, White: *a.White / 100, MostGain: float32(a.MostGain)}
	step.Launch(autolevels.Kernel, params, step.Inputs[0], step.Output)
	return nil
}
