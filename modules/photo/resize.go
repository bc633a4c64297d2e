package photo

import (
	"cmp"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/resize"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Resize shrinks any picture to fit a box, keeping its proportions, and then scales it.
// It is where a view's scale takes effect, so the modules after it work on the small picture.
type Resize struct {
	Width  int     `toml:"width" help:"Greatest width, in pixels. 0 sets no bound." min:"0" max:"1000000"`
	Height int     `toml:"height" help:"Greatest height, in pixels. 0 sets no bound." min:"0" max:"1000000"`
	Scale  float64 `toml:"scale" help:"Multiplies the width and the height." min:"0.0001" max:"32" default:"1"`
	Filter string  `toml:"filter" help:"How pixels are weighed. nearest keeps labels and masks as they are." enum:"mitchell,linear,nearest" default:"mitchell"`
}

var filters = map[string]resize.Filter{"linear": resize.Linear, "nearest": resize.Nearest}

// Traits implements the engine's optional method.
func (Resize) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// AtScale implements [modules.Scaler].
func (r Resize) AtScale(scale float64) modules.Module {
	r.Scale = modules.WithDefaults(r).Scale * scale
	return r
}

// Output implements [modules.Module].
func (r Resize) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := anyPicture(r, inputs)
	if err != nil {
		return output, err
	}
	axes := r.axes(output)
	if r.Filter != "nearest" {
		output.Sample = plain.Mixed(output.Sample)
	}
	return plain.Moved(output, int(axes.Across.To), int(axes.Down.To))
}

func (r Resize) axes(input modules.Image) plain.Resampling {
	fit := func(bound, size int) float64 { return float64(cmp.Or(bound, size)) / float64(size) }
	scale := min(1, fit(r.Width, input.Width), fit(r.Height, input.Height)) * modules.WithDefaults(r).Scale
	axis := func(size int) resize.Axis {
		return resize.Axis{From: int32(size), To: int32(max(math.Round(float64(size)*scale), 1)), Filter: filters[r.Filter]}
	}
	return plain.Resampling{Across: axis(input.Width), Down: axis(input.Height)}
}

// Needs implements [modules.Mapper].
func (r Resize) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return r.axes(inputs[0]).Needs(region)
}

// Plan implements [modules.Module].
func (r Resize) Plan(step *modules.Step) error {
	return r.axes(step.Inputs[0].Image).Plan(step)
}
