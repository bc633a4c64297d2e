package main

import (
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
)

// Emboss adds to each pixel its difference from the one above it and to the left.
type Emboss struct {
	Depth float32 `toml:"depth" min:"0" max:"10" help:"How much of the difference to add."`
}

func (Emboss) Traits() modules.Traits {
	return modules.Traits{Tiles: true, Overlap: 1, Space: messages.RGB, BlendSpace: messages.RGB}
}

func (Emboss) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }

func (e Emboss) Plan(step *modules.Step) error { return emboss.Plan(step, e) }

var emboss = filter.New(func(e Emboss, in *filter.Input[float32], x, y, c int) float32 {
	return in.At(x, y, c) + e.Depth*(in.At(x, y, c)-in.At(x-1, y-1, c))
}, `return at(x, y, c) + settings.Depth * (at(x, y, c) - at(x - 1, y - 1, c));`)
