package imaging

import (
	"image"

	"github.com/pixelbaton/baton/kernels/orient"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Flip mirrors a picture.
type Flip struct {
	Direction string `toml:"direction" help:"horizontal swaps left and right, vertical top and bottom, and diagonal rows and columns." enum:"horizontal,vertical,both,diagonal" default:"horizontal"`
}

func (f Flip) by(in modules.Image) orient.Map {
	right, bottom := int32(in.Width-1), int32(in.Height-1)
	switch f.Direction {
	case "vertical":
		return orient.Map{OriginY: bottom, AcrossX: 1, DownY: -1}
	case "both":
		return orient.Map{OriginX: right, OriginY: bottom, AcrossX: -1, DownY: -1}
	case "diagonal":
		return orient.Map{AcrossY: 1, DownX: 1}
	}
	return orient.Map{OriginX: right, AcrossX: -1, DownY: 1}
}

// Traits implements a module's optional method.
func (Flip) Traits() modules.Traits { return tiled(0) }

// Output implements [modules.Module].
func (f Flip) Output(inputs []modules.Image) (modules.Image, error) {
	out, err := plain.Like(f, inputs, 1)
	if err != nil {
		return out, err
	} else if f.Direction == "diagonal" {
		return plain.Moved(out, out.Height, out.Width)
	}
	return plain.Moved(out, out.Width, out.Height)
}

// Needs implements [modules.Mapper].
func (f Flip) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return []image.Rectangle{f.by(inputs[0]).Source(region)}
}

// Plan implements [modules.Module].
func (f Flip) Plan(step *modules.Step) error {
	step.Launch(orient.Kernel, &orient.Params{Pictures: step.Inputs[0].To(step.Output), Map: f.by(step.Inputs[0].Image)}, step.Inputs[0], step.Output)
	return nil
}
