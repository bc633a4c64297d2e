// Package encode turns linear float32 RGB into the integers that a file holds.
// It is a part of the photo modules, and users do not need it.
package encode

import (
	_ "embed"

	"github.com/pixelbaton/baton/kernels/curve"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed encode.cu
	source string
	//go:embed encode.ptx
	ptx string

	program = grid.Program("encode", source, ptx)
)

// Params describes a launch. The matrix gives the file's primaries.
type Params struct {
	pixel.Geometry
	Matrix pixel.Matrix
}

// The kernels take the input, the output, and a table from light to codes that goes from 0 to 1.
var (
	ToUint8  = grid.RowKernel(program, "to_uint8", rowEncoder[uint8](vector.ToUint8))
	ToUint16 = grid.RowKernel(program, "to_uint16", rowEncoder[uint16](vector.ToUint16))
)

func rowEncoder[Code uint8 | uint16](routine vector.Routine) func(*Params, [][]byte, int) {
	return func(p *Params, buffers [][]byte, y int) {
		in, out := pixel.Rows[pixel.RGB, [3]Code](&p.Geometry, buffers, y)
		out = out[:len(in)]
		m, transfer, most := &p.Matrix, curve.View(buffers[2]), float32(^Code(0))
		for i := routine.Run(len(in), vector.Row(out), vector.Row(in), vector.Settings(m), vector.Settings(transfer)); i < len(in); i++ {
			c := in[i]
			out[i][0] = Code(float32(transfer.At(pixel.Clamp(c.Dot(m.R), 0, 1))*most) + 0.5)
			out[i][1] = Code(float32(transfer.At(pixel.Clamp(c.Dot(m.G), 0, 1))*most) + 0.5)
			out[i][2] = Code(float32(transfer.At(pixel.Clamp(c.Dot(m.B), 0, 1))*most) + 0.5)
		}
	}
}
