package rebin

import (
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
)

// A Quantity is what a radial axis measures.
type Quantity int

// The quantities.
const (
	Sine     Quantity = iota // sin θ
	Spacing                  // 1 / sin θ
	TwoTheta                 // in degrees
	Radius                   // from the beam, in metres
)

// An Axis is a Quantity times a Scale.
type Axis struct {
	Quantity Quantity
	Scale    float64
}

// at returns the axis where a photon enters the detector.
func (a Axis) at(entry geometry.Vector) float64 {
	if a.Quantity == Radius {
		return a.Scale * math.Sqrt(float64(entry.X*entry.X)+float64(entry.Y*entry.Y))
	}
	return a.atAngle(entry.SinSquared())
}

func (a Axis) atAngle(sinSquared float64) float64 {
	switch sin := math.Sqrt(sinSquared); a.Quantity {
	case Spacing:
		return a.Scale / sin
	case TwoTheta:
		return a.Scale * math.Asin(sin) * 360 / math.Pi
	default:
		return a.Scale * sin
	}
}

// Span returns the axis where a detector comes nearest to the beam, and where it is farthest. With spare,
// the nearest is at least a pixel from the beam.
func (a Axis) Span(setup *geometry.Setup, parallax geometry.Parallax, spare bool) (near, far float64) {
	var pixel float64
	if spare {
		pixel = setup.Central().Fast.Length()
	}
	least, greatest := setup.Span(parallax)
	if a.Quantity != Radius {
		return a.atAngle(max(least, geometry.Vector{X: pixel, Z: setup.Central().Distance()}.SinSquared())), a.atAngle(greatest)
	}
	if least > 0 && greatest < 1 {
		near = math.Inf(1)
	}
	for _, p := range setup.Panels {
		left, top, right, bottom := float64(p.Column), float64(p.Row), float64(p.Column+p.Width), float64(p.Row+p.Height)
		corners := [...]geometry.Vector{p.At(left, top), p.At(right, top), p.At(right, bottom), p.At(left, bottom)}
		for i, from := range corners {
			edge := corners[(i+1)%len(corners)].Plus(-1, from)
			from.Z, edge.Z = 0, 0
			along := min(max(-from.Dot(edge)/max(edge.Dot(edge), math.SmallestNonzeroFloat64), 0), 1)
			near, far = min(near, a.at(from.Plus(along, edge))), max(far, a.at(from))
		}
	}
	return max(near, a.Scale*pixel), far
}

// A Split is a way to share a pixel between cells. Each is pyFAI's.
type Split int

// The ways.
const (
	Whole  Split = iota // all goes to the cell of its centre
	ByBox               // evenly over its centre ± the greatest distance to a corner
	ByArea              // by the area, in radius and azimuth, of the quadrilateral of its corners
)

// A Grid divides a detector into cells: Bins along an axis, for each sector in turn. Each includes its lower edges.
type Grid struct {
	Setup         *geometry.Setup
	Parallax      geometry.Parallax
	Width, Height int

	// The bins have equal widths from Min to Max or, with Log, equal ratios.
	Axis     Axis
	Min, Max float64
	Bins     int
	Log      bool

	// From and To bound the azimuth, in degrees, or are both 0. That range is cut into Sectors. If there
	// are none, a pixel that reaches into it counts as if it lay within, as in pyFAI.
	From, To float64
	Sectors  int

	Split Split

	// InOrder keeps each cell's pixels in the order of the frame, as their scatter needs.
	InOrder bool
}

func (g *Grid) cells() int { return g.Bins * max(g.Sectors, 1) }

func (g *Grid) identity() []byte {
	one := map[bool]float64{true: 1}
	numbers := [...]float64{
		float64(g.Width), float64(g.Height), float64(g.Axis.Quantity), g.Axis.Scale, g.Min, g.Max, float64(g.Bins),
		g.From, g.To, float64(g.Sectors), float64(g.Split), one[g.Log], one[g.InOrder],
	}
	return append(append([]byte("rebin"), kernels.BytesOf(&numbers)...), kernels.AsBytes(g.Setup.Rays(g.Parallax))...)
}
