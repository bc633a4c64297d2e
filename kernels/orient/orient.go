// Package orient turns, mirrors and crops pictures of three float32 channels.
// It is a part of the photo modules, and users do not need it.
package orient

import (
	_ "embed"
	"image"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed orient.cu
	source string
	//go:embed orient.ptx
	ptx string

	program = grid.Program("orient", source, ptx)
)

// A Map says which input pixel an output pixel (x, y) shows: the origin, plus x steps across and
// y steps down.
type Map struct {
	OriginX, OriginY int32
	AcrossX, AcrossY int32
	DownX, DownY     int32
}

// At returns the input pixel that an output pixel shows.
func (m Map) At(x, y int) (int, int) {
	return int(m.OriginX) + x*int(m.AcrossX) + y*int(m.DownX), int(m.OriginY) + x*int(m.AcrossY) + y*int(m.DownY)
}

// Source returns the input pixels that a region of the output shows.
func (m Map) Source(region image.Rectangle) image.Rectangle {
	x0, y0 := m.At(region.Min.X, region.Min.Y)
	x1, y1 := m.At(region.Max.X-1, region.Max.Y-1)
	return image.Rect(min(x0, x1), min(y0, y1), max(x0, x1)+1, max(y0, y1)+1)
}

// Params describes a launch.
type Params struct {
	pixel.Geometry
	Map Map
}

// Kernel takes the input and the output.
var Kernel = grid.Kernel(program, "orient", move)

func move(p *Params, call kernels.Call) {
	// A quarter turn reads columns, which stay in the cache only if they are short.
	size := image.Pt(int(p.Out.Width), 16)
	if p.Map.AcrossY != 0 {
		size = image.Pt(64, 128)
	}
	in, step := kernels.View[pixel.RGB](call.Buffers[0]), int(p.Map.AcrossY*p.In.Width+p.Map.AcrossX)
	grid.Tiles(call, p.Out.Rectangle(), size, func(_ *struct{}, tile image.Rectangle) {
		for y := tile.Min.Y; y < tile.Max.Y; y++ {
			out := pixel.Row[pixel.RGB](call.Buffers[1], p.Out, pixel.WindowOf(tile), y)
			from := p.In.Index(p.Map.At(tile.Min.X, y))
			if step == 1 {
				copy(out, in[from:])
				continue
			}
			for i := range out {
				out[i] = in[from+i*step]
			}
		}
	})
}
