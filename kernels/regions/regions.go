// Package regions measures parts of frames. A table lists each region's columns row by row, so that
// only its own pixels are read. All sums are integers, so that their order does not matter.
// Users do not need it: they run detector.Regions.
package regions

import (
	_ "embed"
	"math"
	"sync"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// The buffers of a launch, in order.
const (
	bufferPixels  = iota // int32 frames, Params.Stride pixels apart
	bufferTable          // Layout.Table
	bufferRecords        // ResultBytes, zeroed beforehand
)

// Params describes one launch, which carries a *Params.
type Params struct {
	*Layout
	Frames, Stride int
}

// ResultBytes returns the size of a record for each region of each frame.
func (p *Params) ResultBytes() int64 {
	return int64(unsafe.Sizeof(Record{})) * int64(p.Frames*len(p.Shapes))
}

// A Record describes one region of a frame. Sum and Count cover its valid pixels.
type Record struct {
	Sum, Count, Saturated int64

	// The moments are kept for the lower and upper 16 bits of the pixels apart, or they could overflow.
	lowX, highX, lowY, highY int64

	greatest uint32 // by preprocess.Ordered
	_        uint32
}

// Greatest returns the greatest pixel, saturated ones included, or [preprocess.Bad] if there is none.
func (r *Record) Greatest() int32 { return int32(r.greatest ^ 1<<31) }

// Centre returns the mean position of the counts, or NaN if they add up to 0.
func (r *Record) Centre() (x, y float64) {
	if r.Sum == 0 {
		return math.NaN(), math.NaN()
	}
	mean := func(low, high int64) float64 { return (float64(low)+65536*float64(high))/float64(r.Sum) + 0.5 }
	return mean(r.lowX, r.highX), mean(r.lowY, r.highY)
}

func (r *Record) merge(other Record) {
	r.Sum, r.Count, r.Saturated = r.Sum+other.Sum, r.Count+other.Count, r.Saturated+other.Saturated
	r.lowX, r.highX, r.lowY, r.highY = r.lowX+other.lowX, r.highX+other.highX, r.lowY+other.lowY, r.highY+other.highY
	r.greatest = max(r.greatest, other.greatest)
}

var (
	//go:embed regions.cu
	source string
	//go:embed regions.ptx
	ptx string
)

// Kernel measures each region in each frame of a batch.
var Kernel = &kernels.Kernel{
	Name:    "regions",
	Go:      run,
	Program: &kernels.Program{Name: "regions", Source: source, PTX: ptx},
	Passes:  passes,
}

// The shape of a group, as in regions.cu.
const (
	groupRows    = 8
	groupThreads = 256
)

func passes(params any, _ kernels.Target) []kernels.Pass {
	p := params.(*Params)
	arguments := []int32{int32(p.Width), int32(p.Height), int32(p.Stride), int32(len(p.Shapes)), int32(p.SpansPerRow())}
	return []kernels.Pass{{
		Entry: "regions_sum", Threads: [3]int{groupThreads}, Params: kernels.AsBytes(arguments),
		Groups: [3]int{kernels.GroupsFor(p.Height, groupRows), len(p.Shapes), p.Frames},
	}}
}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	pixels, records := kernels.View[int32](call.Buffers[bufferPixels]), kernels.View[Record](call.Buffers[bufferRecords])
	spans, perRow := kernels.View[span](call.Buffers[bufferTable]), p.SpansPerRow()
	var merging sync.Mutex
	call.Parallel(p.Frames*p.Height, func(from, to int) {
		for from < to {
			frame := from / p.Height
			end := min(to, (frame+1)*p.Height)
			for region := range p.Shapes {
				var part Record
				for y := from - frame*p.Height; y < end-frame*p.Height; y++ {
					for _, columns := range spans[(region*p.Height+y)*perRow:][:perRow] {
						part.merge(measure(pixels[frame*p.Stride+y*p.Width:][columns.from:columns.to], int64(columns.from), int64(y)))
					}
				}
				merging.Lock()
				records[frame*len(p.Shapes)+region].merge(part)
				merging.Unlock()
			}
			from = end
		}
	})
	return nil
}

// measure returns the record of pixels that start at a position.
func measure(pixels []int32, x, y int64) Record {
	var low, high, lowX, highX, count, saturated int64
	greatest := int32(preprocess.Bad)
	for i, value := range pixels {
		greatest = max(greatest, value)
		switch value {
		case preprocess.Bad:
		case preprocess.Saturated:
			saturated++
		default:
			l, h := int64(value&0xffff), int64(value>>16)
			low, high, count = low+l, high+h, count+1
			lowX, highX = lowX+l*(x+int64(i)), highX+h*(x+int64(i))
		}
	}
	return Record{
		Sum: low + high<<16, Count: count, Saturated: saturated, greatest: preprocess.Ordered(greatest),
		lowX: lowX, highX: highX, lowY: low * y, highY: high * y,
	}
}
