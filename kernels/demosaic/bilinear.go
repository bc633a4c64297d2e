package demosaic

import (
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/pixel"
)

// Bilinear averages the neighbours of each colour, in any pattern, as dcraw does. Neighbours that
// share a side count double. dcraw rounds the reciprocal of their total weight down to 256ths,
// which changes nothing for Bayer and darkens X-Trans by up to 1.6%; so does Bilinear. Pixels on
// the picture's edge take the plain mean of the neighbours that exist.
var Bilinear = grid.RowKernel(program, "bilinear", bilinearRow)

func bilinearRow(p *Params, buffers [][]byte, y int) {
	mosaic, out := kernels.View[float32](buffers[0]), pixel.Row[[3]float32](buffers[1], p.Out, p.Out, y)
	left, right := int(p.Out.X), int(p.Out.X+p.Out.Width)
	from, to := max(left, 1), min(right, int(p.Width)-1)
	if y == 0 || y == int(p.Height)-1 || from >= to {
		from, to = right, right
	}
	for x := left; x < from; x++ {
		out[x-left] = p.edgeMeans(mosaic, x, y)
	}
	for x := from; x < min(from+pixel.Period, to); x++ {
		for colour := range 3 {
			p.recipeFor(x, y, colour).apply(out[x-left:to-left], colour, mosaic, p.In.Index(x, y))
		}
	}
	for x := to; x < right; x++ {
		out[x-left] = p.edgeMeans(mosaic, x, y)
	}
}

// A recipe makes one colour at one place in the pattern.
type recipe struct {
	count int
	taps  [8]struct {
		offset int
		weight float32
	}
	scale float32
}

func (p *Params) recipeFor(x, y, colour int) recipe {
	var r recipe
	if p.Filter.At(x, y) == colour {
		r.count, r.taps[0].weight, r.scale = 1, 1, 1
		return r
	}
	total := 0
	for i := range 9 {
		if dx, dy := i%3-1, i/3-1; p.Filter.At(x+dx, y+dy) == colour {
			weight := 1 + i%2
			r.taps[r.count].offset, r.taps[r.count].weight = dy*int(p.In.Width)+dx, float32(weight)
			r.count++
			total += weight
		}
	}
	r.scale = float32(256/max(total, 1)) / 256
	return r
}

// apply fills one colour of the first pixel and of each that is a whole number of periods on.
func (r recipe) apply(out [][3]float32, colour int, mosaic []float32, first int) {
	taps := r.taps[:r.count]
	for i := 0; i < len(out); i += pixel.Period {
		var sum float32
		for _, tap := range taps {
			sum += mosaic[first+i+tap.offset] * tap.weight
		}
		out[i][colour] = sum * r.scale
	}
}

func (p *Params) edgeMeans(mosaic []float32, x, y int) [3]float32 {
	var means, counts [3]float32
	for row := max(y-1, 0); row <= min(y+1, int(p.Height)-1); row++ {
		for column := max(x-1, 0); column <= min(x+1, int(p.Width)-1); column++ {
			colour := p.Filter.At(column, row)
			means[colour] += mosaic[p.In.Index(column, row)]
			counts[colour]++
		}
	}
	for colour, count := range counts {
		means[colour] /= max(count, 1)
	}
	means[p.Filter.At(x, y)] = mosaic[p.In.Index(x, y)]
	return means
}
