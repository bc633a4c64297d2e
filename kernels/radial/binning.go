package radial

import (
	"math"
	"runtime"
	"slices"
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
	// Panel stands for a Setup that is nil. Pixels on no panel are in no bin.
	Setup    *geometry.Setup
	Parallax geometry.Parallax
	Panel    geometry.Panel

	Width, Height, Bins int

	// The axis is QScale × sin θ or, if that is 0, 2θ in degrees.
	QScale, Min, Max float64

	SolidAngle, Polarisation bool
	Factor                   float64 // of the polarisation
}

func (b *Binning) setup() *geometry.Setup {
	if b.Setup == nil {
		return b.Panel.Setup(b.Width, b.Height)
	}
	return b.Setup
}

// Span returns the range of the axis that the detector covers.
func (b *Binning) Span() (least, greatest float64) {
	onAxis := func(sinSquared float64) float64 {
		if b.QScale != 0 {
			return b.QScale * math.Sqrt(sinSquared)
		}
		return math.Asin(math.Sqrt(sinSquared)) * 360 / math.Pi
	}
	least, greatest = b.setup().Span(b.Parallax)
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
	identity := append(make([]byte, 0, 256), "radial"...)
	return append(append(identity, kernels.BytesOf(&numbers)...), kernels.AsBytes(b.setup().Rays(b.Parallax))...)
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

// Table computes the table.
func (b *Binning) Table() []byte {
	data := make([]byte, b.TableBytes())
	t := b.view(data)
	edges := make([]float64, b.Bins+1)
	for bin := range edges {
		edges[bin] = b.edge(bin)
	}
	var adding sync.Mutex
	panels := b.setup().Rays(b.Parallax)
	b.inParts(func(top, bottom int) {
		part := b.place(t, panels, edges, top, bottom)
		adding.Lock()
		defer adding.Unlock()
		for bin, share := range part {
			t.totals[bin].count += share.count
			t.totals[bin].weight += share.weight
		}
	})
	return data
}

// place fills some rows of the table, and returns their totals.
func (b *Binning) place(t table, panels []geometry.Rays, edges []float64, top, bottom int) []total {
	for i := top * b.Width; i < bottom*b.Width; i++ {
		t.bins[i] = outside
	}
	totals := make([]total, b.Bins)
	eachRow(panels, top, bottom, func(panel *geometry.Rays, share float64, y int) { b.placeRow(t, panel, share, y, edges, totals) })
	return totals
}

// eachRow visits the panels' parts of some rows. A panel's pixels have a share of the solid angle of the widest panel's.
func eachRow(panels []geometry.Rays, top, bottom int, visit func(panel *geometry.Rays, share float64, y int)) {
	var widest float64
	for i := range panels {
		widest = max(widest, solidAngle(&panels[i]))
	}
	for i := range panels {
		panel := &panels[i]
		for y := max(top, panel.Row); y < min(bottom, panel.Row+panel.Height); y++ {
			visit(panel, solidAngle(panel)/widest, y)
		}
	}
}

// Weights returns each pixel's correction for solid angle and polarisation, whatever the bins. It is 0 off the panels.
func (b *Binning) Weights() []float32 {
	weights, panels := make([]float32, b.Width*b.Height), b.setup().Rays(b.Parallax)
	b.inParts(func(top, bottom int) {
		eachRow(panels, top, bottom, func(panel *geometry.Rays, share float64, y int) {
			distance, row := panel.Distance(), float64(y)+0.5
			for x := panel.Column; x < panel.Column+panel.Width; x++ {
				cos := distance / panel.At(float64(x)+0.5, row).Length()
				weights[y*b.Width+x] = float32(b.weight(panel.Entry(float64(x)+0.5, row), cos, share)) / unitWeight
			}
		})
	})
	return weights
}

// inParts shares the rows between the cores, since a live stream's first frames wait for them.
func (b *Binning) inParts(work func(top, bottom int)) {
	var workers sync.WaitGroup
	parts := min(runtime.GOMAXPROCS(0), b.Width*b.Height/workerPixels+1)
	for i := range parts {
		workers.Go(func() { work(i*b.Height/parts, (i+1)*b.Height/parts) })
	}
	workers.Wait()
}

// solidAngle returns that of a panel's pixel at normal incidence.
func solidAngle(panel *geometry.Rays) float64 {
	return panel.Fast.Cross(panel.Slow).Length() / (panel.Distance() * panel.Distance())
}

func (b *Binning) placeRow(t table, panel *geometry.Rays, share float64, y int, edges []float64, totals []total) {
	distance, row := panel.Distance(), float64(y)+0.5
	// passed counts the edges at or below the pixel, which differs little from its neighbour.
	passed, _ := slices.BinarySearch(edges, panel.At(float64(panel.Column), row).SinSquared())
	for x := panel.Column; x < panel.Column+panel.Width; x++ {
		i, entry := y*b.Width+x, panel.Entry(float64(x)+0.5, row)
		sinSquared := entry.SinSquared()
		for passed < len(edges) && edges[passed] <= sinSquared {
			passed++
		}
		for passed > 0 && edges[passed-1] > sinSquared {
			passed--
		}
		if passed == 0 || passed == len(edges) {
			continue
		}
		weight := uint32(unitWeight)
		if b.weighted() {
			weight = b.weight(entry, distance/panel.At(float64(x)+0.5, row).Length(), share)
			t.weights[i] = weight
		}
		t.bins[i] = uint16(passed - 1)
		totals[passed-1].count++
		totals[passed-1].weight += int64(weight)
	}
}

// weight returns what a pixel would count of a uniform, unpolarised glow, from just above 0 to 1.
// cos is that of its angle of incidence.
func (b *Binning) weight(entry geometry.Vector, cos, share float64) uint32 {
	weight := 1.0
	if b.SolidAngle {
		weight = cos * cos * cos * share
	}
	if b.Polarisation {
		weight *= entry.Polarisation(b.Factor)
	}
	return uint32(max(math.Round(weight*unitWeight), 1))
}
