package photo

import (
	"cmp"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/resize"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Frame keeps a DNG's default crop, and stretches the pixels of any raw photo until they are square.
// It comes after [Lens] and before [Orient].
type Frame struct{}

// Traits implements the engine's optional method.
func (Frame) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// Output implements [modules.Module].
func (f Frame) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := asOnSensor(f, inputs)
	if err != nil {
		return output, err
	}
	return f.steps(output).Output([]modules.Image{output})
}

// Needs implements [modules.Mapper].
func (f Frame) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return f.steps(inputs[0]).Needs(region, inputs)
}

func (Frame) isIdle(input modules.Image) bool {
	crop, size := framing(input)
	return crop == input.Bounds() && size == crop.Size()
}

// Plan implements [modules.Module].
func (f Frame) Plan(step *modules.Step) error {
	steps := f.steps(step.Inputs[0].Image)
	if len(steps) == 1 {
		return steps[0].Plan(step)
	}
	return steps.Plan(step)
}

func (Frame) steps(input modules.Image) chain {
	crop, size := framing(input)
	steps := chain{Crop{Left: crop.Min.X, Top: crop.Min.Y, Width: crop.Dx(), Height: crop.Dy()}}
	if size != crop.Size() {
		steps = append(steps, stretch{
			Across: resize.Axis{From: int32(crop.Dx()), To: int32(size.X)}, Down: resize.Axis{From: int32(crop.Dy()), To: int32(size.Y)},
		})
	}
	return steps
}

// framing returns the part of a sensor's picture that is kept, and its size in square pixels.
func framing(picture modules.Image) (crop image.Rectangle, size image.Point) {
	corrections := metaOf(picture).corrections()
	if crop = corrections.Crop.Intersect(picture.Bounds()); crop.Empty() {
		crop = picture.Bounds()
	}
	scaled := func(size int, by float64) int { return max(int(math.Round(float64(size)*cmp.Or(by, 1))), 1) }
	return crop, image.Pt(scaled(crop.Dx(), corrections.Scale[0]), scaled(crop.Dy(), corrections.Scale[1]))
}

// A stretch resizes each axis by a factor of its own.
type stretch plain.Resampling

func (stretch) Traits() modules.Traits { return modules.Traits{Tiles: true} }

func (s stretch) Output(inputs []modules.Image) (modules.Image, error) {
	return plain.Moved(inputs[0], int(s.Across.To), int(s.Down.To))
}

func (s stretch) Needs(region image.Rectangle, _ []modules.Image) []image.Rectangle {
	return plain.Resampling(s).Needs(region)
}

func (s stretch) Plan(step *modules.Step) error { return plain.Resampling(s).Plan(step) }
