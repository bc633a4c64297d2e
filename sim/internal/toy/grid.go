package toy

import (
	"fmt"
	"image"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A grid is a buffer as a kernel sees it.
type grid struct {
	*modules.Image
	words []int32
}

// at returns a pixel, clamped to the picture. It panics if the engine left it out of the buffer.
func (g grid) at(frame, x, y int) *int32 {
	p := image.Pt(min(max(x, 0), g.Width-1), min(max(y, 0), g.Height-1))
	if !p.In(g.Region) {
		panic(fmt.Sprintf("pixel %v is not in the buffer, which holds %v", p, g.Region))
	}
	p = p.Sub(g.Region.Min)
	stride := (g.Region.Dx()*g.Region.Dy() + frameWords - 1) / frameWords * frameWords
	return &g.words[min(frame, g.Frames-1)*stride+p.Y*g.Region.Dx()+p.X]
}

const frameWords = messages.FrameAlignment / 4

func (g grid) visit(pixel func(frame, x, y int)) {
	for frame := range g.Frames {
		for y := g.Region.Min.Y; y < g.Region.Max.Y; y++ {
			for x := g.Region.Min.X; x < g.Region.Max.X; x++ {
				pixel(frame, x, y)
			}
		}
	}
}

// colours is a [modules.Converter] whose conversions undo each other.
type colours struct{ channel string }

// MetaOf returns the Meta of a channel's pictures.
func MetaOf(channel string) any { return colours{channel} }

func (colours) Shape() any { return nil }

func (c colours) SeriesName() (series, channel string, ok bool) { return "", c.channel, true }

func (colours) Convert(step *modules.Step, from, to modules.Buffer) error {
	Op{Name: "convert"}.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) ^ 0x5a }, from, to)
	return nil
}

// Blend is a [modules.Blender] that adds a module's input to its output, in its blend space.
type Blend struct{}

// Around implements [modules.Blender].
func (Blend) Around(module modules.Module) (modules.Module, error) {
	return blended{module}, nil
}

type blended struct{ modules.Module }

func (b blended) Traits() modules.Traits {
	return modules.TraitsOf(b.Module)
}

func (b blended) Plan(step *modules.Step) error {
	plain, space := step.ScratchImage(step.Output.Image), b.Traits().BlendSpace
	if err := step.Run(b.Module, step.Inputs, plain); err != nil {
		return err
	}
	below, err := step.Convert(step.Inputs[0], space)
	if err != nil {
		return err
	}
	above, err := step.Convert(plain, space)
	if err != nil {
		return err
	}
	mixed := step.Output
	if mixed.Space != space {
		mixed = step.ScratchImage(above.Image)
	}
	Op{Name: "blend"}.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) + 11**g[1].at(f, x, y) }, below, above, mixed)
	if mixed.Space != step.Output.Space {
		return colours{}.Convert(step, mixed, step.Output)
	}
	return nil
}
