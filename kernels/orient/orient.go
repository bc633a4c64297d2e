// Package orient turns, mirrors and crops pictures.
// It is a part of the modules that do that, and users do not need it.
package orient

import (
	_ "embed"
	"image"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/raster"
)

var (
	//go:embed orient.cu
	source string
	//go:embed orient.ptx
	ptx string

	program = raster.Program("orient", source, ptx)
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

	// Pictures, if set, stands for the Geometry, which describes one frame of three float32 channels.
	Pictures raster.Pair
}

// Kernel takes the input and the output.
var Kernel = &kernels.Kernel{Name: "orient", Program: program, Go: move, Passes: func(params any, target kernels.Target) []kernels.Pass {
	p := params.(*Params)
	both := grid.Pictures(p.Geometry, p.Pictures)
	return []kernels.Pass{both.Pass("orient", append(kernels.BytesOf(&both), kernels.BytesOf(&p.Map)...), target)}
}}

// gathers copy a row of pixels that lie a step apart, by the size of a pixel.
var gathers = map[int]func(out, in []byte, first, step int){
	1: gather[[1]byte], 2: gather[[2]byte], 3: gather[[3]byte], 4: gather[[4]byte],
	6: gather[[6]byte], 8: gather[[8]byte], 12: gather[[12]byte], 16: gather[[16]byte],
}

func gather[Pixel any](out, in []byte, first, step int) {
	to, from := kernels.View[Pixel](out), kernels.View[Pixel](in)
	if step == 1 {
		copy(to, from[first:])
		return
	}
	for i := range to {
		to[i] = from[first+i*step]
	}
}

func move(call kernels.Call) error {
	p := call.Params.(*Params)
	both := grid.Pictures(p.Geometry, p.Pictures)
	in, out := &both.In, &both.Out
	pixelBytes, step := int(in.Channels)*in.Sample.Bytes(), int(p.Map.AcrossY*in.Width+p.Map.AcrossX)
	// A quarter turn reads columns, which stay in the cache only if they are short.
	size := image.Pt(int(out.Width), 16)
	if p.Map.AcrossY != 0 {
		size = image.Pt(64, 128)
	}
	gather := gathers[pixelBytes]
	raster.Blocks(call, out.Region(), int(both.Frames), size, func(b *raster.Block) {
		frame := in.From(call.Buffers[0], b.Frame, int(in.X), int(in.Y))
		for y := b.Min.Y; y < b.Max.Y; y++ {
			first := image.Pt(p.Map.At(b.Min.X, y)).Sub(in.Region().Min)
			gather(out.From(call.Buffers[1], b.Frame, b.Min.X, y)[:b.Dx()*pixelBytes], frame, first.Y*int(in.Width)+first.X, step)
		}
	})
	return nil
}
