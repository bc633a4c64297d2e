// Package blur holds wide Gaussian blurs of one channel, and the two things made of them:
// feathered masks and local contrast.
// It is a part of the photo modules, and users do not need it.
package blur

import (
	_ "embed"
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed blur.cu
	source string
	//go:embed blur.ptx
	ptx string

	program = grid.Program("blur", source, ptx)
)

// Params describes a launch. [Gaussian.Params] makes it.
type Params struct {
	pixel.Geometry

	// Cells is what each of the two planes of the scratch holds. Cells outside the picture repeat its edge.
	Cells       pixel.Window
	Cell, Reach int32

	// Amount is the strength of [Contrast].
	Amount float32
}

// ScratchBytes returns the size of the scratch.
func (p *Params) ScratchBytes() int64 {
	return 2 * 4 * int64(p.Cells.Width) * int64(p.Cells.Height)
}

// The kernels take the input, the output, [Gaussian.Weights] and scratch.
var (
	// Plane blurs a picture of one channel.
	Plane = kernel("blur_means_1", 1, "blur_expand", expandRow)

	// Contrast strengthens the difference between the lightness of Lab and its blur. It spares
	// strong edges, which would get halos, and the ends of the range, which would clip.
	Contrast = kernel("blur_means_3", 3, "local_contrast", contrastRow)
)

// haloLimit is the difference in lightness at which Contrast has half its strength.
const haloLimit = 12

func kernel(means string, channels int, entry string, finish func(p *Params, buffers [][]byte, y int, blurs []float32)) *kernels.Kernel {
	k := grid.Kernel(program, entry, func(p *Params, call kernels.Call) {
		cells := kernels.View[float32](call.Buffers[3])
		plane, spare := cells[:len(cells)/2], cells[len(cells)/2:]
		call.Parallel(int(p.Cells.Height), func(from, to int) {
			for row := from; row < to; row++ {
				p.means(plane[row*int(p.Cells.Width):][:p.Cells.Width], kernels.View[float32](call.Buffers[0]), channels, int(p.Cells.Y)+row)
			}
		})
		p.convolve(call, plane, spare)
		grid.Tiles(call, p.Out.Rectangle(), image.Pt(int(p.Out.Width), 16), func(e *expander, tile image.Rectangle) {
			e.reset(tile.Dx())
			for y := tile.Min.Y; y < tile.Max.Y; y++ {
				finish(p, call.Buffers, y, e.row(p, plane, y))
			}
		})
	})
	k.Passes = func(params any, target kernels.Target) []kernels.Pass {
		p := params.(*Params)
		cells, data := p.Cells.Rectangle(), kernels.BytesOf(p)
		return []kernels.Pass{
			grid.Pass(means, cells, data, target), grid.Pass("blur_down", cells, data, target),
			grid.Pass("blur_across", cells, data, target), grid.Pass(entry, p.Out.Rectangle(), data, target),
		}
	}
	return k
}

// span returns the pixels that a cell averages on one axis.
func (p *Params) span(cell int, size int32) (from, to int) {
	from = min(max(cell, 0), int((size-1)/p.Cell)) * int(p.Cell)
	return from, min(from+int(p.Cell), int(size))
}

func (p *Params) means(out, in []float32, channels, row int) {
	top, bottom := p.span(row, p.Height)
	for i := range out {
		left, right := p.span(int(p.Cells.X)+i, p.Width)
		var sum float32
		for y := top; y < bottom; y++ {
			samples := in[p.In.Index(left, y)*channels:][:(right-left)*channels]
			var inRow float32
			for x := uint(0); x < uint(len(samples)); x += uint(channels) {
				inRow += samples[x]
			}
			sum += inRow
		}
		out[i] = sum / float32((right-left)*(bottom-top))
	}
}

// convolve blurs the cells that are at least Reach from the plane's edge.
func (p *Params) convolve(call kernels.Call, plane, spare []float32) {
	weights, width, reach := kernels.View[float32](call.Buffers[2]), int(p.Cells.Width), int(p.Reach)
	rows := int(p.Cells.Height) - 2*reach
	call.Parallel(rows, func(from, to int) {
		vector.Convolve(spare[(from+reach)*width:(to+reach)*width], plane[from*width:], width, weights)
	})
	call.Parallel(rows, func(from, to int) {
		for row := from + reach; row < to+reach; row++ {
			vector.Convolve(plane[row*width+reach:(row+1)*width-reach], spare[row*width:], 1, weights)
		}
	})
}

// between returns the cell whose centre is at or before a pixel's, and how far on the pixel is.
func (p *Params) between(position int) (cell int, share float32) {
	size := int(p.Cell)
	halves := 2*position + 1 + size
	return halves/(2*size) - 1, float32(halves%(2*size)) / float32(2*size)
}

// An expander interpolates rows of pixels between the cells. Many rows lie between the same two
// rows of cells, so it keeps those at full width.
type expander struct {
	above                int
	upper, lower, result []float32
}

func (e *expander) reset(width int) {
	e.above = math.MinInt
	for _, row := range [...]*[]float32{&e.upper, &e.lower, &e.result} {
		*row = slices.Grow((*row)[:0], width)[:width]
	}
}

func (e *expander) row(p *Params, plane []float32, y int) []float32 {
	above, share := p.between(y)
	if e.above != above {
		e.above = above
		for i := range e.result {
			cell, share := p.between(int(p.Out.X) + i)
			upper, lower := plane[p.Cells.Index(cell, above):], plane[p.Cells.Index(cell, above+1):]
			e.upper[i], e.lower[i] = pixel.Mix(upper[0], upper[1], share), pixel.Mix(lower[0], lower[1], share)
		}
	}
	vector.Mix(e.result, e.upper, e.lower, share)
	return e.result
}

func expandRow(p *Params, buffers [][]byte, y int, blurs []float32) {
	copy(pixel.Row[float32](buffers[1], p.Out, p.Out, y), blurs)
}

func contrastRow(p *Params, buffers [][]byte, y int, blurs []float32) {
	in, out := pixel.Rows[pixel.Lab, pixel.Lab](&p.Geometry, buffers, y)
	out, blurs = out[:len(in)], blurs[:len(in)]
	for i := vector.LocalContrast.Run(len(in), vector.Row(out), vector.Row(in), vector.Row(blurs), vector.Settings(&p.Amount)); i < len(in); i++ {
		c := in[i]
		detail, level := pixel.Bound(c.L-blurs[i]), pixel.Clamp(c.L*0.01, 0, 1)
		c.L += p.Amount * (4 * level * (1 - level)) * detail / (1 + float32(detail*detail*(1.0/(haloLimit*haloLimit))))
		out[i] = c
	}
}
