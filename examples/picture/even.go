package main

import (
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
)

// Even takes from each sample the least of four that lie some way off, as its background.
type Even struct {
	Reach int `toml:"reach" min:"1" max:"500" help:"How far off, in pixels."`
}

func (e Even) Traits() modules.Traits { return modules.Traits{Tiles: true, Overlap: e.Reach} }

func (Even) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }

func (e Even) Plan(step *modules.Step) error { return even.Plan(step, e) }

var even = filter.New(func(e Even, in *filter.Input[float32], x, y, c int) float32 {
	r := e.Reach
	return in.At(x, y, c) - min(in.At(x-r, y, c), in.At(x+r, y, c), in.At(x, y-r, c), in.At(x, y+r, c))
}, `int r = settings.Reach;
return at(x, y, c) - min(min(at(x - r, y, c), at(x + r, y, c)), min(at(x, y - r, c), at(x, y + r, c)));`)
