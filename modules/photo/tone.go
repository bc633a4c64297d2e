package photo

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/tone"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Tone fits a scene's light into what a screen can show, along an S-curve that keeps hues, and
// sets the saturation. With a contrast of 1, grey at 0.18 and white at 1, the curve is straight.
type Tone struct {
	Contrast   float64      `toml:"contrast" help:"Steepness of the curve." min:"0.5" max:"3" default:"1.45"`
	Grey       float64      `toml:"grey" help:"The light that is shown as middle grey. The sensor's white is 1." min:"0.001" max:"1" default:"0.08"`
	White      float64      `toml:"white" help:"The light that is shown as white." min:"0.1" max:"64" default:"2"`
	Saturation float64      `toml:"saturation" help:"Change of saturation: -1 gives grey, and 1 doubles it." min:"-1" max:"2"`
	Points     [][2]float64 `toml:"points" help:"A further curve, through [input, output] pairs from 0 to 1 in sRGB's scale."`
	Colours    string       `toml:"colours" help:"Whether bright colours fade towards white, or keep their saturation." enum:"fade,keep" default:"fade"`
}

const middleGrey = 0.18

// Traits implements the engine's optional method.
func (Tone) Traits() modules.Traits { return pointwise(messages.RGB) }

// Validate says what is wrong with the settings.
func (t Tone) Validate() error {
	if err := modules.CheckSettings(t); err != nil {
		return err
	}
	if t = modules.WithDefaults(t); t.Grey >= t.White {
		return fmt.Errorf("grey is %g, and must be below white, %g", t.Grey, t.White)
	}
	return spline(t.Points).check()
}

// Output implements [modules.Module].
func (t Tone) Output(inputs []modules.Image) (modules.Image, error) {
	return sameAs(t, colours, inputs)
}

// Plan implements [modules.Module].
func (t Tone) Plan(step *modules.Step) error {
	t = modules.WithDefaults(t)
	meta, saturation := metaOf(step.Inputs[0].Image), 1+t.Saturation
	kernel, params := tone.Kernel, any(&tone.Params{Geometry: stepGeometry(step), Luminance: meta.luminance(), Saturation: float32(saturation)})
	if t.Colours == "keep" {
		kernel, params = tone.Keep, t.keeping(stepGeometry(step), meta, saturation)
	}
	t.Saturation, t.Colours = 0, "" // the table does not depend on them
	step.Launch(kernel, params, step.Inputs[0], step.Output, step.Table(curveTable(t, t.curve())))
	return nil
}

// keeping applies the curve in sRGB's primaries, so that the colours which those can show are the same in every profile.
func (t Tone) keeping(geometry pixel.Geometry, meta Meta, saturation float64) *tone.KeepParams {
	const fadeFrom, fadeTo = 0.5, 1.5 // as multiples of white
	var saturating linearMap
	for i := range 9 {
		saturating[i/3][i%3] = (1-saturation)*srgbToXYZ[1][i%3] + diagonal(saturation, saturation, saturation)[i/3][i%3]
	}
	rate := 1 / ((fadeTo - fadeFrom) * t.White)
	return &tone.KeepParams{
		Geometry: geometry, To: saturating.times(meta.to(SRGB)).single(), Back: meta.to(SRGB).inverse().single(),
		Fading: diagonal(rate, rate, rate).times(srgbToXYZ).single().G, FadeFrom: fadeFrom / (fadeTo - fadeFrom),
	}
}

// curve multiplies the odds of the light's power, so that grey lands on middle grey.
func (t Tone) curve() func(float64) float64 {
	grey := math.Pow(t.Grey/t.White, t.Contrast)
	odds := middleGrey / (1 - middleGrey) * (1 - grey) / grey
	finish := func(shown float64) float64 {
		if len(t.Points) == 0 {
			return shown
		}
		return fromSRGB(spline(t.Points).at(toSRGB(shown)))
	}
	white := finish(1)
	return func(light float64) float64 {
		if light >= t.White {
			return white
		}
		power := math.Exp(t.Contrast * math.Log(light/t.White)) // quicker than Pow
		return finish(odds * power / (odds*power + 1 - power))
	}
}
