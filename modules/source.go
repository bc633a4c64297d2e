package modules

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// Input stands for a further source, in step with the first. Its node's name picks the batch among
// the Others of each of the first source's.
type Input struct{}

// Traits implements a module's optional method.
func (Input) Traits() Traits { return Traits{Root: true} }

// Output refuses, since the source describes its own frames.
func (Input) Output([]Image) (Image, error) {
	return Image{}, errors.New("an input is a node of its own")
}

// Plan refuses, since the source fills the buffer.
func (Input) Plan(*Step) error { return errors.New("an input is a node of its own") }

// A Constant is a source of one picture for all frames, such as a dark frame. It stays on each device
// that uses it, and nodes that take only constants run once for a stream.
type Constant struct {
	image   Image
	content []byte
}

// NewConstant copies a batch of one frame, and calls its Done.
func NewConstant(batch *messages.Batch) (c Constant, err error) {
	if batch.Done != nil {
		defer batch.Done()
	}
	c.image = whole(batch.Image)
	fill := batch.Filler()
	switch size := c.image.Bytes(); {
	case batch.Err != nil:
		return Constant{}, batch.Err
	case size <= 0 || c.image.Frames != 1:
		return Constant{}, fmt.Errorf("a constant is one frame, not %v", c.image)
	case batch.Data == nil && fill == nil, batch.Data != nil && int64(len(batch.Data)) < size:
		return Constant{}, fmt.Errorf("a constant needs %d bytes of Data on the host, or a Fill", size)
	default:
		c.content = kernels.AsBytes(make([]uint64, (size+7)/8))[:size]
		if copy(c.content, batch.Data); fill != nil {
			err = cmp.Or(fill(context.Background(), c.content)...)
		}
	}
	if err != nil {
		return Constant{}, err
	}
	return c, nil
}

// Traits implements a module's optional method.
func (Constant) Traits() Traits { return Traits{Root: true, Reusable: true} }

// Ports implements a module's optional method.
func (c Constant) Ports() Ports { return Ports{Sample: c.image.Sample} }

// Output implements [Module].
func (c Constant) Output([]Image) (Image, error) {
	if c.content == nil {
		return Image{}, errors.New("a constant is made by NewConstant")
	}
	return c.image, nil
}

// Plan implements [Module].
func (c Constant) Plan(step *Step) error {
	step.Launch(copyKernel, nil, step.Constant(c.content), step.Output)
	return nil
}

var copyKernel = &kernels.Kernel{Name: "constant", Go: func(call kernels.Call) error {
	copy(call.Buffers[1], call.Buffers[0])
	return nil
}}
