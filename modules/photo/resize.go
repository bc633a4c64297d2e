package photo

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/resize"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Resize shrinks a picture to fit a box, keeping its proportions, and then scales it.
// It is where a view's scale takes effect, so the modules after it work on the small picture.
type Resize struct {
	Width  int     `toml:"width" help:"Greatest width, in pixels. 0 sets no bound." min:"0" max:"1000000"`
	Height int     `toml:"height" help:"Greatest height, in pixels. 0 sets no bound." min:"0" max:"1000000"`
	Scale  float64 `toml:"scale" help:"Multiplies the width and the height." min:"0.0001" max:"32" default:"1"`
}

// longestSide is a side that the kernels' coordinates still count exactly.
const longestSide = 1 << 20

// Traits implements the engine's optional method.
func (Resize) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// AtScale implements [modules.Scaler].
func (r Resize) AtScale(scale float64) modules.Module {
	r.Scale = withDefaults(r).Scale * scale
	return r
}

// Output implements [modules.Module].
func (r Resize) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(r, colours, inputs)
	if err != nil {
		return output, err
	}
	across, down := r.axes(output)
	if output.Width, output.Height = int(across.To), int(down.To); longSide(output) > longestSide {
		return output, fmt.Errorf("would make a picture of %d×%d, and no side may exceed %d", output.Width, output.Height, longestSide)
	}
	return output, nil
}

func (r Resize) axes(input modules.Image) (across, down resize.Axis) {
	fit := func(bound, size int) float64 { return float64(cmp.Or(bound, size)) / float64(size) }
	scale := min(1, fit(r.Width, input.Width), fit(r.Height, input.Height)) * withDefaults(r).Scale
	axis := func(size int) resize.Axis {
		return resize.Axis{From: int32(size), To: int32(max(math.Round(float64(size)*scale), 1))}
	}
	return axis(input.Width), axis(input.Height)
}

// Needs implements [modules.Mapper].
func (r Resize) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	across, down := r.axes(inputs[0])
	left, right := across.Source(region.Min.X, region.Max.X)
	top, bottom := down.Source(region.Min.Y, region.Max.Y)
	return []image.Rectangle{image.Rect(left, top, right, bottom)}
}

// Plan implements [modules.Module].
func (r Resize) Plan(step *modules.Step) error {
	across, down := r.axes(step.Inputs[0].Image)
	params := &resize.Params{Geometry: stepGeometry(step), TapsAcross: int32(across.Taps()), TapsDown: int32(down.Taps())}
	step.Launch(resize.Kernel, params, step.Inputs[0], step.Output,
		step.Table(axisTable(across)), step.Table(axisTable(down)), step.Scratch(params.ScratchBytes(step.Target)))
	return nil
}

func axisTable(axis resize.Axis) *messages.Table {
	return lazyTable(axis, axis.TableBytes(), axis.Table)
}
