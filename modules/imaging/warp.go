package imaging

import (
	"cmp"
	"errors"
	"image"
	"math"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/warp"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Warp gives each pixel the sample at another place in the input. The first pixel's centre is (0, 0).
// It does not smooth, so [Resize] is better for shrinking.
type Warp struct {
	Matrix *[2][3]float64 `toml:"matrix" help:"[[a, b, c], [d, e, f]]: the pixel (x, y) comes from the input's (ax + by + c, dx + ey + f)."`
	Rotate float64        `toml:"rotate" help:"In place of a matrix, a turn clockwise about the centre, in degrees. The size stays, unless it is set." min:"-360" max:"360"`
	Width  int            `toml:"width" help:"That of the output. 0 takes the input's." min:"0" max:"1000000"`
	Height int            `toml:"height" help:"That of the output. 0 takes the input's." min:"0" max:"1000000"`
	Filter string         `toml:"filter" help:"nearest keeps labels and masks as they are." enum:"linear,nearest" default:"linear"`
	Edge   string         `toml:"edge" help:"What lies beyond the picture: its nearest pixel, or fill." enum:"nearest,constant" default:"nearest"`
	Fill   float64        `toml:"fill" help:"The sample beyond a constant edge."`
}

// Validate implements a module's optional method.
func (w Warp) Validate() error {
	if w.Matrix != nil && w.Rotate != 0 {
		return errors.New("takes a matrix or rotate, and not both")
	}
	return modules.CheckSettings(w)
}

func (w Warp) size(in modules.Image) image.Point {
	return image.Pt(cmp.Or(w.Width, in.Width), cmp.Or(w.Height, in.Height))
}

func (w Warp) by(in modules.Image) (warp.Map, error) {
	size := w.size(in)
	if w.Matrix != nil {
		return warp.NewMap(*w.Matrix, size)
	}
	sin, cos := math.Sincos(w.Rotate * math.Pi / 180)
	x, y := float64(size.X-1)/2, float64(size.Y-1)/2
	return warp.NewMap([2][3]float64{
		{cos, sin, float64(in.Width-1)/2 - cos*x - sin*y},
		{-sin, cos, float64(in.Height-1)/2 + sin*x - cos*y},
	}, size)
}

// Traits implements a module's optional method.
func (Warp) Traits() modules.Traits { return tiled(0) }

// Output implements [modules.Module].
func (w Warp) Output(inputs []modules.Image) (modules.Image, error) {
	out, err := plain.Like(w, inputs, 1)
	if err == nil {
		_, err = w.by(out)
	}
	if err != nil {
		return out, err
	}
	if w.Filter != "nearest" {
		out.Sample = plain.Mixed(out.Sample)
	}
	return plain.Moved(out, w.size(out).X, w.size(out).Y)
}

// Needs implements [modules.Mapper].
func (w Warp) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	by, _ := w.by(inputs[0]) // Output has checked
	return []image.Rectangle{by.Source(region, inputs[0].Bounds())}
}

// Plan implements [modules.Module].
func (w Warp) Plan(step *modules.Step) error {
	by, err := w.by(step.Inputs[0].Image)
	by.Plan(step, edgeOf(w.Edge, w.Fill, step.Inputs[0]), w.Filter == "nearest")
	return err
}
