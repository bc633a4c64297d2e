package photo

import (
	"github.com/pixelbaton/baton/kernels/denoise"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Denoise removes grain and coloured speckle. It works best straight after [Demosaic].
type Denoise struct {
	Luma   *float64 `toml:"luma" help:"Strength against grain." min:"0" max:"10" default:"0.25"`
	Chroma *float64 `toml:"chroma" help:"Strength against coloured speckle." min:"0" max:"10" default:"1"`
}

// Traits implements the engine's optional method.
func (Denoise) Traits() modules.Traits {
	traits := pointwise(messages.RGB)
	traits.Overlap = denoise.Overlap
	return traits
}

// Output implements [modules.Module].
func (d Denoise) Output(inputs []modules.Image) (modules.Image, error) {
	return sameAs(d, colours, inputs)
}

// Plan implements [modules.Module].
func (d Denoise) Plan(step *modules.Step) error {
	d = modules.WithDefaults(d)
	// What a strength of 1 removes at each scale, in the square root of light. Demosaicing spreads
	// the noise of colours over more pixels than that of luma.
	luma := [denoise.Scales]float64{0.012, 0.004, 0.0015, 0.0006}
	chroma := [denoise.Scales]float64{0.012, 0.009, 0.004, 0.0015}
	params := &denoise.Params{Geometry: stepGeometry(step)}
	for scale := range params.Energies {
		ofChroma := energyOf(*d.Chroma * chroma[scale])
		params.Energies[scale] = [3]float32{energyOf(*d.Luma * luma[scale]), ofChroma, ofChroma}
	}
	step.Launch(denoise.Kernel, params, step.Inputs[0], step.Output, step.Scratch(denoise.ScratchBytes(step.Output.Region, step.Target)))
	return nil
}

func energyOf(detail float64) float32 {
	return float32(max(detail*detail, 1e-20))
}
