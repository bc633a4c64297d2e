// Package mask draws masks: pictures of one float32 channel, from 0 to 1.
// It is a part of the photo modules, and users do not need it.
package mask

import (
	_ "embed"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/curve"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed mask.cu
	source string
	//go:embed mask.ptx
	ptx string

	program = grid.Program("mask", source, ptx)
)

// A Shape says what a mask is made of.
type Shape int32

// The shapes. U and V are the coordinates that [Params] gives each pixel.
const (
	// Uniform is 1 everywhere.
	Uniform Shape = iota

	// Gradient is the range of U.
	Gradient

	// Ellipse is the range of the distance of (U, V) from the origin.
	Ellipse

	// Luminance is the range of the lightness of RGB, from 0 to 1. The table is CIE's cube root.
	Luminance

	// Lightness is the same for Lab.
	Lightness

	// Stencil is the table's bytes, interpolated at (U, V).
	Stencil

	// Copy is the input, which has one channel.
	Copy
)

// A Plane is a value that changes evenly across a picture.
type Plane struct{ PerX, PerY, AtOrigin float32 }

func (p Plane) at(x, y int) float32 {
	return float32(x)*p.PerX + float32(y)*p.PerY + p.AtOrigin
}

// Params describes a launch.
type Params struct {
	pixel.Geometry
	Shape Shape
	U, V  Plane

	// A range is 1 from Low to High, and falls to 0 within 1/Steepness outside them.
	Low, High, Steepness float32

	Luminance                   pixel.RGB
	StencilWidth, StencilHeight int32

	// Invert, if 1, swaps 0 and 1.
	Invert int32
}

// Kernel takes the input, the output and a table. Most shapes need neither the first nor the last.
var Kernel = grid.RowKernel(program, "draw_mask", drawRow)

func drawRow(p *Params, buffers [][]byte, y int) {
	out := pixel.Row[float32](buffers[1], p.Out, p.Out, y)
	for i := range out {
		out[i] = p.at(buffers, int(p.Out.X)+i, y)
		if p.Invert != 0 {
			out[i] = 1 - out[i]
		}
	}
}

func (p *Params) at(buffers [][]byte, x, y int) float32 {
	u, v := p.U.at(x, y), p.V.at(x, y)
	switch p.Shape {
	case Gradient:
		return p.inRange(u)
	case Ellipse:
		return p.inRange(float32(math.Sqrt(float64(u*u + v*v))))
	case Luminance:
		luminance := kernels.View[pixel.RGB](buffers[0])[p.In.Index(x, y)].Dot(p.Luminance)
		return p.inRange(pixel.Clamp(1.16*curve.View(buffers[2]).At(luminance)-0.16, 0, 1))
	case Lightness:
		return p.inRange(pixel.Clamp(kernels.View[pixel.Lab](buffers[0])[p.In.Index(x, y)].L*0.01, 0, 1))
	case Stencil:
		return p.stencil(buffers[2], u, v)
	case Copy:
		return pixel.Clamp(kernels.View[float32](buffers[0])[p.In.Index(x, y)], 0, 1)
	default:
		return 1
	}
}

func (p *Params) inRange(value float32) float32 {
	return pixel.Ramp(1 + min(value-p.Low, p.High-value)*p.Steepness)
}

func (p *Params) stencil(bytes []byte, u, v float32) float32 {
	width, height := int(p.StencilWidth), int(p.StencilHeight)
	u, v = pixel.Clamp(u, 0, float32(width-1)), pixel.Clamp(v, 0, float32(height-1))
	left, top := int(u), int(v)
	row := func(y int) float32 {
		return pixel.Mix(float32(bytes[y*width+left]), float32(bytes[y*width+min(left+1, width-1)]), u-float32(left))
	}
	return pixel.Mix(row(top), row(min(top+1, height-1)), v-float32(top)) / 255
}
