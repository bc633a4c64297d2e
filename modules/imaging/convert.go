package imaging

import (
	"cmp"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/points"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Convert gives each sample times Scale, plus Offset, as another type.
type Convert struct {
	Sample  string   `toml:"sample" help:"The type to give. The default is the input's, or float32 for 32-bit integers." enum:"uint8,uint16,int16,float32"`
	Rescale bool     `toml:"rescale" help:"Map the input's white to the output's: 255, 65535, or 1 for floats. Otherwise values stay as they are, and are clipped."`
	Scale   *float64 `toml:"scale" help:"Multiplies each sample." default:"1"`
	Offset  float64  `toml:"offset" help:"Is added after that."`
}

func (c Convert) extend(pass *points.Program, inputs []modules.Image, _ int32) (modules.Image, error) {
	out, err := plain.Like(c, inputs, 1)
	if err != nil {
		return out, err
	}
	out.Sample = cmp.Or(samples[c.Sample], plain.Mixed(out.Sample))
	scale := *modules.WithDefaults(c).Scale
	if c.Rescale {
		scale *= plain.White(out.Sample) / plain.White(inputs[0].Sample)
	}
	o := operation(points.Scale, out)
	o.Value, o.Offset = float32(scale), float32(c.Offset)
	pass.Add(o)
	return out, nil
}

// Traits implements a module's optional method.
func (Convert) Traits() modules.Traits { return tiled(0) }

// After implements [modules.Fuser].
func (c Convert) After(earlier modules.Module) modules.Module { return after(earlier, c) }

// Output implements [modules.Module].
func (c Convert) Output(inputs []modules.Image) (modules.Image, error) {
	return chain{c}.Output(inputs)
}

// Plan implements [modules.Module].
func (c Convert) Plan(step *modules.Step) error { return chain{c}.Plan(step) }
