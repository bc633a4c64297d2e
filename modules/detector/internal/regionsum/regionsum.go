// Package regionsum measures regions whose pixels are not whole counts: those of float frames, and those
// with a dark or a flat. It takes the table of package regions.
//
// The sums are of float64, in one order on every device. Lane i of a row adds up pixels i, i + lanes and so on
// of each span. The lanes of a row are then added in order, the rows of a band, and last the bands.
package regionsum

import (
	_ "embed"
	"math"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

var (
	//go:embed regionsum.cu
	source string
	//go:embed regionsum.ptx
	ptx string
)

// These are as in regionsum.cu.
const (
	lanes    = 32
	bandRows = 4
)

// The buffers of a launch, in order.
const (
	bufferPixels  = iota // preprocessed frames
	bufferTable          // regions.Layout.Table
	bufferDark           // a float32 for each pixel, or empty
	bufferFlat           // likewise
	bufferBands          // ScratchBytes
	bufferRecords        // ResultBytes
)

// Params describes a launch, which carries a *Params. It mirrors that of regionsum.cu.
type Params struct {
	// Darks is how many times the dark is subtracted.
	Darks float64

	// Frames lie Stride pixels apart. The table has so many Spans for each row of each region.
	Width, Height, Stride, Frames, Regions, Spans uint32

	// Float is 1 for frames of float32, and 0 for int32.
	Float uint32
	_     uint32
}

// A Record describes one region of a frame. All but Saturated cover its valid pixels, and Max is −Inf if it has none.
type Record struct {
	Sum, momentX, momentY, Max float64
	Count, Saturated           uint32
}

const recordBytes = int64(unsafe.Sizeof(Record{}))

var empty = Record{Max: math.Inf(-1)}

func (r *Record) add(other *Record) {
	r.Sum, r.momentX, r.momentY = r.Sum+other.Sum, r.momentX+other.momentX, r.momentY+other.momentY
	r.Count, r.Saturated = r.Count+other.Count, r.Saturated+other.Saturated
	if other.Max > r.Max {
		r.Max = other.Max
	}
}

// Centre returns the mean position of the values, or NaN if they add up to 0.
func (r *Record) Centre() (x, y float64) {
	if r.Sum == 0 {
		return math.NaN(), math.NaN()
	}
	return r.momentX/r.Sum + 0.5, r.momentY/r.Sum + 0.5
}

func (p *Params) bands() int { return kernels.GroupsFor(int(p.Height), bandRows) }

// ResultBytes returns the size of a record for each region of each frame.
func (p *Params) ResultBytes() int64 { return recordBytes * int64(p.Frames) * int64(p.Regions) }

// ScratchBytes returns the size of a record for each band of those.
func (p *Params) ScratchBytes() int64 { return p.ResultBytes() * int64(p.bands()) }

// Kernel measures each region in each frame of a batch.
var Kernel = &kernels.Kernel{
	Name: "regionsum", Program: &kernels.Program{Name: "regionsum", Source: source, PTX: ptx}, Go: run,
	Passes: func(params any, _ kernels.Target) []kernels.Pass {
		p := params.(*Params)
		return []kernels.Pass{
			{Entry: "sum_bands", Groups: [3]int{p.bands(), int(p.Regions), int(p.Frames)}, Threads: [3]int{lanes * bandRows}, Params: kernels.BytesOf(p)},
			{
				Entry: "join_bands", Groups: [3]int{kernels.GroupsFor(int(p.Regions*p.Frames), lanes)}, Threads: [3]int{lanes},
				Buffers: []int{bufferBands, bufferRecords}, Params: kernels.BytesOf(p),
			},
		}
	},
}

// A span mirrors that of package regions.
type span struct{ from, to int32 }

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	spans, bands := kernels.View[span](call.Buffers[bufferTable]), kernels.View[Record](call.Buffers[bufferBands])
	regions, height, perRow := int(p.Regions), int(p.Height), int(p.Spans)
	call.Parallel(int(p.Frames)*p.bands(), func(from, to int) {
		for i := from; i < to; i++ {
			frame, band := i/p.bands(), i%p.bands()
			for region := range regions {
				sum := empty
				for y := band * bandRows; y < min((band+1)*bandRows, height); y++ {
					row := p.sumRow(call.Buffers, frame, y, spans[(region*height+y)*perRow:][:perRow])
					sum.add(&row)
				}
				bands[(frame*regions+region)*p.bands()+band] = sum
			}
		}
	})
	records := kernels.View[Record](call.Buffers[bufferRecords])
	for i := range int(p.Frames) * regions {
		records[i] = empty
		for band := range p.bands() {
			records[i].add(&bands[i*p.bands()+band])
		}
	}
	return nil
}

func (p *Params) sumRow(buffers [][]byte, frame, y int, spans []span) Record {
	row, used, start := empty, 0, y*int(p.Width)
	for _, s := range spans {
		used = max(used, min(int(s.to-s.from), lanes))
	}
	if used == 0 {
		return row
	}
	var sums, moments [lanes]float64
	words := kernels.View[uint32](buffers[bufferPixels])[frame*int(p.Stride)+start:]
	dark, flat := kernels.View[float32](buffers[bufferDark]), kernels.View[float32](buffers[bufferFlat])
	for _, s := range spans {
		for x := int(s.from); x < int(s.to); x++ {
			value := p.value(words[x])
			saturated, usable := value > math.MaxFloat64, value >= -math.MaxFloat64
			if len(dark) > 0 {
				level := float64(dark[start+x])
				value, usable = value-float64(level*p.Darks), usable && math.Abs(level) <= math.MaxFloat32
			}
			if len(flat) > 0 {
				response := float64(flat[start+x])
				value, usable = value/response, usable && response > 0 && response <= math.MaxFloat32
			}
			switch lane := (x - int(s.from)) & (lanes - 1); {
			case !usable:
			case saturated:
				row.Saturated++
			default:
				sums[lane] += value
				moments[lane] += float64(value * float64(x)) // which the conversion keeps from being fused
				if row.Count++; value > row.Max {
					row.Max = value
				}
			}
		}
	}
	for lane := range used {
		row.Sum, row.momentX = row.Sum+sums[lane], row.momentX+moments[lane]
	}
	row.momentY = float64(row.Sum * float64(y))
	return row
}

// value gives integers that are not valid the marks of floats.
func (p *Params) value(word uint32) float64 {
	switch {
	case p.Float != 0:
		return float64(math.Float32frombits(word))
	case int32(word) == preprocess.Bad:
		return math.NaN()
	case int32(word) == preprocess.Saturated:
		return math.Inf(1)
	}
	return float64(int32(word))
}
