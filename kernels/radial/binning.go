package radial

import (
	"math"
	"runtime"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
)

const (
	// MaxBins leaves one 16-bit value for the pixels outside the range.
	MaxBins = outside
	outside = math.MaxUint16

	// unitWeight is the weight of a pixel that needs no correction, in fixed point.
	unitWeight = 1 << 31

	// workerPixels is the least share of a table that is worth a goroutine.
	workerPixels = 1 << 16
)

// A Binning says which bin each pixel is in, and what it weighs. Each bin includes its lower edge.
type Binning struct {
	Panel               geometry.Panel
	Width, Height, Bins int

	// The axis is QScale × sin θ or, if that is 0, 2θ in degrees.
	QScale, Min, Max float64

	SolidAngle, Polarisation bool
	Factor                   float64 // of the polarisation
}

// Span returns the range of the axis that the detector covers.
func (b *Binning) Span() (least, greatest float64) {
	onAxis := func(sinSquared float64) float64 {
		if b.QScale != 0 {
			return b.QScale * math.Sqrt(sinSquared)
		}
		return math.Asin(math.Sqrt(sinSquared)) * 360 / math.Pi
	}
	least, greatest = b.Panel.Span(b.Width, b.Height)
	return onAxis(least), onAxis(greatest)
}

// edge returns sin²θ at the lower edge of a bin.
func (b *Binning) edge(bin int) float64 {
	at := b.Min + (b.Max-b.Min)*float64(bin)/float64(b.Bins)
	var sin float64
	switch {
	case b.QScale != 0:
		sin = at / b.QScale
	case at <= 180:
		sin = math.Sin(at * math.Pi / 360)
	default:
		return math.Inf(1)
	}
	return sin * sin
}

func (b *Binning) weighted() bool { return b.SolidAngle || b.Polarisation }

// Identity returns bytes that determine the table.
func (b *Binning) Identity() []byte {
	numbers := [...]float64{float64(b.Width), float64(b.Height), float64(b.Bins), b.QScale, b.Min, b.Max, b.Factor, 0, 0}
	if b.SolidAngle {
		numbers[7] = 1
	}
	if b.Polarisation {
		numbers[8] = 1
	}
	identity := append(make([]byte, 0, 192), "radial"...)
	return append(append(identity, kernels.BytesOf(&numbers)...), kernels.BytesOf(&b.Panel)...)
}

// A total is the count and weight of a bin in a frame whose pixels are all valid.
type total struct{ count, weight int64 }

// A table has three parts, each on a 16-byte boundary. Without corrections it has no weights.
type table struct {
	totals  []total
	bins    []uint16
	weights []uint32
}

func (b *Binning) paddedPixels() int { return kernels.GroupsFor(b.Width*b.Height, 8) * 8 }

// TableBytes returns the size of the table.
func (b *Binning) TableBytes() int64 {
	if b.weighted() {
		return int64(16*b.Bins + 6*b.paddedPixels())
	}
	return int64(16*b.Bins + 2*b.paddedPixels())
}

func (b *Binning) view(data []byte) table {
	return table{
		totals:  kernels.View[total](data)[:b.Bins],
		bins:    kernels.View[uint16](data[16*b.Bins:])[:b.Width*b.Height],
		weights: kernels.View[uint32](data[16*b.Bins+2*b.paddedPixels():]),
	}
}

// Table computes the table. It uses every core, since a live stream's first frames wait for it.
func (b *Binning) Table() []byte {
	data := make([]byte, b.TableBytes())
	t := b.view(data)
	edges := make([]float64, b.Bins+1)
	for bin := range edges {
		edges[bin] = b.edge(bin)
	}
	var workers sync.WaitGroup
	parts := make([][]total, min(runtime.GOMAXPROCS(0), b.Width*b.Height/workerPixels+1))
	for i := range parts {
		workers.Go(func() { parts[i] = b.place(t, edges, i*b.Height/len(parts), (i+1)*b.Height/len(parts)) })
	}
	workers.Wait()
	for _, part := range parts {
		for bin, share := range part {
			t.totals[bin].count += share.count
			t.totals[bin].weight += share.weight
		}
	}
	return data
}

// place fills some rows of the table, and returns their totals.
func (b *Binning) place(t table, edges []float64, top, bottom int) []total {
	totals := make([]total, b.Bins)
	passed := 0 // edges at or below the pixel, which differs little from its neighbour
	for y := top; y < bottom; y++ {
		for x := range b.Width {
			i, position := y*b.Width+x, b.Panel.At(float64(x)+0.5, float64(y)+0.5)
			sinSquared := position.SinSquared()
			for passed < len(edges) && edges[passed] <= sinSquared {
				passed++
			}
			for passed > 0 && edges[passed-1] > sinSquared {
				passed--
			}
			if passed == 0 || passed == len(edges) {
				t.bins[i] = outside
				continue
			}
			weight := uint32(unitWeight)
			if b.weighted() {
				weight = b.weight(position)
				t.weights[i] = weight
			}
			t.bins[i] = uint16(passed - 1)
			totals[passed-1].count++
			totals[passed-1].weight += int64(weight)
		}
	}
	return totals
}

// weight returns what a pixel would count of a uniform, unpolarised glow, from just above 0 to 1.
func (b *Binning) weight(position geometry.Vector) uint32 {
	weight := 1.0
	if b.SolidAngle {
		cos := b.Panel.Foot.Length() / position.Length()
		weight = cos * cos * cos
	}
	if b.Polarisation {
		weight *= position.Polarisation(b.Factor)
	}
	return uint32(max(math.Round(weight*unitWeight), 1))
}
