package photo

import (
	"github.com/pixelbaton/baton/kernels/highlights"
	"github.com/pixelbaton/baton/modules"
)

// Highlights repairs the samples at which the sensor saturated, which would otherwise be magenta.
type Highlights struct {
	Method    string  `toml:"method" help:"Recover a saturated colour from the other two, or clip all three to white." enum:"recover,clip" default:"recover"`
	Threshold float64 `toml:"threshold" help:"Share of the file's white level at which the sensor saturates." min:"0.1" max:"1" default:"0.94"`
}

// Traits implements the engine's optional method.
func (Highlights) Traits() modules.Traits {
	return modules.Traits{Tiles: true, Overlap: highlights.Overlap}
}

// Output implements [modules.Module].
func (h Highlights) Output(inputs []modules.Image) (modules.Image, error) {
	return sameAs(h, rawSamples, inputs)
}

// Plan implements [modules.Module].
func (h Highlights) Plan(step *modules.Step) error {
	h = modules.WithDefaults(h)
	meta := metaOf(step.Inputs[0].Image)
	params := &highlights.Params{Geometry: stepGeometry(step), Channels: int32(step.Output.Channels), Filter: meta.filter()}
	for colour, white := range meta.balance {
		params.Saturation[colour] = max(white, 1) * float32(h.Threshold)
	}
	kernel := highlights.Recover
	if h.Method == "clip" {
		kernel = highlights.Clip
	}
	step.Launch(kernel, params, step.Inputs[0], step.Output)
	return nil
}
