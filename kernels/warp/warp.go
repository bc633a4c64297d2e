// Package warp resamples RGB along a mesh, each colour from a place of its own, by the cubic of Catmull and Rom.
// It is a part of the photo modules, and users do not need it.
package warp

import (
	_ "embed"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed warp.cu
	source string
	//go:embed warp.ptx
	ptx string

	program = grid.Program("mesh_warp", source, ptx)
)

type params struct {
	pixel.Geometry
	shift, across int32
}

// Kernel takes the input, whose edge goes on for ever, the output and the mesh.
var Kernel = grid.Kernel(program, "mesh_warp", func(p *params, call kernels.Call) {
	grid.Tiles(call, p.Out.Rectangle(), image.Pt(tileWidth, tileHeight), func(rows *[3]line, tile image.Rectangle) {
		p.warp(rows, tile, call.Buffers)
	})
})

// The shape of a tile on the CPU. The assembly knows the width.
const tileWidth, tileHeight = 256, 96

// A line is a node for each pixel of a tile's row, by planes.
type line [len(node{})][tileWidth]float32

func (p *params) warp(rows *[3]line, tile image.Rectangle, buffers [][]byte) {
	in, nodes, shift := kernels.View[float32](buffers[0]), kernels.View[node](buffers[2]), int(p.shift)
	upper, lower, here := &rows[0], &rows[1], &rows[2]
	// The assembly takes the pixels in a row of the input, what makes a place into the index of its first
	// tap, and the greatest such index.
	width := p.In.Width
	layout := [3]int32{width, -(p.In.Y+1)*width - p.In.X - 1, (p.In.Height-3)*width - 4}
	p.spread(lower, nodes[tile.Min.Y>>shift*int(p.across):], tile)
	var from, to int
	for y := tile.Min.Y; y < tile.Max.Y; y++ {
		if y == tile.Min.Y || share(y, shift) == 0 {
			upper, lower = lower, upper
			p.spread(lower, nodes[(y>>shift+1)*int(p.across):], tile)
			from, to = p.clearOfEdges(upper, lower, tile.Dx())
		}
		for plane := range here {
			vector.Mix(here[plane][:tile.Dx()], upper[plane][:], lower[plane][:], share(y, shift))
		}
		out := pixel.Row[[3]float32](buffers[1], p.Out, pixel.WindowOf(tile), y)
		done := from + vector.Warp.Run(to-from, vector.Row(out[from:]), vector.Row(here[0][from:]), vector.Row(in), vector.Settings(&layout))
		p.interpolate(out[:from], in, here, 0)
		p.interpolate(out, in, here, done)
	}
}

// spread interpolates a row of nodes across a tile.
func (p *params) spread(l *line, nodes []node, tile image.Rectangle) {
	for i := range tile.Dx() {
		x := tile.Min.X + i
		left, right, s := &nodes[x>>p.shift], &nodes[x>>p.shift+1], share(x, int(p.shift))
		for plane := range l {
			l[plane][i] = pixel.Mix(left[plane], right[plane], s)
		}
	}
}

// clearOfEdges returns the first run of pixels whose taps all lie in the picture, on any row between two.
func (p *params) clearOfEdges(upper, lower *line, count int) (from, to int) {
	if min(p.In.Width, p.In.Height) < 4 {
		return 0, 0
	}
	last := [2]float32{float32(p.Width - 3), float32(p.Height - 3)}
	isClear := func(i int) bool {
		for plane := range gainPlane {
			if a, b := upper[plane][i], lower[plane][i]; a < 2 || b < 2 || a > last[plane%2] || b > last[plane%2] {
				return false
			}
		}
		return true
	}
	for from < count-1 && !isClear(from) {
		from++
	}
	for to = from; to < count && isClear(to); {
		to++
	}
	return from, to
}

// interpolate does a row from one pixel on.
func (p *params) interpolate(out [][3]float32, in []float32, places *line, first int) {
	for i := first; i < len(out); i++ {
		for c := range 3 {
			columns, across := taps(places[2*c][i], p.Width)
			rows, down := taps(places[2*c+1][i], p.Height)
			var sums [4]float32
			for k, x := range columns {
				at := func(row int) float32 { return in[3*p.In.Index(x, rows[row])+c] }
				sums[k] = weigh([4]float32{at(0), at(1), at(2), at(3)}, &down)
			}
			out[i][c] = pixel.Bound(weigh(sums, &across) * places[gainPlane][i])
		}
	}
}

func taps(place float32, size int32) (positions [4]int, weights [4]float32) {
	floor := float32(math.Floor(float64(place)))
	for k := range positions {
		positions[k] = min(max(int(floor)+k-1, 0), int(size)-1)
	}
	t := place - floor
	cubic := func(a, b, c, d float32) float32 { return float32((float32((float32(a*t)+b)*t)+c)*t) + d }
	return positions, [4]float32{cubic(-0.5, 1, -0.5, 0), cubic(1.5, -2.5, 0, 1), cubic(-1.5, 2, 0.5, 0), cubic(0.5, -0.5, 0, 0)}
}

func weigh(samples [4]float32, weights *[4]float32) float32 {
	return float32(samples[0]*weights[0]) + float32(samples[1]*weights[1]) + float32(samples[2]*weights[2]) + float32(samples[3]*weights[3])
}
