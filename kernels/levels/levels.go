// Package levels turns a sensor's counts into floats.
// It is a part of the photo modules, and users do not need it.
package levels

import (
	_ "embed"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed levels.cu
	source string
	//go:embed levels.ptx
	ptx string

	program = grid.Program("levels", source, ptx)
)

// A Cell says how to scale one sample: to (count − Black) × Gain, or 0 if that is less.
type Cell struct{ Black, Gain float32 }

// Params describes a launch. The cells are a small image that repeats across the picture.
type Params struct {
	pixel.Geometry
	Channels, CellsAcross, CellsDown int32
}

// Kernel takes the uint16 input, the float32 output and the cells.
var Kernel = grid.RowKernel(program, "levels", scaleRow)

func scaleRow(p *Params, buffers [][]byte, y int) {
	left, channels := int(p.Out.X), int(p.Channels)
	in := kernels.View[uint16](buffers[0])[p.In.Index(left, y)*channels:][:int(p.Out.Width)*channels]
	out := kernels.View[float32](buffers[1])[p.Out.Index(left, y)*channels:][:len(in)]
	period := int(p.CellsAcross) * channels
	cells := kernels.View[Cell](buffers[2])[y%int(p.CellsDown)*period:][:period]
	for first := range period {
		cell := cells[(left*channels+first)%period]
		for i := uint(first); i < uint(len(in)); i += uint(period) {
			out[i] = max((float32(in[i])-cell.Black)*cell.Gain, 0)
		}
	}
}
