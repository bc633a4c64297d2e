// Package demosaic gives each photosite of a mosaic the two colours that it lacks.
// It is a part of the photo modules, and users do not need it.
//
// Its kernels take a float32 mosaic and an RGB output, then the buffers that each names.
package demosaic

import (
	_ "embed"
	"image"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed demosaic.cu
	source string
	//go:embed demosaic.ptx
	ptx string

	program = grid.Program("demosaic", source, ptx)
)

// Overlap is how far [RCD] and [XTrans] read from a pixel. [Bilinear] reads 1.
const Overlap = 10

// Smallest is the least width and height of a picture for [RCD] and [XTrans].
const Smallest = Overlap + 2

// Params describes a launch.
type Params struct {
	pixel.Geometry
	Filter pixel.Filter
}

// gpuPlanes is how many floats a GPU keeps for each pixel between passes.
const gpuPlanes = 5

// ScratchBytes returns the size of the scratch of [RCD] and [XTrans]. The CPU needs none.
func ScratchBytes(output image.Rectangle, target kernels.Target) int64 {
	if target.Backend == kernels.CPU {
		return 0
	}
	padded := output.Inset(-Overlap)
	return gpuPlanes * 4 * int64(padded.Dx()) * int64(padded.Dy())
}

// A stage is a GPU pass that covers the output and a margin round it.
type stage struct {
	entry  string
	margin int
}

// staged returns a kernel that runs in stages on a GPU, and tile by tile on the CPU.
func staged[Tile any](name string, work func(*Tile, *Params, [][]byte, image.Rectangle), stages ...stage) *kernels.Kernel {
	kernel := grid.Kernel(program, name, func(p *Params, call kernels.Call) {
		grid.Tiles(call, p.Out.Rectangle(), image.Pt(tileWidth, tileHeight), func(tile *Tile, area image.Rectangle) {
			work(tile, p, call.Buffers, area)
		})
	})
	kernel.Passes = func(params any, target kernels.Target) []kernels.Pass {
		p := params.(*Params)
		passes := make([]kernels.Pass, len(stages))
		for i, stage := range stages {
			passes[i] = grid.Pass(stage.entry, p.Out.Rectangle().Inset(-stage.margin), kernels.BytesOf(p), target)
		}
		return passes
	}
	return kernel
}

// The shape of a tile on the CPU, whose planes fit the second-level cache together. A plane holds
// the tile and a margin of Overlap. The assembly's generator has the same numbers.
const (
	tileWidth  = 240
	tileHeight = 96
	stride     = tileWidth + 2*Overlap + 12 // rows start on cache lines, and vectors may overrun them
	planeSize  = stride * (tileHeight + 2*Overlap + 1)
)

// place returns where a pixel lies in the planes of a tile.
func place(tile image.Rectangle, x, y int) int {
	return (y-tile.Min.Y+Overlap)*stride + x - tile.Min.X + Overlap
}

// load fills a plane with a tile and its margin. inside finds a photosite of the same colour for
// a position that may be outside the picture.
func load(plane []float32, p *Params, input []byte, tile image.Rectangle, inside func(position, size int) int) {
	mosaic, padded := kernels.View[float32](input), tile.Inset(-Overlap)
	left, right := max(padded.Min.X, 0), min(padded.Max.X, int(p.Width))
	for y := padded.Min.Y; y < padded.Max.Y; y++ {
		from, to := p.In.Index(0, inside(y, int(p.Height))), place(tile, 0, y)
		vector.Clamp(plane[to+left:to+right], mosaic[from+left:], 0, pixel.Limit)
		for x := padded.Min.X; x < left; x++ {
			plane[to+x] = pixel.Clamp(mosaic[from+inside(x, int(p.Width))], 0, pixel.Limit)
		}
		for x := right; x < padded.Max.X; x++ {
			plane[to+x] = pixel.Clamp(mosaic[from+inside(x, int(p.Width))], 0, pixel.Limit)
		}
	}
}
