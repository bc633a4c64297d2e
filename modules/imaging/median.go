package imaging

import (
	"cmp"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/rank"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Median gives the middle one of the samples in a square. NaN counts as the least.
type Median struct {
	Radius int     `toml:"radius" help:"The square has 2 × radius + 1 pixels a side." min:"1" max:"25" default:"1"`
	Edge   string  `toml:"edge" help:"What lies beyond the picture: its nearest pixel, its reflection with or without the edge's own pixel, or fill." enum:"nearest,reflect,mirror,constant" default:"nearest"`
	Fill   float64 `toml:"fill" help:"The sample beyond a constant edge."`
}

// Traits implements a module's optional method.
func (m Median) Traits() modules.Traits { return tiled(cmp.Or(m.Radius, 1)) }

// Output implements [modules.Module].
func (m Median) Output(inputs []modules.Image) (modules.Image, error) {
	return plain.Like(m, inputs, 1)
}

// Plan implements [modules.Module].
func (m Median) Plan(step *modules.Step) error {
	rank.Neighbourhood{Radius: cmp.Or(m.Radius, 1), Edge: edgeOf(m.Edge, m.Fill, step.Inputs[0])}.Median(step)
	return nil
}
