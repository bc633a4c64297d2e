package photo

import (
	"math"

	"github.com/pixelbaton/baton/kernels/denoise"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Denoise removes grain and coloured speckle. It works best straight after [Demosaic].
type Denoise struct {
	Luma   *float64 `toml:"luma" help:"Strength against grain." min:"0" max:"10" default:"0.25"`
	Chroma *float64 `toml:"chroma" help:"Strength against coloured speckle." min:"0" max:"10" default:"1"`

	FollowISO bool `toml:"follow_iso" help:"Strengthen both with a raw photo's ISO, or with the noise that a DNG states."`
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
	ofLuma, ofChroma := *d.Luma, *d.Chroma
	if d.FollowISO {
		// The defaults leave a little grain and no speckle. These slopes then give the least error on simulated noise.
		more := metaOf(step.Inputs[0].Image).noise() - 1
		ofLuma, ofChroma = ofLuma*(1+3*more), ofChroma*(1+0.6*more)
	}
	params := &denoise.Params{Geometry: stepGeometry(step)}
	for scale := range params.Energies {
		colour := energyOf(ofChroma * chroma[scale])
		params.Energies[scale] = [3]float32{energyOf(ofLuma * luma[scale]), colour, colour}
	}
	step.Launch(denoise.Kernel, params, step.Inputs[0], step.Output, step.Scratch(denoise.ScratchBytes(step.Output.Region, step.Target)))
	return nil
}

// noise returns how many times noisier the photo is than those that a strength of 1 suits.
// The deviation of photon noise grows with the root of the gain.
func (m Meta) noise() float64 {
	// The variance is about that of an APS-C sensor, which fills at 30,000 electrons at ISO 100.
	const usualISO, usualVariance, most = 400, 1.3e-4, 16
	if m.Camera == nil {
		return 1
	}
	gain := max(m.Camera.Facts.ISO/usualISO, m.Camera.Corrections.Noise/usualVariance)
	return math.Sqrt(float64(pixel.Clamp(float32(gain), 1, most*most)))
}

func energyOf(detail float64) float32 {
	return float32(max(detail*detail, 1e-20))
}
