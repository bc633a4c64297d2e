package imaging

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/points"
)

// A point is a module that makes each pixel of that pixel alone.
type point interface {
	// extend adds the module to a pass, and describes its picture. Its second input, if it has one, is
	// the pass's input of a number.
	extend(pass *points.Program, inputs []modules.Image, second int32) (modules.Image, error)
}

func takesTwo(p point) bool {
	arithmetic, ok := p.(Arithmetic)
	return ok && arithmetic.Value == nil
}

// A chain is points that run as one pass. Each takes the picture of the one before, and any second from the chain's inputs.
type chain []point

// after is that of a [modules.Fuser].
func after(earlier modules.Module, later point) modules.Module {
	var both chain
	switch earlier := earlier.(type) {
	case chain:
		both = append(slices.Clip(earlier), later)
	case Convert, Arithmetic, Threshold, Lookup, Channels:
		both = chain{earlier.(point), later}
	}
	inputs := 1
	for _, p := range both {
		if threshold, ok := p.(Threshold); ok && threshold.Level == nil {
			return nil
		} else if takesTwo(p) {
			inputs++
		}
	}
	if both == nil || inputs > points.MaxInputs {
		return nil
	}
	return both
}

func (chain) Traits() modules.Traits { return tiled(0) }

func (c chain) compile(inputs []modules.Image) (pass points.Program, picture modules.Image, err error) {
	taken := min(1, len(inputs))
	own := slices.Clone(inputs[:taken])
	for i, p := range c {
		// The last gets all that are left, so that it can say if they are too many.
		second := taken
		if i == len(c)-1 {
			taken = len(inputs)
		} else if takesTwo(p) {
			taken++
		}
		if picture, err = p.extend(&pass, append(own, inputs[second:taken]...), int32(second)); err != nil {
			return pass, picture, err
		}
		own = append(own[:0], picture)
	}
	return pass, picture, nil
}

func (c chain) Output(inputs []modules.Image) (modules.Image, error) {
	_, picture, err := c.compile(inputs)
	return picture, err
}

func (c chain) Plan(step *modules.Step) (err error) {
	buffers := slices.Clone(step.Inputs)
	var inputs []modules.Image
	for i, input := range buffers {
		// The engine converts only the first.
		if input.Space == messages.Lab && input.Sample == messages.Float32 {
			if buffers[i], err = step.Convert(input, messages.RGB); err != nil {
				return err
			}
		}
		inputs = append(inputs, buffers[i].Image)
	}
	pass, _, err := c.compile(inputs)
	if err == nil {
		pass.Launch(step, buffers, step.Output, points.Levels{})
	}
	return err
}

// operation returns one that makes a picture.
func operation(kind points.Kind, picture modules.Image) points.Operation {
	return points.Operation{Kind: kind, Sample: sampleOf(picture), Channels: int32(picture.Channels)}
}
