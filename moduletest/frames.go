package moduletest

import (
	"context"
	"fmt"
	"image"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The frames of a batch that Check makes, and the most for a module that takes groups.
const usualFrames, mostFrames = 3, 16

// divisible reports whether the input is frames that can be taken apart and put together.
func (c *Case) divisible() bool {
	meta, _ := c.Input.Meta.(*frame.Meta)
	return c.Input.Packed == 0 && whole(c.Input).Bytes() > 0 && (meta == nil || meta.Shots == nil) && !c.traits().Root
}

func whole(picture modules.Image) modules.Image {
	picture.Region = picture.Bounds()
	return picture
}

// content returns all that Fill writes.
func (c *Case) content() []byte {
	bytes := whole(c.Input).Bytes()
	content := kernels.AsBytes(make([]uint64, bytes/8+1))[:bytes] // aligned for any sample
	c.Fill(content)
	return content
}

// several returns the case with a batch of differing frames in place of its one. Each stretches another
// part of that one, so that it has only pixels that Fill could give, and other totals.
func (c *Case) several() *Case {
	batch := *c
	if batch.Input.Frames = usualFrames; c.traits().Group > 0 {
		batch.Input.Frames = min(c.traits().Group, mostFrames)
	}
	one, shape := c.content(), whole(batch.Input)
	content, pixels, size := make([]byte, shape.Bytes()), shape.Width*shape.Height, shape.PixelBytes()
	for k := range shape.Frames {
		into := content[int64(k)*shape.FrameStride():]
		for i := range pixels {
			from := (i/(k+1) + k*pixels/shape.Frames) % pixels
			copy(into[i*size:][:size], one[from*size:])
		}
	}
	batch.Fill = func(buffer []byte) { copy(buffer, content) }
	return &batch
}

// refusal returns the error with which the module says that it does not take the input. A panic is no
// refusal, and the run reports it.
func (c *Case) refusal() error {
	defer messages.CatchPanic(new(error))
	graph, err := modules.NewGraph(1, c.Module)
	if err != nil {
		return err
	}
	stages, _, err := graph.Bind(c.Input, image.Rectangle{})
	for i := 1; err == nil && i < len(stages); i++ {
		_, err = modules.NewPlan(stages[i].Module, stages[i].Inputs, stages[i].Output, kernels.Target{Backend: kernels.CPU, Units: 1}, 0)
	}
	return err
}

// checkFrames gives the frames of a batch one by one. They are one stream, in which an ordered module
// keeps its state and a group is gathered again.
func (c *Case) checkFrames(ctx context.Context, system *baton.System, together outcome) error {
	single := *c
	single.Input.Frames = 1
	if c.Input.Frames < 2 || !c.divisible() || c.traits().Group == 0 && single.refusal() != nil {
		return nil
	}
	var batches []*messages.Batch
	content, stride := c.content(), whole(c.Input).FrameStride()
	for k := range c.Input.Frames {
		batches = append(batches, &messages.Batch{First: k, Image: single.Input, Fill: func(buffer []byte) []error {
			copy(buffer, content[int64(k)*stride:])
			return nil
		}})
	}
	apart, err := c.runOn(ctx, system, batches)
	if err == nil {
		err = together.matches(apart, 0)
	}
	if err != nil {
		return fmt.Errorf("differs from its frames one by one, so compute each frame or refuse several in Output: %w", err)
	}
	return nil
}

func (c *Case) traits() modules.Traits {
	return modules.TraitsOf(modules.AsNode(c.Module).Module)
}
