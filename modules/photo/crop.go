package photo

import (
	"cmp"
	"fmt"
	"image"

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
		return output, fmt.Errorf("the rectangle from (%d, %d) does not lie within the picture, which is %d×%d",
			c.Left, c.Top, output.Width, output.Height)
	}
	return plain.Moved(output, cmp.Or(c.Width, restAcross), cmp.Or(c.Height, restDown))
}

// Needs implements [modules.Mapper].
func (c Crop) Needs(region image.Rectangle, _ []modules.Image) []image.Rectangle {
	return []image.Rectangle{region.Add(image.Pt(c.Left, c.Top))}
}

// Plan implements [modules.Module].
func (c Crop) Plan(step *modules.Step) error {
	return move(step, orient.Map{OriginX: int32(c.Left), OriginY: int32(c.Top), AcrossX: 1, DownY: 1})
}
