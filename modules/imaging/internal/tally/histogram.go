package tally

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
)

// Bins divide a range evenly. The last takes High too.
type Bins struct {
	// If these are equal, each frame has its own: see [Bins.Spanning].
	Low, High float64
	Count     int32

	Style Style
}

// A Style says what bins are for.
type Style int32

// The styles, as in tally.cu. For Otsu's level, all channels are counted together.
const (
	ByChannel Style = iota
	OtsuOfFloats
	OtsuOfIntegers
)

// OtsuBins returns a bin for each integer of up to 16 bits, or 256 from the least float to the greatest.
func OtsuBins(sample raster.Sample) Bins {
	switch least, greatest := sample.Range(); {
	case sample == raster.Float32:
		return Bins{Count: 256, Style: OtsuOfFloats}
	case sample.Bytes() < 4:
		return Bins{least, greatest + 1, int32(greatest + 1 - least), OtsuOfIntegers}
	}
	return Bins{Count: 1 << 16, Style: OtsuOfIntegers}
}

// Open reports whether the range is yet to be found.
func (b Bins) Open() bool { return b.Low == b.High }

// Spanning returns the bins of a picture whose finite samples go from a least to a greatest, if it has any.
func (b Bins) Spanning(least, greatest float64) Bins {
	if !(least <= greatest) {
		least, greatest = 0, 0
	}
	switch b.Low, b.High = least, greatest; {
	case b.Style == OtsuOfIntegers:
		b.High = max(greatest+1, least+float64(b.Count))
	case least == greatest:
		margin := max(0.5, math.Abs(least)*0x1p-24)
		b.Low, b.High = least-margin, least+margin
	}
	return b
}

// Otsu returns the key of the level that parts some counts with the greatest variance between the two sides.
func (b Bins) Otsu(counts []uint64, sample raster.Sample) int32 {
	var all, moment, below, belowMoment uint64
	for i, count := range counts {
		all, moment = all+count, moment+count*uint64(i)
	}
	chosen, best := 0, -1.0
	for i, count := range counts {
		if below, belowMoment = below+count, belowMoment+count*uint64(i); count == 0 {
			continue
		}
		variance := 0.0
		if below < all {
			apart := float64(belowMoment)/float64(below) - float64(moment-belowMoment)/float64(all-below)
			variance = float64(below) * float64(all-below) * (apart * apart)
		}
		if variance > best {
			chosen, best = i, variance
		}
	}
	if b.Style == OtsuOfIntegers {
		return sample.KeyBelow(math.Ceil(b.Low+float64(chosen+1)*(b.High-b.Low)/float64(b.Count)) - 1)
	}
	return sample.KeyBelow(b.Low + (float64(chosen)+0.5)*(b.High-b.Low)/float64(b.Count))
}

// A header comes before each frame's counts. It starts as zeros, so its keys are made to only grow from there.
type header struct {
	level                int32
	underLeast, greatest uint32
	_                    int32
}

const headerWords = 2

func (h *header) bins(b Bins, sample raster.Sample) Bins {
	if !b.Open() {
		return b
	}
	return b.Spanning(sample.Value(int32(^h.underLeast)^math.MinInt32), sample.Value(int32(h.greatest)^math.MinInt32))
}

// Counts are those of one frame, for one channel after another. They are only lent.
type Counts struct {
	Bins
	Of []uint64

	// Level is the key of Otsu's, if the style is one of those.
	Level int32
}

// histogram mirrors the Histogram of tally.cu.
type histogram struct {
	scope
	bins  Bins
	words int64 // of each frame's result
}

func (h *histogram) frame(result []byte, frame int) (*header, []uint64) {
	words := kernels.View[uint64](result)[frame*int(h.words):][:h.words]
	return &kernels.View[header](kernels.AsBytes(words))[0], words[headerWords:]
}

// Plan launches the count of a step's area. It returns the result, in which each frame has so many bytes,
// that begin with its level.
func (b Bins) Plan(step *modules.Step, value func(Counts) any) (result modules.Buffer, frameBytes int64) {
	h := &histogram{scope: scopeOf(step), bins: b, words: headerWords + int64(b.Count)}
	if b.Style == ByChannel {
		h.words += int64(b.Count * (h.in.Channels - 1))
	}
	result = step.Result(8*h.words*h.frames, func(data []byte) (reading modules.Reading) {
		for frame := range int(h.frames) {
			head, counts := h.frame(data, frame)
			reading.Values = append(reading.Values, value(Counts{head.bins(b, h.in.Sample), counts, head.level}))
		}
		return reading
	})
	step.Launch(histogramKernel, h, step.Inputs[0], result)
	return result, 8 * h.words
}

var histogramKernel = &kernels.Kernel{Name: "histogram", Program: program, Go: countBins, Passes: func(params any, target kernels.Target) (passes []kernels.Pass) {
	h := params.(*histogram)
	add := func(entry string, groups int) {
		passes = append(passes, kernels.Pass{Entry: entry, Params: kernels.BytesOf(h), Threads: [3]int{threads}, Groups: [3]int{groups, 1, int(h.frames)}})
	}
	groups := min(int(h.area.Height), 8*max(target.Units, 1))
	if h.bins.Open() {
		add("tally_range", groups)
	}
	if add("tally_bins", groups); h.bins.Style != ByChannel {
		add("tally_otsu", 1)
	}
	return passes
}}

// countBins gives each frame one thread, since each further one would need counts of its own.
func countBins(call kernels.Call) error {
	h := call.Params.(*histogram)
	raster.Blocks(call, h.area.Rectangle(), int(h.frames), image.Pt(int(h.area.Width), int(h.area.Height)), func(b *raster.Block) {
		head, counts := h.frame(call.Buffers[1], b.Frame)
		if h.bins.Open() {
			h.rows(b, call.Buffers[0], func(_ int, keys []int32, values []float64) {
				for i, key := range keys {
					if unsigned := uint32(key ^ math.MinInt32); finite(values[i]) {
						head.underLeast, head.greatest = max(head.underLeast, ^unsigned), max(head.greatest, unsigned)
					}
				}
			})
		}
		bins := head.bins(h.bins, h.in.Sample)
		last, count, span := int(bins.Count)-1, float64(bins.Count), bins.High-bins.Low
		h.rows(b, call.Buffers[0], func(_ int, _ []int32, values []float64) {
			first := 0
			for _, value := range values {
				if value >= bins.Low && value <= bins.High {
					counts[first+min(int((value-bins.Low)*count/span), last)]++
				}
				if first += last + 1; first == len(counts) {
					first = 0
				}
			}
		})
		if bins.Style != ByChannel {
			head.level = bins.Otsu(counts, h.in.Sample)
		}
	})
	return nil
}
