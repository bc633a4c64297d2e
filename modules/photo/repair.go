package photo

import (
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/repair"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Repair replaces the photosites of a mosaic that its file calls bad, and those that are hot: far
// brighter than all round them. It comes before [Levels]. A linear DNG passes through.
type Repair struct {
	KeepHot bool `toml:"keep_hot" help:"Replace only the photosites that the file calls bad."`
}

// Traits implements the engine's optional method.
func (Repair) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// Output implements [modules.Module].
func (r Repair) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(r, counts, inputs)
	if err != nil {
		return output, err
	}
	meta := metaOf(output).correcting()
	output.Meta = meta
	return output, checkSensor(meta.Camera, output.Channels)
}

// Needs implements [modules.Mapper].
func (Repair) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return []image.Rectangle{region.Inset(-repairReach(metaOf(inputs[0]).Camera))}
}

// repairReach bounds the width of a bad area that is filled from both sides.
func repairReach(camera *raw.Meta) int {
	if len(camera.Corrections.BadAreas) == 0 {
		return pixel.Period
	}
	return 32
}

func (Repair) isIdle(input modules.Image) bool { return input.Channels != 1 }

// Plan implements [modules.Module].
func (r Repair) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	if r.isIdle(in.Image) {
		return copyInput(step)
	}
	meta := metaOf(in.Image)
	camera := meta.Camera
	const marginsInRange, never = 128, 1 << 16
	black := slices.Min(camera.Black.Values)
	params := &repair.Params{
		Geometry: stepGeometry(step), Filter: meta.filter(), Period: int32(camera.Pattern.Width), Reach: int32(repairReach(camera)),
		BadCount: -1, Black: int32(black), Margin: int32(slices.Max(camera.Black.Values) - black + (camera.White-black)/marginsInRange),
	}
	if r.KeepHot {
		params.Margin = never
	}
	if count := camera.Corrections.BadCount; count != nil {
		params.BadCount = int32(*count)
	}
	var bits *messages.Table
	if areas := camera.Corrections.BadAreas; len(areas) > 0 {
		params.Listed, bits = 1, bitsOf(areas, in.Bounds())
	}
	step.Launch(repair.Kernel, params, in, step.Output, step.Table(bits))
	return nil
}

func bitsOf(areas []image.Rectangle, picture image.Rectangle) *messages.Table {
	pitch := (picture.Dx() + 7) / 8
	return lazyTable(fmt.Sprint("bad", picture, messages.KeyOf(kernels.AsBytes(areas))), int64(pitch*picture.Dy()), func() []byte {
		bits := make([]byte, pitch*picture.Dy())
		for _, area := range areas {
			area = area.Intersect(picture)
			for i := range area.Dx() * area.Dy() {
				x, y := area.Min.X+i%area.Dx(), area.Min.Y+i/area.Dx()
				bits[y*pitch+x/8] |= 1 << (x % 8)
			}
		}
		return bits
	})
}
