// Package colour converts between colour spaces. Its kernels take an input and an output of three
// float32 channels.
// It is a part of the photo modules, and users do not need it.
package colour

import (
	_ "embed"
	"math"

	"github.com/pixelbaton/baton/kernels/curve"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed colour.cu
	source string
	//go:embed colour.ptx
	ptx string

	program = grid.Program("colour", source, ptx)
)

// Params describes a launch.
type Params struct {
	pixel.Geometry
	Matrix pixel.Matrix
}

// The kernels. Here XYZ is relative to the white point, so that white is (1, 1, 1).
var (
	// Transform multiplies by the matrix.
	Transform = grid.RowKernel(program, "apply_matrix", transformRow)

	// ToLab takes the matrix from RGB to XYZ, and as a third buffer the table of [LabRoot].
	ToLab = grid.RowKernel(program, "to_lab", toLabRow)

	// FromLab takes the matrix from XYZ to RGB.
	FromLab = grid.RowKernel(program, "from_lab", fromLabRow)
)

// Below the knee, CIE's cube root gives way to its tangent.
const (
	knee      = 6.0 / 29
	slope     = 1 / (3 * knee * knee)
	intercept = 4.0 / 29
)

// LabRoot is the cube root of CIE Lab, with its straight foot.
func LabRoot(t float64) float64 {
	if t < knee*knee*knee {
		return t*slope + intercept
	}
	return math.Cbrt(t)
}

func transformRow(p *Params, buffers [][]byte, y int) {
	in, out := pixel.Rows[pixel.RGB, pixel.RGB](&p.Geometry, buffers, y)
	out = out[:len(in)]
	m := &p.Matrix
	for i := vector.Transform.Run(len(in), vector.Row(out), vector.Row(in), vector.Settings(m)); i < len(in); i++ {
		c := in[i]
		out[i] = pixel.RGB{R: pixel.Bound(c.Dot(m.R)), G: pixel.Bound(c.Dot(m.G)), B: pixel.Bound(c.Dot(m.B))}
	}
}

func toLabRow(p *Params, buffers [][]byte, y int) {
	in, out := pixel.Rows[pixel.RGB, pixel.Lab](&p.Geometry, buffers, y)
	out = out[:len(in)]
	m, root := &p.Matrix, curve.View(buffers[2])
	for i := vector.ToLab.Run(len(in), vector.Row(out), vector.Row(in), vector.Settings(m), vector.Settings(root)); i < len(in); i++ {
		c := in[i]
		tx, ty, tz := c.Dot(m.R), c.Dot(m.G), c.Dot(m.B)
		fx, fy, fz := root.At(tx)+belowBlack(tx), root.At(ty)+belowBlack(ty), root.At(tz)+belowBlack(tz)
		out[i] = pixel.Lab{L: float32(116*fy) - 16, A: 500 * (fx - fy), B: 200 * (fy - fz)}
	}
}

// belowBlack carries the foot on to negative values, where the table ends.
func belowBlack(t float32) float32 {
	return float32(pixel.Clamp(t, -pixel.Limit, 0) * slope)
}

func fromLabRow(p *Params, buffers [][]byte, y int) {
	in, out := pixel.Rows[pixel.Lab, pixel.RGB](&p.Geometry, buffers, y)
	out = out[:len(in)]
	m := &p.Matrix
	for i := vector.FromLab.Run(len(in), vector.Row(out), vector.Row(in), vector.Settings(m)); i < len(in); i++ {
		c := in[i]
		fy := float32((c.L + 16) * (1.0 / 116))
		xyz := pixel.RGB{R: cube(fy + float32(c.A*(1.0/500))), G: cube(fy), B: cube(fy - float32(c.B*(1.0/200)))}
		out[i] = pixel.RGB{R: xyz.Dot(m.R), G: xyz.Dot(m.G), B: xyz.Dot(m.B)}
	}
}

func cube(f float32) float32 {
	if f = pixel.Bound(f); f < knee {
		return (f - intercept) * (1 / slope)
	}
	return f * f * f
}
