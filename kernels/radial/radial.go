// Package radial sums frames in rings round the beam.
// Users do not need it: they run detector.Profile.
//
// A table gives each pixel's bin and weight, and each bin's total count and weight. A valid pixel
// only adds to its bin's sum; the few others take their count and weight off the totals. All sums
// are integers, so that their order does not matter.
package radial

import (
	_ "embed"
	"math"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// The buffers of a launch, in order.
const (
	bufferPixels = iota // int32 frames, Params.Stride pixels apart
	bufferTable         // Binning.Table
	bufferBins          // ResultBytes, zeroed beforehand
)

// Params describes one launch, which carries a *Params.
type Params struct {
	*Binning
	Frames, Stride int
}

// ResultBytes returns the size of every frame's bins.
func (p *Params) ResultBytes() int64 { return 24 * int64(p.Frames*p.Bins) }

// A Bin holds the sum and count of the valid pixels in a ring.
type Bin struct {
	Sum, Count int64
	weight     int64
}

// Weight returns the sum of the valid pixels' corrections. Without any, it equals Count.
func (b Bin) Weight() float64 { return float64(b.weight) / unitWeight }

// Mean returns the corrected counts a pixel, Sum / Weight. It is NaN if the bin is empty.
func (b Bin) Mean() float64 {
	if b.Count == 0 {
		return math.NaN()
	}
	return float64(b.Sum) / b.Weight()
}

var (
	//go:embed radial.cu
	source string
	//go:embed radial.ptx
	ptx string
)

// Kernel makes the profile of each frame of a batch.
var Kernel = &kernels.Kernel{
	Name:    "radial",
	Go:      run,
	Program: &kernels.Program{Name: "radial", Source: source, PTX: ptx},
	Passes:  passes,
}

// arguments matches the struct in radial.cu.
type arguments struct {
	pixels, stride, bins, window, chunk, weighted int32
}

const (
	// maxChunk is the most pixels for one group, whose 32-bit counters each take 16 bits a pixel.
	maxChunk = 1 << 16

	// maxShared is what CUDA gives a group without being asked, less a little that OpenCL keeps.
	maxShared = 47 << 10
)

func passes(params any, target kernels.Target) []kernels.Pass {
	p := params.(*Params)
	a := arguments{pixels: int32(p.Width * p.Height), stride: int32(p.Stride), bins: int32(p.Bins)}
	binBytes := 12
	if p.weighted() {
		a.weighted, binBytes = 1, 20
	}
	window := min(p.Bins, min(target.MaxSharedBytes-64, maxShared)/binBytes)
	threads := min(512, target.MaxThreads)
	// Each unit gets four groups, unless that leaves them so little that adding them up dominates.
	share := min(max(kernels.GroupsFor(int(a.pixels)*p.Frames, 4*max(target.Units, 1)), maxChunk/8), maxChunk)
	chunk := kernels.GroupsFor(share, 8) * 8
	a.window, a.chunk = int32(window), int32(chunk)
	return []kernels.Pass{{
		Entry: "radial_sum", Threads: [3]int{threads}, SharedBytes: window * binBytes, Params: kernels.BytesOf(&a),
		Groups: [3]int{kernels.GroupsFor(int(a.pixels), chunk), kernels.GroupsFor(p.Bins, window), p.Frames},
	}}
}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	t, pixels := p.view(call.Buffers[bufferTable]), kernels.View[int32](call.Buffers[bufferPixels])
	bins := kernels.View[Bin](call.Buffers[bufferBins])[:p.Frames*p.Bins]
	for i := range bins {
		bins[i] = Bin{Count: t.totals[i%p.Bins].count, weight: t.totals[i%p.Bins].weight}
	}
	var merging sync.Mutex
	call.Parallel(p.Frames*p.Height, func(from, to int) {
		part := make([]Bin, p.Bins)
		for from < to {
			frame := from / p.Height
			end := min(to, (frame+1)*p.Height)
			clear(part)
			t.add(part, pixels[frame*p.Stride:][:(end-frame*p.Height)*p.Width], from%p.Height*p.Width)
			merging.Lock()
			for i, bin := range part {
				whole := &bins[frame*p.Bins+i]
				*whole = Bin{whole.Sum + bin.Sum, whole.Count + bin.Count, whole.weight + bin.weight}
			}
			merging.Unlock()
			from = end
		}
	})
	return nil
}

// add accounts for the pixels from first on.
func (t *table) add(part []Bin, pixels []int32, first int) {
	pixels = pixels[first:]
	for i, bin := range t.bins[first:][:len(pixels)] {
		if int(bin) >= len(part) {
			continue
		}
		if value := pixels[i]; value != preprocess.Bad && value != preprocess.Saturated {
			part[bin].Sum += int64(value)
			continue
		}
		weight := int64(unitWeight)
		if len(t.weights) > 0 {
			weight = int64(t.weights[first+i])
		}
		part[bin].Count--
		part[bin].weight -= weight
	}
}
