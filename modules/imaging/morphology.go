package imaging

import (
	"cmp"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/rank"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Erode gives the least sample of each neighbourhood, which shrinks a mask's objects. NaN counts as the least.
type Erode struct {
	Radius int     `toml:"radius" help:"How far the neighbourhood reaches, in pixels." min:"1" max:"200" default:"1"`
	Shape  string  `toml:"shape" help:"A disk of radius 1 is a cross." enum:"square,disk" default:"square"`
	Edge   string  `toml:"edge" help:"What lies beyond the picture: its nearest pixel, its reflection with or without the edge's own pixel, or fill." enum:"nearest,reflect,mirror,constant" default:"nearest"`
	Fill   float64 `toml:"fill" help:"The sample beyond a constant edge."`
}

type (
	// Dilate gives the greatest sample of each neighbourhood, which grows a mask's objects.
	Dilate Erode

	// Open erodes and then dilates.
	Open Erode

	// Close dilates and then erodes.
	Close Erode
)

const least, greatest = false, true

// plan takes one extreme of each neighbourhood, and then any second of those.
func (e Erode) plan(step *modules.Step, extremes ...bool) error {
	in := step.Inputs[0]
	neighbours := rank.Neighbourhood{Radius: cmp.Or(e.Radius, 1), Disk: e.Shape == "disk", Edge: edgeOf(e.Edge, e.Fill, in)}
	if len(extremes) > 1 {
		halfway := step.Output.Image
		halfway.Region = halfway.Region.Inset(-neighbours.Radius).Intersect(halfway.Bounds())
		in = step.ScratchImage(halfway)
		neighbours.Extreme(step, step.Inputs[0], in, extremes[0])
	}
	neighbours.Extreme(step, in, step.Output, extremes[len(extremes)-1])
	return nil
}

// Traits implements a module's optional method.
func (e Erode) Traits() modules.Traits { return tiled(cmp.Or(e.Radius, 1)) }

// Output implements [modules.Module].
func (e Erode) Output(inputs []modules.Image) (modules.Image, error) { return plain.Like(e, inputs, 1) }

// Plan implements [modules.Module].
func (e Erode) Plan(step *modules.Step) error { return e.plan(step, least) }

// Traits implements a module's optional method.
func (d Dilate) Traits() modules.Traits { return tiled(cmp.Or(d.Radius, 1)) }

// Output implements [modules.Module].
func (d Dilate) Output(inputs []modules.Image) (modules.Image, error) {
	return plain.Like(d, inputs, 1)
}

// Plan implements [modules.Module].
func (d Dilate) Plan(step *modules.Step) error { return Erode(d).plan(step, greatest) }

// Traits implements a module's optional method.
func (o Open) Traits() modules.Traits { return tiled(2 * cmp.Or(o.Radius, 1)) }

// Output implements [modules.Module].
func (o Open) Output(inputs []modules.Image) (modules.Image, error) { return plain.Like(o, inputs, 1) }

// Plan implements [modules.Module].
func (o Open) Plan(step *modules.Step) error { return Erode(o).plan(step, least, greatest) }

// Traits implements a module's optional method.
func (c Close) Traits() modules.Traits { return tiled(2 * cmp.Or(c.Radius, 1)) }

// Output implements [modules.Module].
func (c Close) Output(inputs []modules.Image) (modules.Image, error) { return plain.Like(c, inputs, 1) }

// Plan implements [modules.Module].
func (c Close) Plan(step *modules.Step) error { return Erode(c).plan(step, greatest, least) }
