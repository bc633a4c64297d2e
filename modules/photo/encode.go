package photo

import (
	"math"

	"github.com/pixelbaton/baton/kernels/encode"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Encode gives the integers that a file or a screen takes. It converts from any profile to the
// file's primaries, and clips what they cannot show.
type Encode struct {
	Depth   int     `toml:"depth" help:"Bits in a sample." enum:"8,16" default:"8"`
	Linear  bool    `toml:"linear" help:"Keep the samples proportional to light, without sRGB's curve."`
	Profile Profile `toml:"profile" help:"The file's primaries: those of sRGB, or of Display P3." enum:"srgb,p3" default:"srgb"`
}

var (
	srgbTransfer   = curveTable("sRGB", toSRGB)
	linearTransfer = curveTable("linear", func(light float64) float64 { return light })
)

// Traits implements the engine's optional method.
func (Encode) Traits() modules.Traits { return modules.Traits{Tiles: true, Space: messages.RGB} }

// Output implements [modules.Module].
func (e Encode) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(e, colours, inputs)
	meta := metaOf(output)
	meta.Profile = modules.WithDefaults(e).Profile
	output.Sample, output.Meta = messages.Uint8, meta
	if e.Depth == 16 {
		output.Sample = messages.Uint16
	}
	return output, err
}

// Plan implements [modules.Module].
func (e Encode) Plan(step *modules.Step) error {
	kernel, transfer := encode.ToUint8, srgbTransfer
	if e.Depth == 16 {
		kernel = encode.ToUint16
	}
	if e.Linear {
		transfer = linearTransfer
	}
	params := &encode.Params{Geometry: stepGeometry(step), Matrix: metaOf(step.Inputs[0].Image).to(modules.WithDefaults(e).Profile).single()}
	step.Launch(kernel, params, step.Inputs[0], step.Output, step.Table(transfer))
	return nil
}

// toSRGB is the curve of IEC 61966-2-1.
func toSRGB(light float64) float64 {
	if light <= 0.0031308 {
		return 12.92 * light
	}
	return 1.055*math.Pow(light, 1/2.4) - 0.055
}

func fromSRGB(code float64) float64 {
	if code <= 0.04045 {
		return code / 12.92
	}
	return math.Pow((code+0.055)/1.055, 2.4)
}
