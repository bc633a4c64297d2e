// Package rebin sums frames in cells of radius and azimuth, between which a pixel may be shared.
//
// A [Matrix] lists each cell's pixels with their shares, tile by tile. The sums are of floats, so their
// order is fixed, and every device gives the same bits. A segment, which is some of one cell's pixels in one
// tile, is summed in float32 by eight lanes that take its entries in turn. The lanes are added in pairs, and a
// cell's segments one after another, in float64.
//
// The scatter of a cell's pixels is summed as pyFAI sums it, about the mean of those before them in the frame.
// So the segments are summed first, which gives each the sums before it, and then gone through one pixel at a time.
package rebin

import (
	_ "embed"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
)

// The buffers of a launch, in order.
const (
	bufferPixels   = iota // int32 or float32 frames, Params.Stride pixels apart
	bufferMatrix          // Matrix.Table
	bufferWeights         // a float32 a pixel, which is 0 if it counts nowhere; empty if all are 1
	bufferDark            // a float32 a pixel, or empty
	bufferPartials        // PartialBytes of scratch
	bufferBounds          // BoundsBytes of scratch
	bufferStarts          // StartsBytes of scratch
	bufferResult          // ResultBytes, from Params.ResultFrom on
)

// Params describes one launch, which carries a *Params.
type Params struct {
	Layout
	Frames, Stride   int
	Floats, Weighted bool

	// Darks is how many times the dark is subtracted. With 0 there is none.
	Darks int

	// Scatter gives the variance by the scatter of a cell's pixels, and not by their counts. It needs a [Grid] that is InOrder.
	Scatter bool

	// Clip, unless it is 0, leaves out the pixels that lie so many standard deviations from their cell's mean,
	// or as far as Chauvenet's criterion allows. That deviation is the scatter if the grid is InOrder.
	Clip float64

	// The result has a [Sums] for each cell of each frame, of float32 if it is Narrow. ResultFrom is a multiple of 8.
	ResultFrom int64
	Narrow     bool
}

// Sums are those of a cell. A pixel with a share c, a weight n and counts x, which are s without the dark,
// adds c s, c² max(x, 1), c n and c. By the scatter, its variance is the product of c (s − n × mean)
// for the means before and after it.
type Sums[T float32 | float64] struct{ Signal, Variance, Weight, Pixels T }

// A partial holds a segment's sums, and that of (c n)².
type partial struct {
	Sums[float32]
	squares float32
}

// bounds are the range of s / n that still counts in a cell.
type bounds struct{ low, high float32 }

// A start has the sums of a cell's segments before one.
type start struct{ signal, weight float64 }

// PartialBytes returns the size of the segments' sums.
func (p *Params) PartialBytes() int64 {
	return int64(p.Frames) * int64(p.segments) * int64(unsafe.Sizeof(partial{}))
}

// BoundsBytes returns the size of what one clipping leaves to the next.
func (p *Params) BoundsBytes() int64 {
	if p.Clip == 0 {
		return 0
	}
	return int64(p.Frames) * int64(p.cells) * int64(unsafe.Sizeof(bounds{}))
}

// StartsBytes returns the size of what the scatter is summed from.
func (p *Params) StartsBytes() int64 {
	if !p.inOrder {
		return 0
	}
	return int64(p.Frames) * int64(p.segments) * int64(unsafe.Sizeof(start{}))
}

// ResultBytes returns the size of every frame's sums.
func (p *Params) ResultBytes() int64 {
	if p.Narrow {
		return int64(p.Frames) * int64(p.cells) * int64(unsafe.Sizeof(Sums[float32]{}))
	}
	return int64(p.Frames) * int64(p.cells) * int64(unsafe.Sizeof(Sums[float64]{}))
}

// A round is one reading of the frames. Its bits are as in rebin.cu.
type round int32

const (
	bounded   round = 1 << iota // a clipping came before
	starting                    // it leaves the starts for the next
	scattered                   // it replaces the variance of the one before
	clipping                    // it narrows the bounds
	final
)

// clippings is pyFAI's default.
const clippings = 5

func (p *Params) rounds() (all []round) {
	var each round
	measure := func(byScatter bool, then round) {
		if byScatter {
			all, then = append(all, each|starting), then|scattered
		}
		all, each = append(all, each|then), bounded
	}
	for i := 0; i < clippings && p.Clip != 0; i++ {
		measure(p.inOrder, clipping)
	}
	measure(p.Scatter, final)
	return all
}

var (
	//go:embed rebin.cu
	source string
	//go:embed rebin.ptx
	ptx string
)

// Kernel sums the cells of each frame of a batch.
var Kernel = &kernels.Kernel{Name: "rebin", Go: runOnHost, Program: &kernels.Program{Name: "rebin", Source: source, PTX: ptx}, Passes: passes}

// arguments matches the struct in rebin.cu.
type arguments struct {
	clip                           float64
	resultFrom                     int64
	pitch, stride, segments, cells int32
	membersFrom, entriesFrom       int32
	floats, weighted, narrow       int32
	round                          round
	darks                          float32
	_                              int32
}

// groupThreads is as in rebin.cu.
const groupThreads = 128

func passes(params any, _ kernels.Target) (all []kernels.Pass) {
	p := params.(*Params)
	one := map[bool]int32{true: 1}
	for _, r := range p.rounds() {
		a := kernels.BytesOf(&arguments{
			clip: p.Clip, resultFrom: p.ResultFrom, pitch: int32(p.pitch()), stride: int32(p.Stride), segments: int32(p.segments), cells: int32(p.cells),
			membersFrom: int32(p.membersFrom()), entriesFrom: int32(p.entriesFrom()),
			floats: one[p.Floats], weighted: one[p.Weighted], narrow: one[p.Narrow], round: r, darks: float32(p.Darks),
		})
		pass := func(entry string, threads int, buffers ...int) kernels.Pass {
			groups := [3]int{kernels.GroupsFor(threads, groupThreads), p.Frames}
			return kernels.Pass{Entry: entry, Groups: groups, Threads: [3]int{groupThreads}, Buffers: buffers, Params: a}
		}
		segments := pass("rebin_segments", p.segments*lanes, bufferPixels, bufferMatrix, bufferWeights, bufferDark, bufferPartials, bufferBounds)
		if r&scattered != 0 {
			segments = pass("rebin_scatter", p.segments, append(segments.Buffers, bufferStarts)...)
		}
		all = append(all, segments, pass("rebin_cells", p.cells, bufferMatrix, bufferPartials, bufferBounds, bufferStarts, bufferResult))
	}
	return all
}
