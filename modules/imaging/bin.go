package imaging

import (
	"fmt"
	"image"

	"github.com/pixelbaton/baton/kernels/resize"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Bin makes one pixel of each square of them. The rows and columns that fill no square are dropped.
type Bin struct {
	Factor int  `toml:"factor" help:"The side of a square, in pixels." min:"1" max:"256" default:"2"`
	Sum    bool `toml:"sum" help:"Give the sum, as float32, in place of the mean."`
}

func (b Bin) axes(in modules.Image) plain.Resampling {
	factor, filter := modules.WithDefaults(b).Factor, resize.Mean
	if b.Sum {
		filter = resize.Sum
	}
	axis := func(size int) resize.Axis {
		return resize.Axis{From: int32(size - size%factor), To: int32(size / factor), Filter: filter}
	}
	return plain.Resampling{Across: axis(in.Width), Down: axis(in.Height)}
}

// Traits implements a module's optional method.
func (Bin) Traits() modules.Traits { return tiled(0) }

// Output implements [modules.Module].
func (b Bin) Output(inputs []modules.Image) (modules.Image, error) {
	out, err := plain.Like(b, inputs, 1)
	if err != nil {
		return out, err
	}
	axes := b.axes(out)
	if min(axes.Across.To, axes.Down.To) == 0 {
		return out, fmt.Errorf("its factor is larger than the picture, which is %d×%d", out.Width, out.Height)
	}
	if out.Sample = plain.Mixed(out.Sample); b.Sum {
		out.Sample = messages.Float32
	}
	return plain.Moved(out, int(axes.Across.To), int(axes.Down.To))
}

// Needs implements [modules.Mapper].
func (b Bin) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	return b.axes(inputs[0]).Needs(region)
}

// Plan implements [modules.Module].
func (b Bin) Plan(step *modules.Step) error { return b.axes(step.Inputs[0].Image).Plan(step) }
