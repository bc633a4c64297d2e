package photo

import (
	"errors"
	"slices"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/shading"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Shading brightens dark corners, and evens their colour, by a DNG's gain maps and vignetting. It comes
// after [Highlights], which must find the saturated samples at one level.
type Shading struct{}

// Traits implements the engine's optional method.
func (Shading) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// Output implements [modules.Module].
func (s Shading) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(s, rawSamples, inputs)
	if err != nil {
		return output, err
	}
	meta := metaOf(output).correcting()
	output.Meta = meta
	return output, checkGains(meta.corrections().Gains)
}

func checkGains(maps []raw.GainMap) error {
	if slices.ContainsFunc(maps, func(m raw.GainMap) bool {
		p := m.Points
		return min(m.Pitch.X, m.Pitch.Y, p.Width, p.Height) < 1 || p.Channels != 1 && p.Channels != 3 || len(p.Values) != p.Width*p.Height*p.Channels
	}) {
		return errors.New("a gain map has no pitch, or points that do not fit its size")
	}
	return nil
}

func (Shading) isIdle(input modules.Image) bool { return len(metaOf(input).corrections().Gains) == 0 }

// Plan implements [modules.Module].
func (Shading) Plan(step *modules.Step) error {
	err := copyInput(step)
	shade(step, metaOf(step.Output.Image).corrections().Gains)
	return err
}

// shade multiplies a step's output in place.
func shade(step *modules.Step, maps []raw.GainMap) {
	out := step.Output
	for _, m := range maps {
		params := &shading.Params{
			Geometry: geometry(out, out), Channels: int32(out.Channels), Filter: metaOf(out.Image).filter(),
			Within: pixel.WindowOf(m.Area), Pitch: [2]int32{int32(m.Pitch.X), int32(m.Pitch.Y)},
			Origin: [2]float32{float32(m.Origin[0]), float32(m.Origin[1])}, Scale: [2]float32{float32(1 / m.Spacing[0]), float32(1 / m.Spacing[1])},
			Points: [2]int32{int32(m.Points.Width), int32(m.Points.Height)}, Planes: int32(m.Points.Channels),
		}
		step.Launch(shading.Kernel, params, out, step.Table(messages.NewTable(kernels.AsBytes(m.Points.Values))))
	}
}
