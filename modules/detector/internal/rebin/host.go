package rebin

import (
	"math"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

//go:generate go run -C ../../../../kernels/internal/avogen ./rebin -pkg rebin -out ../../../modules/detector/internal/rebin/generated_amd64.s -stubs ../../../modules/detector/internal/rebin/generated_amd64.go

// A record is what a pixel would add to a cell if it lay there whole. It is zero unless the pixel counts.
// Its four numbers come with one load, which costs less than to gather each.
type record = Sums[float32]

type tileRecords [tileWidth * tileHeight]record

var (
	spareRecords = sync.Pool{New: func() any { return new(tileRecords) }}

	unbounded = bounds{low: float32(math.Inf(-1)), high: float32(math.Inf(1))}

	// These stand for a row of the dark and of the weights.
	noDark, noWeights = make([]float32, tileWidth), slices.Repeat([]float32{1}, tileWidth)
)

// A host runs a launch on the CPU.
type host struct {
	*Params
	matrix        parts
	pixels        []int32
	weights, dark []float32
	partials      []partial
	bounds        []bounds
	starts        []start
	result        []byte
}

func runOnHost(call kernels.Call) error {
	p, b := call.Params.(*Params), call.Buffers
	h := &host{
		Params: p, matrix: p.view(b[bufferMatrix]), pixels: kernels.View[int32](b[bufferPixels]),
		weights: kernels.View[float32](b[bufferWeights]), dark: kernels.View[float32](b[bufferDark]),
		partials: kernels.View[partial](b[bufferPartials]), bounds: kernels.View[bounds](b[bufferBounds]),
		starts: kernels.View[start](b[bufferStarts]), result: b[bufferResult][p.ResultFrom:],
	}
	for _, r := range p.rounds() {
		call.Parallel(p.tiles()*p.Frames, func(from, to int) {
			records := spareRecords.Get().(*tileRecords)
			defer spareRecords.Put(records)
			for i := from; i < to; i++ {
				h.sumTile(r, records, i/p.Frames, i%p.Frames)
			}
		})
		call.Parallel(p.cells*p.Frames, func(from, to int) { h.sumCells(r, from, to) })
	}
	return nil
}

func (h *host) sumTile(r round, records *tileRecords, tile, frame int) {
	first, end := h.matrix.tiles[tile], h.matrix.tiles[tile+1]
	if first == end {
		return
	}
	for row := range h.rows(tile) {
		dark, weights := noDark, noWeights
		if h.Darks != 0 {
			dark = h.dark[row.from:]
		}
		if h.Weighted {
			weights = h.weights[row.from:]
		}
		to, pixels := records[row.place:][:row.to-row.from], h.pixels[frame*h.Stride+row.from:]
		done := recordVectors(to, pixels, dark, weights, float32(h.Darks), h.Floats)
		recordPixels(to[done:], pixels[done:], dark[done:], weights[done:], float32(h.Darks), h.Floats)
	}
	limits := &unbounded
	for i := first; i < end; i++ {
		s := &h.matrix.segments[i]
		if r&bounded != 0 {
			limits = &h.bounds[frame*h.cells+int(s.cell)]
		}
		entries, at := h.matrix.entries[s.from:h.matrix.segments[i+1].from], frame*h.segments+int(i)
		if sum := &h.partials[at]; r&scattered != 0 {
			sum.Variance = scatterOf(entries, records, *limits, h.starts[at])
		} else if !sumVectors(sum, entries, records, limits, h.Clip != 0) {
			sumEntries(sum, entries, records, *limits)
		}
	}
}

func recordPixels(row []record, pixels []int32, dark, weights []float32, darks float32, floats bool) {
	for i := range row {
		bits := pixels[i]
		x, valid := float32(bits), bits != preprocess.Bad && bits != preprocess.Saturated
		if floats {
			x, valid = math.Float32frombits(uint32(bits)), true
		}
		row[i] = record{}
		if s := x - float32(darks*dark[i]); valid && s-s == 0 && weights[i] > 0 { //nolint:staticcheck // s is finite
			row[i] = record{Signal: s, Variance: max(x, 1), Weight: weights[i], Pixels: 1}
		}
	}
}

func (b bounds) hold(p *record) bool {
	return p.Signal >= b.low*p.Weight && p.Signal <= b.high*p.Weight
}

// sumEntries converts each product, so that no compiler fuses it with the sum.
func sumEntries(sum *partial, entries []entry, records *tileRecords, limits bounds) {
	var signal, variance, weight, pixels, squares [lanes]float32
	for i, e := range entries {
		if lane, p, c := i%lanes, &records[e.twicePlace/2], e.share(); limits.hold(p) {
			w := float32(c * p.Weight)
			signal[lane] += float32(c * p.Signal)
			variance[lane] += float32(c * c * p.Variance)
			weight[lane] += w
			pixels[lane] += float32(c * p.Pixels)
			squares[lane] += float32(w * w)
		}
	}
	*sum = partial{record{inPairs(&signal), inPairs(&variance), inPairs(&weight), inPairs(&pixels)}, inPairs(&squares)}
}

// scatterOf has both means of a pixel's variance over one denominator.
func scatterOf(entries []entry, records *tileRecords, limits bounds, sums start) float32 {
	var variance float64
	for _, e := range entries {
		if p, c := &records[e.twicePlace/2], e.share(); limits.hold(p) {
			s, w := float64(c*p.Signal), float64(c*p.Weight)
			if apart := float64(w*sums.signal) - float64(s*sums.weight); sums.weight > 0 {
				variance += apart * apart / (sums.weight * (sums.weight + w))
			}
			sums = start{sums.signal + s, sums.weight + w}
		}
	}
	return float32(variance)
}

func inPairs(l *[lanes]float32) float32 {
	return ((l[0] + l[1]) + (l[2] + l[3])) + ((l[4] + l[5]) + (l[6] + l[7]))
}
