// Package sharpen is an unsharp mask of small radius on the lightness of Lab.
// It is a part of the photo modules, and users do not need it.
package sharpen

import (
	_ "embed"
	"image"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed sharpen.cu
	source string
	//go:embed sharpen.ptx
	ptx string

	program = grid.Program("sharpen", source, ptx)
)

// mostReach is the greatest [Params.Reach].
const mostReach = 12

// Params describes a launch.
type Params struct {
	pixel.Geometry

	// Reach is how far the blur reads from a pixel.
	Reach int32

	// Amount multiplies the part of the detail that exceeds Threshold.
	Amount, Threshold float32
}

// Kernel takes the input, the output, and the blur's 2×Reach+1 weights.
var Kernel = grid.Kernel(program, "sharpen", func(p *Params, call kernels.Call) {
	grid.Tiles(call, p.Out.Rectangle(), image.Pt(tileWidth, tileHeight), func(t *planes, tile image.Rectangle) {
		t.sharpen(p, call.Buffers, tile)
	})
})

const (
	tileWidth  = 480
	tileHeight = 64
	stride     = tileWidth + 2*mostReach + 8
)

type planes struct {
	lightness     [stride * (tileHeight + 2*mostReach)]float32
	column, blurs [stride]float32
}

func (t *planes) sharpen(p *Params, buffers [][]byte, tile image.Rectangle) {
	padded, weights := tile.Inset(-int(p.Reach)), kernels.View[float32](buffers[2])
	inside := padded.Intersect(image.Rect(0, 0, int(p.Width), int(p.Height)))
	for y := padded.Min.Y; y < padded.Max.Y; y++ {
		row, skipped := t.lightness[(y-padded.Min.Y)*stride:][:padded.Dx()], inside.Min.X-padded.Min.X
		takeLightness(row[skipped:], pixel.Row[pixel.Lab](buffers[0], p.In, pixel.WindowOf(inside), min(max(y, 0), inside.Max.Y-1)))
		vector.Extend(row, skipped, inside.Dx())
	}
	area := pixel.WindowOf(tile)
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		vector.Convolve(t.column[:padded.Dx()], t.lightness[(y-tile.Min.Y)*stride:], stride, weights)
		vector.Convolve(t.blurs[:tile.Dx()], t.column[:], 1, weights)
		p.addDetail(pixel.Row[pixel.Lab](buffers[1], p.Out, area, y), pixel.Row[pixel.Lab](buffers[0], p.In, area, y), t.blurs[:])
	}
}

func takeLightness(out []float32, in []pixel.Lab) {
	out = out[:len(in)]
	for i := vector.TakeLightness.Run(len(in), vector.Row(out), vector.Row(in)); i < len(in); i++ {
		out[i] = in[i].L
	}
}

func (p *Params) addDetail(out, in []pixel.Lab, blurs []float32) {
	out, blurs = out[:len(in)], blurs[:len(in)]
	for i := vector.Sharpen.Run(len(in), vector.Row(out), vector.Row(in), vector.Row(blurs), vector.Settings(&p.Amount)); i < len(in); i++ {
		c := in[i]
		detail := c.L - blurs[i]
		c.L += float32(p.Amount * (detail - pixel.Clamp(detail, -p.Threshold, p.Threshold)))
		out[i] = c
	}
}
