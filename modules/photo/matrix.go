package photo

import (
	"github.com/pixelbaton/baton/kernels/colour"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Matrix converts RGB from its present profile, which is the camera's after [Demosaic], to a working one.
type Matrix struct {
	Profile Profile `toml:"profile" help:"The working profile." enum:"rec2020,srgb,p3" default:"rec2020"`
}

// Traits implements the engine's optional method. Matrix does not blend, since its input and
// output have different profiles.
func (Matrix) Traits() modules.Traits { return modules.Traits{Tiles: true, Space: messages.RGB} }

// Output implements [modules.Module].
func (m Matrix) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(m, colours, inputs)
	meta := metaOf(output)
	meta.Profile = modules.WithDefaults(m).Profile
	output.Meta = meta
	return output, err
}

// Plan implements [modules.Module].
func (m Matrix) Plan(step *modules.Step) error {
	return transform(step, metaOf(step.Inputs[0].Image).to(modules.WithDefaults(m).Profile).single())
}

func transform(step *modules.Step, matrix pixel.Matrix) error {
	step.Launch(colour.Transform, &colour.Params{Geometry: stepGeometry(step), Matrix: matrix}, step.Inputs[0], step.Output)
	return nil
}
