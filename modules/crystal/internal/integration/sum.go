package integration

import (
	_ "embed"
	"math"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/modules"
)

// The buffers of a launch, in order.
const (
	bufferBoxes  = iota // a list of Box
	bufferPixels        // int32 frames, SumParams.Stride pixels apart
	bufferClaims        // ClaimsBytes, zeroed beforehand
	bufferSums          // SumsBytes, zeroed beforehand: a list of Sums, whose Ends may pass its Capacity
)

// As in sum.cu.
const (
	leastBackground = 10 // pixels
	clipRounds      = 12
	groupThreads    = 32
)

// SumParams describes one launch, which carries a *SumParams.
type SumParams struct {
	Width, Height, Frames, Stride int

	// Capacity is the most boxes that are summed.
	Capacity int
	Gain     float64
}

// claims mark which of 32 pixels of a row lie near a peak, in one, and in more than one.
type claims struct{ near, peak, shared uint32 }

func (p *SumParams) claimsPerRow() int { return kernels.GroupsFor(p.Width, 32) }
func (p *SumParams) header() int64     { return modules.Image{Frames: p.Frames}.ListHeader() }
func (p *SumParams) gain() int64       { return int64(math.Ceil(p.Gain * subpixels)) }

// ClaimsBytes returns the size of the scratch.
func (p *SumParams) ClaimsBytes() int64 {
	return int64(unsafe.Sizeof(claims{})) * int64(p.Frames*p.Height*p.claimsPerRow())
}

// SumsBytes returns the size of the result.
func (p *SumParams) SumsBytes() int64 {
	return p.header() + int64(unsafe.Sizeof(Sums{}))*int64(p.Capacity)
}

var (
	//go:embed sum.cu
	source string
	//go:embed sum.ptx
	ptx string
)

// Sum measures the boxes of each frame of a batch.
var Sum = &kernels.Kernel{
	Name:    "integrate",
	Go:      sum,
	Program: &kernels.Program{Name: "integrate", Source: source, PTX: ptx},
	Passes:  passes,
}

func passes(params any, _ kernels.Target) []kernels.Pass {
	p := params.(*SumParams)
	arguments := []int32{
		int32(p.Width), int32(p.Height), int32(p.Stride), int32(p.claimsPerRow()), int32(p.header() / 4), int32(p.Capacity), int32(p.gain()),
	}
	claim := kernels.Pass{
		Entry: "integrate_claim", Threads: [3]int{groupThreads}, Params: kernels.AsBytes(arguments),
		Groups: [3]int{kernels.GroupsFor(p.Capacity, p.Frames*groupThreads), p.Frames},
	}
	measure := claim
	measure.Entry = "integrate_measure"
	return []kernels.Pass{claim, measure}
}

func sum(call kernels.Call) error {
	p := call.Params.(*SumParams)
	boxes, sums := modules.ViewList[Box](call.Buffers[bufferBoxes], p.Frames), modules.ViewList[Sums](call.Buffers[bufferSums], p.Frames)
	pixels, claimed := kernels.View[int32](call.Buffers[bufferPixels]), kernels.View[claims](call.Buffers[bufferClaims])
	copy(sums.Ends, boxes.Ends)
	room := uint32(min(p.Capacity, len(boxes.Records)))
	call.Parallel(p.Frames, func(from, to int) {
		var around []int32
		for number := from; number < to; number++ {
			f := frame{pixels[number*p.Stride:], claimed[number*p.Height*p.claimsPerRow():], p.Width, p.claimsPerRow()}
			first, end := uint32(0), min(boxes.Ends[number], room)
			if number > 0 {
				first = boxes.Ends[number-1]
			}
			for i := first; i < end; i++ {
				if box := &boxes.Records[i]; box.fits(int32(p.Width), int32(p.Height)) {
					f.claim(box)
				}
			}
			for i := first; i < end; i++ {
				box, found := &boxes.Records[i], Sums{Label: boxes.Records[i].Label}
				if !box.fits(int32(p.Width), int32(p.Height)) || !f.sumPeak(box, &found) {
					continue
				}
				if around = f.appendBackground(around[:0], box); sumBackground(around, p.gain(), &found) {
					sums.Records[i] = found
				}
			}
		}
	})
	return nil
}

