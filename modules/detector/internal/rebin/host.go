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
	result        []byte
}

func runOnHost(call kernels.Call) error {
	p, b := call.Params.(*Params), call.Buffers
	h := &host{
		Params: p, matrix: p.view(b[bufferMatrix]), pixels: kernels.View[int32](b[bufferPixels]),
		weights: kernels.View[float32](b[bufferWeights]), dark: kernels.View[float32](b[bufferDark]),
		partials: kernels.View[partial](b[bufferPartials]), bounds: kernels.View[bounds](b[bufferBounds]), result: b[bufferResult][p.ResultFrom:],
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
	area := h.tile(tile)
	for y := range area.Dy() {
		at, dark, weights := (area.Min.Y+y)*h.width+area.Min.X, noDark, noWeights
		if h.Darks != 0 {
			dark = h.dark[at:]
		}
		if h.Weighted {
			weights = h.weights[at:]
		}
		row, pixels := records[y*tileWidth:][:area.Dx()], h.pixels[frame*h.Stride+at:]
		done := recordVectors(row, pixels, dark, weights, float32(h.Darks), h.Floats)
		recordPixels(row[done:], pixels[done:], dark[done:], weights[done:], float32(h.Darks), h.Floats)
	}
	limits := &unbounded
	for i := first; i < end; i++ {
		s := &h.matrix.segments[i]
		if r&bounded != 0 {
			limits = &h.bounds[frame*h.cells+int(s.cell)]
		}
		entries, sum := h.matrix.entries[s.from:h.matrix.segments[i+1].from], &h.partials[frame*h.segments+int(s.slot)]
		if !sumVectors(sum, entries, records, r, limits) {
			sumEntries(sum, entries, records, r, limits)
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

// sumEntries converts each product, so that no compiler fuses it with the sum.
func sumEntries(sum *partial, entries []entry, records *tileRecords, r round, limits *bounds) {
	var signal, variance, weight, pixels, squares [lanes]float32
	for i, e := range entries {
		lane, p, c := i%lanes, &records[e.twicePlace/2], e.share()
		if r&bounded != 0 && !(p.Signal >= limits.low*p.Weight && p.Signal <= limits.high*p.Weight) {
			c = 0
		}
		if r&scattered != 0 {
			d := c * (p.Signal - float32(limits.mean*p.Weight))
			variance[lane] += float32(d * d)
		} else {
			variance[lane] += float32(c * c * p.Variance)
		}
		w := float32(c * p.Weight)
		signal[lane] += float32(c * p.Signal)
		weight[lane] += w
		pixels[lane] += float32(c * p.Pixels)
		squares[lane] += float32(w * w)
	}
	*sum = partial{record{inPairs(&signal), inPairs(&variance), inPairs(&weight), inPairs(&pixels)}, inPairs(&squares)}
}

func inPairs(l *[lanes]float32) float32 {
	return ((l[0] + l[1]) + (l[2] + l[3])) + ((l[4] + l[5]) + (l[6] + l[7]))
}
