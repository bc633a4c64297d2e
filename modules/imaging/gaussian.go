package imaging

import (
	"github.com/pixelbaton/baton/kernels/blur"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/convolve"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Gaussian blurs, out to four standard deviations.
type Gaussian struct {
	Sigma float64 `toml:"sigma" help:"The standard deviation, in pixels." min:"0.1" max:"200" default:"1"`
	Edge  string  `toml:"edge" help:"What lies beyond the picture: its nearest pixel, its reflection with or without the edge's own pixel, or fill." enum:"nearest,reflect,mirror,constant" default:"nearest"`
	Fill  float64 `toml:"fill" help:"The sample beyond a constant edge."`
}

func (g Gaussian) reach() int { return int(4*modules.WithDefaults(g).Sigma + 0.5) }

// Traits implements a module's optional method.
func (g Gaussian) Traits() modules.Traits { return tiled(g.reach()) }

// Output implements [modules.Module].
func (g Gaussian) Output(inputs []modules.Image) (modules.Image, error) {
	out, err := plain.Like(g, inputs, 1)
	out.Sample = plain.Mixed(out.Sample)
	return out, err
}

// Plan implements [modules.Module].
func (g Gaussian) Plan(step *modules.Step) error {
	weights := blur.WeightsWithin(modules.WithDefaults(g).Sigma, g.reach())
	convolve.Filter{First: convolve.Column(weights), Across: weights, Edge: edgeOf(g.Edge, g.Fill, step.Inputs[0])}.Plan(step)
	return nil
}
