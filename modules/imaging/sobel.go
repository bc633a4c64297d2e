package imaging

import (
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/convolve"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Sobel gives the slope as float32, by weights of 1, 2 and 1: a step of 1 gives 4.
type Sobel struct {
	Direction string  `toml:"direction" help:"The slope to the right, the slope downward, or the size of both together." enum:"magnitude,x,y" default:"magnitude"`
	Edge      string  `toml:"edge" help:"What lies beyond the picture: its nearest pixel, its reflection with or without the edge's own pixel, or fill." enum:"nearest,reflect,mirror,constant" default:"nearest"`
	Fill      float64 `toml:"fill" help:"The sample beyond a constant edge."`
}

var (
	rightward = taps([][]float64{{1, 0, -1}, {2, 0, -2}, {1, 0, -1}}, 1)
	downward  = taps([][]float64{{1, 2, 1}, {0, 0, 0}, {-1, -2, -1}}, 1)
)

// Traits implements a module's optional method.
func (Sobel) Traits() modules.Traits { return tiled(1) }

// Output implements [modules.Module].
func (s Sobel) Output(inputs []modules.Image) (modules.Image, error) {
	out, err := plain.Like(s, inputs, 1)
	out.Sample = messages.Float32
	return out, err
}

// Plan implements [modules.Module].
func (s Sobel) Plan(step *modules.Step) error {
	filter := convolve.Filter{First: rightward, Edge: edgeOf(s.Edge, s.Fill, step.Inputs[0])}
	if s.Direction == "y" {
		filter.First = downward
	} else if s.Direction != "x" {
		filter.Second = downward
	}
	filter.Plan(step)
	return nil
}
