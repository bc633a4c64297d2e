// Package blend mixes a module's output, the top layer, with its input, the base.
// It is a part of the photo modules, and users do not need it.
package blend

import (
	_ "embed"

	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed blend.cu
	source string
	//go:embed blend.ptx
	ptx string

	program = grid.Program("blend", source, ptx)
)

// A Mode says how the two layers combine. In Lab, those from Multiply to Difference combine
// lightness, with white at 1, and take the top layer's colour.
type Mode int32

// The modes.
const (
	Normal Mode = iota
	Multiply
	Screen
	Overlay
	Lighten
	Darken
	Add
	Difference
	Lightness // the base's colour, as light as the top
	Colour    // the top's colour, as light as the base
	Preview   // yellow, over the base in grey
)

// Params describes a launch.
type Params struct {
	pixel.Geometry
	Mode    Mode
	Opacity float32

	// Masked and InLab are 0 or 1.
	Masked, InLab int32

	// Luminance weighs the channels of RGB.
	Luminance pixel.RGB
}

// Kernel takes the base, the top layer, which it overwrites, and a mask of the top layer's region.
var Kernel = grid.RowKernel(program, "blend", blendRow)

// In this package an RGB also holds Lab, with lightness in R.
func blendRow(p *Params, buffers [][]byte, y int) {
	bases, tops := pixel.Rows[pixel.RGB, pixel.RGB](&p.Geometry, buffers, y)
	var mask []float32
	if p.Masked != 0 {
		mask = pixel.Row[float32](buffers[2], p.Out, p.Out, y)
	}
	combine := p.inRGB
	if p.InLab != 0 {
		combine = p.inLab
	}
	for i := range tops {
		base, top := combine(bounded(bases[i]), bounded(tops[i]))
		share := p.Opacity
		if mask != nil {
			share *= mask[i]
		}
		rest := 1 - share
		tops[i] = pixel.RGB{R: base.R*rest + top.R*share, G: base.G*rest + top.G*share, B: base.B*rest + top.B*share}
	}
}

func bounded(c pixel.RGB) pixel.RGB {
	return pixel.RGB{R: pixel.Bound(c.R), G: pixel.Bound(c.G), B: pixel.Bound(c.B)}
}

// inRGB returns the result where the mask is 0 and where it is 1.
func (p *Params) inRGB(base, top pixel.RGB) (none, all pixel.RGB) {
	switch p.Mode {
	case Lightness:
		return base, p.lit(base, top.Dot(p.Luminance))
	case Colour:
		return base, p.lit(top, base.Dot(p.Luminance))
	case Preview:
		grey := pixel.Clamp(base.Dot(p.Luminance), 0, 1) * 0.5
		return pixel.RGB{R: grey, G: grey, B: grey}, pixel.RGB{R: 1, G: 1}
	default:
		return base, pixel.RGB{R: p.Mode.combine(base.R, top.R), G: p.Mode.combine(base.G, top.G), B: p.Mode.combine(base.B, top.B)}
	}
}

// lit scales a colour to a luminance. Black has no colour, and becomes grey.
func (p *Params) lit(c pixel.RGB, luminance float32) pixel.RGB {
	own := c.Dot(p.Luminance)
	if own < 1e-6 {
		return pixel.RGB{R: luminance, G: luminance, B: luminance}
	}
	gain := luminance / own
	return pixel.RGB{R: c.R * gain, G: c.G * gain, B: c.B * gain}
}

// inLab is inRGB for Lab.
func (p *Params) inLab(base, top pixel.RGB) (none, all pixel.RGB) {
	switch p.Mode {
	case Normal:
	case Lightness:
		top.G, top.B = base.G, base.B
	case Colour:
		top.R = base.R
	case Preview:
		return pixel.RGB{R: pixel.Clamp(base.R, 0, 100) * 0.75}, pixel.RGB{R: 97, G: -22, B: 94}
	default:
		top.R = 100 * p.Mode.combine(base.R*0.01, top.R*0.01)
	}
	return base, top
}

func (m Mode) combine(base, top float32) float32 {
	switch m {
	case Multiply:
		return base * top
	case Screen:
		return screen(base, top)
	case Overlay:
		if base <= 0.5 {
			return 2 * base * top
		}
		return screen(2*base-1, top)
	case Lighten:
		return max(base, top)
	case Darken:
		return min(base, top)
	case Add:
		return base + top
	case Difference:
		return max(base-top, top-base)
	default:
		return top
	}
}

// screen goes on rising beyond white, where the usual formula would turn dark.
func screen(base, top float32) float32 {
	return base + top - min(base, 1)*min(top, 1)
}
