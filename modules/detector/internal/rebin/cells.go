package rebin

import (
	"math"

	"github.com/pixelbaton/baton/kernels"
)

// sumCells adds up the segments of some cells, which count through all frames.
func (h *host) sumCells(r round, from, to int) {
	for i := from; i < to; i++ {
		frame, cell := i/h.cells, i%h.cells
		var sums Sums[float64]
		var squares float64
		for _, member := range h.matrix.members[h.matrix.cells[cell]:h.matrix.cells[cell+1]] {
			at := frame*h.segments + int(member)
			if r&starting != 0 {
				h.starts[at] = start{sums.Signal, sums.Weight}
			}
			p := &h.partials[at]
			sums.Signal, sums.Variance = sums.Signal+float64(p.Signal), sums.Variance+float64(p.Variance)
			sums.Weight, sums.Pixels, squares = sums.Weight+float64(p.Weight), sums.Pixels+float64(p.Pixels), squares+float64(p.squares)
		}
		switch {
		case r&starting != 0:
		case r&clipping != 0:
			h.bounds[i].narrow(r, sums, squares, h.Clip)
		case h.Narrow:
			kernels.View[Sums[float32]](h.result)[i] = Sums[float32]{float32(sums.Signal), float32(sums.Variance), float32(sums.Weight), float32(sums.Pixels)}
		default:
			kernels.View[Sums[float64]](h.result)[i] = sums
		}
	}
}

// narrow never widens, so a pixel that is left out stays out.
func (b *bounds) narrow(r round, sums Sums[float64], squares, clip float64) {
	if r&bounded == 0 {
		*b = unbounded
	}
	if !(squares > 0) {
		return
	}
	const rootOfTwoPi = 2.5066282746310002
	mean := sums.Signal / sums.Weight
	// Without this slack, rounding could leave out pixels that all equal the mean.
	slack := float64(1e-6 * math.Abs(mean))
	chauvenet := 2 * logOf(max(sums.Pixels, 3)/rootOfTwoPi)
	reach := math.Sqrt(max(chauvenet, clip*clip)*sums.Variance/squares) + slack
	if low := float32(mean - reach); low > b.low {
		b.low = low
	}
	if high := float32(mean + reach); high < b.high {
		b.high = high
	}
}

// logOf returns the logarithm of a number from 1 up, to ten digits. Each device's own would round otherwise.
func logOf(x float64) float64 {
	var whole, series float64
	for ; x > 1.5; x *= 0.5 {
		whole += math.Ln2
	}
	z := (x - 1) / (x + 1)
	for k := 13.0; k > 0; k -= 2 {
		series = float64(series*(z*z)) + 2/k
	}
	return whole + float64(series*z)
}
