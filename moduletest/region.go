package moduletest

import (
	"context"
	"fmt"
	"image"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// cut passes on just the region that is asked of it, so the next module sees no more than it declared.
type cut struct{}

func (cut) Traits() modules.Traits                               { return modules.Traits{Tiles: true} }
func (cut) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }

func (cut) Plan(step *modules.Step) error {
	in, out := step.Inputs[0], step.Output
	step.Launch(&kernels.Kernel{Name: "cut", Go: func(call kernels.Call) error {
		for y := out.Region.Min.Y; y < out.Region.Max.Y; y++ {
			from := int64(y)*in.RowBytes() + int64(out.Region.Min.X*in.PixelBytes())
			copy(call.Buffers[1][int64(y-out.Region.Min.Y)*out.RowBytes():][:out.RowBytes()], call.Buffers[0][from:])
		}
		return nil
	}}, nil, in, out)
	return nil
}

// checkRegion computes the middle of the picture alone, as a tile or an editor's view would.
func (c *Case) checkRegion(ctx context.Context, system *baton.System, whole outcome) error {
	if !c.traits().Tiles || c.Input.Frames > 1 || c.Input.Packed > 0 || whole.samples == nil {
		return nil
	}
	editor, err := system.Editor(baton.Interactive)
	if err != nil {
		return err
	}
	defer editor.Close()
	size := whole.image.Bounds().Max
	result, err := editor.Render(ctx, c.batch(), baton.View{Region: image.Rectangle{Min: size.Div(3), Max: size.Mul(2).Div(3)}}, cut{}, c.Module)
	if err != nil {
		return err
	}
	defer result.Release()
	part := outcome{image: result.Output.Image, samples: samplesOf(result.Output.Image, result.Output.Bytes)}
	region, channels, want := part.image.Region, part.image.Channels, outcome{}
	for y := region.Min.Y; y < region.Max.Y; y++ {
		want.samples = append(want.samples, whole.samples[(y*size.X+region.Min.X)*channels:][:region.Dx()*channels]...)
	}
	if err := part.matches(want, 0); err != nil {
		return fmt.Errorf("differs in a region from the whole, so check its Overlap: %w", err)
	}
	return nil
}
