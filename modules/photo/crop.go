package photo

import (
	"cmp"
	"fmt"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/orient"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Crop keeps a rectangle of any picture. After [Orient], it counts in the upright picture.
type Crop struct {
	Left   int `toml:"left" help:"Pixels to cut from the left." min:"0" max:"1000000"`
	Top    int `toml:"top" help:"Pixels to cut from the top." min:"0" max:"1000000"`
	Width  int `toml:"width" help:"Pixels to keep across. 0 keeps the rest." min:"0" max:"1000000"`
	Height int `toml:"height" help:"Pixels to keep down. 0 keeps the rest." min:"0" max:"1000000"`

	Aspect float64 `toml:"aspect" help:"Of that rectangle, keep the largest middle part with this width over height." min:"0.01" max:"100"`
}

// Traits implements the engine's optional method.
func (Crop) Traits() modules.Traits { return modules.Traits{Tiles: true} }

// Output implements [modules.Module].
func (c Crop) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := anyPicture(c, inputs)
	if err != nil {
		return output, err
	}
	restAcross, restDown := output.Width-c.Left, output.Height-c.Top
	if restAcross < max(c.Width, 1) || restDown < max(c.Height, 1) {
		return output, fmt.Errorf("the rectangle of %d×%d from (%d, %d) does not lie within the picture, which is %d×%d",
			cmp.Or(c.Width, max(restAcross, 1)), cmp.Or(c.Height, max(restDown, 1)), c.Left, c.Top, output.Width, output.Height)
	}
	kept := c.rectangle(output)
	return plain.Moved(output, kept.Dx(), kept.Dy())
}

func (c Crop) rectangle(input modules.Image) image.Rectangle {
	whole := image.Pt(cmp.Or(c.Width, input.Width-c.Left), cmp.Or(c.Height, input.Height-c.Top))
	size := whole
	if c.Aspect != 0 {
		fit := func(length float64, most int) int { return min(max(int(math.Round(length)), 1), most) }
		size = image.Pt(fit(float64(whole.Y)*c.Aspect, whole.X), fit(float64(whole.X)/c.Aspect, whole.Y))
	}
	return image.Rectangle{Max: size}.Add(image.Pt(c.Left, c.Top).Add(whole.Sub(size).Div(2)))
}

// Needs implements [modules.Mapper].
func (c Crop) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return []image.Rectangle{region.Add(c.rectangle(inputs[0]).Min)}
}

// Plan implements [modules.Module].
func (c Crop) Plan(step *modules.Step) error {
	corner := c.rectangle(step.Inputs[0].Image).Min
	return move(step, orient.Map{OriginX: int32(corner.X), OriginY: int32(corner.Y), AcrossX: 1, DownY: 1})
}