type frame struct {
	pixels              []int32
	claims              []claims
	width, claimsPerRow int
}

// bitsOf returns those of a word that stand for the columns from one up to another.
func bitsOf(word, from, to int32) uint32 {
	below := func(column int32) uint32 { return uint32(uint64(1)<<min(max(column-32*word, 0), 32) - 1) }
	return below(to) &^ below(from)
}

func (f *frame) claim(b *Box) {
	top, bottom := within(b.Y, b.Inner)
	for y := max(top, b.Top); y < min(bottom, b.Bottom); y++ {
		from, to := b.row(y, b.Inner)
		from, to = max(from, b.Left), min(to, b.Right)
		peakFrom, peakTo := b.row(y, b.Peak)
		for word := from >> 5; 32*word < to; word++ {
			c, near := &f.claims[int(y)*f.claimsPerRow+int(word)], bitsOf(word, from, to)
			peak := near & bitsOf(word, peakFrom, peakTo)
			c.near, c.peak, c.shared = c.near|near, c.peak|peak, c.shared|c.peak&peak
		}
	}
}

// sumPeak reports whether every pixel of the peak is on the panel, valid, and in no other peak.
func (f *frame) sumPeak(b *Box, sums *Sums) bool {
	sums.Greatest = preprocess.Bad
	for y, bottom := within(b.Y, b.Peak); y < bottom; y++ {
		from, to := b.row(y, b.Peak)
		if from >= to {
			continue
		}
		if y < b.Top || y >= b.Bottom || from < b.Left || to > b.Right {
			return false
		}
		pixels, claimed := f.pixels[int(y)*f.width:], f.claims[int(y)*f.claimsPerRow:]
		for x := from; x < to; x++ {
			value := pixels[x]
			if value == preprocess.Bad || value == preprocess.Saturated || claimed[x>>5].shared>>(x&31)&1 != 0 {
				return false
			}
			sums.Peak, sums.Greatest = sums.Peak+int64(value), max(sums.Greatest, value)
		}
		sums.PeakPixels += to - from
	}
	return sums.PeakPixels > 0
}

func (f *frame) appendBackground(values []int32, b *Box) []int32 {
	top, bottom := within(b.Y, b.Outer)
	for y := max(top, b.Top); y < min(bottom, b.Bottom); y++ {
		from, to := b.row(y, b.Outer)
		pixels, claimed := f.pixels[int(y)*f.width:], f.claims[int(y)*f.claimsPerRow:]
		for x, end := max(from, b.Left), min(to, b.Right); x < end; x++ {
			if value := pixels[x]; claimed[x>>5].near>>(x&31)&1 == 0 && value != preprocess.Bad && value != preprocess.Saturated {
				values = append(values, value)
			}
		}
	}
	return values
}

// sumBackground drops the values that lie far above the mean of the rest, until there are no more.
// It reports whether enough are left.
func sumBackground(values []int32, gain int64, sums *Sums) bool {
	for round := 1; len(values) >= leastBackground; round++ {
		var total, shortfall int64
		greatest := values[0]
		for _, value := range values {
			total, greatest = total+int64(value), max(greatest, value)
		}
		count := int64(len(values))
		mean := total * subpixels / count
		for _, value := range values {
			shortfall += max(mean-int64(value)*subpixels, 0)
		}
		limit := outlierLimit(mean, shortfall/count, gain)
		if int64(greatest) <= limit || round == clipRounds {
			sums.Background, sums.Shortfall, sums.BackgroundPixels = total, shortfall, int32(count)
			return true
		}
		kept := values[:0]
		for _, value := range values {
			if int64(value) <= limit {
				kept = append(kept, value)
			}
		}
		values = kept
	}
	return false
}

// outlierLimit takes sixteenths, and returns the count that is about four standard deviations above the
// mean, both by counting statistics and by the noise that is seen. Half a photon allows for Poisson's long tail.
func outlierLimit(mean, shortfall, gain int64) int64 {
	counting := int64(math.Sqrt(float64(gain * (max(mean, 0) + gain/2))))
	return (mean + max(counting*17/4, shortfall*10)) >> subpixelBits
}
