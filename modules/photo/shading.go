package photo

import (
	"errors"
	"image"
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

// shade multiplies a step's output in place. What [Highlights] has made white takes the gains of the colour
// that saturates last, and so stays white.
func shade(step *modules.Step, maps []raw.GainMap) {
	out, meta := step.Output, metaOf(step.Output.Image)
	white := slices.Max(meta.balance[:])
	last := slices.Index(meta.balance[:], white)
	table := func(m raw.GainMap) modules.Buffer {
		return step.Table(messages.NewTable(kernels.AsBytes(m.Points.Values)))
	}
	for _, m := range maps {
		params := &shading.Params{
			Geometry: geometry(out, out), Channels: int32(out.Channels), Filter: meta.filter(),
			Within: pixel.WindowOf(m.Area), Pitch: [2]int32{int32(m.Pitch.X), int32(m.Pitch.Y)},
			Origin: [2]float32{float32(m.Origin[0]), float32(m.Origin[1])}, Scale: [2]float32{float32(1 / m.Spacing[0]), float32(1 / m.Spacing[1])},
			Points: [2]int32{int32(m.Points.Width), int32(m.Points.Height)}, Planes: int32(m.Points.Channels),
			Blown: max(white, 1) * float32(modules.WithDefaults(Highlights{}).Threshold), Common: int32(last % m.Points.Channels),
		}
		points := table(m)
		common := points
		if at := slices.IndexFunc(maps, func(other raw.GainMap) bool { return isSibling(m, other) && colourOf(other, meta) == last }); at >= 0 {
			common = table(maps[at])
		}
		step.Launch(shading.Kernel, params, out, points, common)
	}
}

// isSibling reports whether two maps are of one grid, and each for one photosite of a Bayer filter's four.
func isSibling(a, b raw.GainMap) bool {
	shape := func(m raw.GainMap) [3]int { return [3]int{m.Points.Width, m.Points.Height, m.Points.Channels} }
	return a.Pitch == image.Pt(2, 2) && b.Pitch == a.Pitch && a.Origin == b.Origin && a.Spacing == b.Spacing && shape(a) == shape(b) && a.Points.Channels == 1
}

func colourOf(m raw.GainMap, meta Meta) int {
	filter := meta.filter()
	return filter.At(m.Area.Min.X&1, m.Area.Min.Y&1)
}
