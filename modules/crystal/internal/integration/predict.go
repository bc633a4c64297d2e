package integration

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

const maxIndex = 4096

// MostBoxes returns the limit for a frame of so many pixels. Most of that many would overlap.
func MostBoxes(pixels int) int { return min(pixels/32+1024, 1<<20) }

// A Fault, unless it is 0, says why a lattice was not predicted. It is a number so that a buffer can hold it.
type Fault uint32

const (
	faultImpossible Fault = iota + 1
	faultTooMany
)

func (f Fault) Error() string {
	if f == faultTooMany {
		return fmt.Sprintf("the reflections are too many to lie apart on the detector, or have indices above %d: set a coarser d_min", maxIndex)
	}
	return "a lattice has no basis that makes a cell, or shifts the detector by half its distance"
}

// A Lattice is what prediction needs of one. The fields are those of crystal.Lattice.
type Lattice struct {
	Basis                        symmetry.Basis
	Centring                     symmetry.Centring
	Shift                        geometry.Vector
	Spread, Resolution, Residual float64
}

// A Predictor places the reflections of lattices. DMin and Radii may be zero.
type Predictor struct {
	Setup        *geometry.Setup
	DMin         float64
	Radii        [3]float64
	Polarisation float64

	// Most is the limit on the boxes of a frame.
	Most int
}

// Append adds the boxes of a frame's lattice to those of its others.
func (p *Predictor) Append(boxes []Box, lattice Lattice, number int) ([]Box, Fault) {
	volume := math.Abs(lattice.Basis.Volume())
	if !(volume > 1) || math.IsInf(volume, 0) || !(lattice.Shift.Length() < p.Setup.Central().Distance()/2) {
		return boxes, faultImpossible
	}
	wavelength, window, radii := p.Setup.Beam.Wavelength, windowOf(lattice), p.Radii
	if radii == [3]float64{} {
		radii = p.radiiFor(lattice, window)
	}
	panels := newPanels(p.Setup, lattice.Shift, radii[1])
	reach := panels.reach(wavelength)
	if p.DMin > 0 {
		reach = min(reach, 1/p.DMin)
	}
	near := shell{radius: 1 / wavelength, margin: window.at(reach * reach), reach: reach}
	if cell := lattice.Basis.Cell(); !(near.volume()*volume < 1<<24 && max(cell.A, cell.B, cell.C)*reach < maxIndex) {
		return boxes, faultTooMany
	}
	box := Box{Label: Label{Lattice: int32(number)}, Peak: fixed(radii[0]), Inner: fixed(radii[1]), Outer: fixed(radii[2])}
	near.walk(lattice.Basis, func(hkl symmetry.Miller, wave geometry.Vector) {
		q := wave.Plus(-1, geometry.Vector{Z: near.radius})
		squared, length := q.Dot(q), wave.Length()
		if squared > reach*reach || math.Abs(length-near.radius) > window.at(squared) ||
			!lattice.Centring.Allows(hkl) || hkl == (symmetry.Miller{}) || len(boxes) > p.Most {
			return
		}
		for _, met := range panels.meet(wave.Scaled(1 / length)) {
			box.Label.HKL, box.Label.Polarisation = hkl, float32(wave.Polarisation(p.Polarisation))
			box.place(met)
			boxes = append(boxes, box)
		}
	})
	if len(boxes) > p.Most {
		return boxes, faultTooMany
	}
	return boxes, 0
}

func fixed(pixels float64) int32 { return int32(math.Floor(pixels*subpixels + 0.5)) }

func (b *Box) place(m meeting) {
	b.Label.X, b.Label.Y, b.X, b.Y = float32(m.x), float32(m.y), fixed(m.x), fixed(m.y)
	b.Left, b.Top = int32(m.panel.Column), int32(m.panel.Row)
	b.Right, b.Bottom = b.Left+int32(m.panel.Width), b.Top+int32(m.panel.Height)
}

// A window says how far from the sphere a lattice point may lie and still diffract. Small domains widen
// all points alike, and mosaic spread those far out more: each is taken to explain half of the spread.
type window struct{ least, growth, middle float64 }

func windowOf(lattice Lattice) window {
	const (
		spreads     = 2.4 // the points that give spots lie evenly within √3 of them
		leastSpread = 1e-4
		usualSpread = 4e-4
		typical     = 0.6 // of the outermost spots' scattering vectors
	)
	spread, resolution := lattice.Spread, lattice.Resolution
	if !(spread > 0) {
		spread = usualSpread
	}
	if !(resolution > 0 && resolution < 1000) {
		resolution = 2
	}
	middle := spreads * max(spread, leastSpread)
	slope := middle * resolution / typical
	return window{least: middle * middle / 2, growth: slope * slope / 2, middle: middle}
}

// at takes the square of a scattering vector.
func (w window) at(squared float64) float64 {
	const widening = 2.5 // at most, far beyond the last spots
	return min(math.Sqrt(w.least+float64(w.growth*squared)), widening*w.middle)
}

// radiiFor makes room for a spot of a few pixels and for the error of its prediction, as far as its neighbours allow.
func (p *Predictor) radiiFor(lattice Lattice, w window) [3]float64 {
	const spot, least, most, gap, ring = 2.6, 1.5, 6, 1, 3.5
	peak := spot
	if lattice.Residual > 0 {
		peak = min(spot+float64(1.2*lattice.Residual), most)
	}
	panel, shortest := p.Setup.Central(), shortestVector(lattice)
	spacing := shortest * p.Setup.Beam.Wavelength * panel.Distance() / max(panel.Fast.Length(), panel.Slow.Length())
	// Where the window is thick, rows that are steep to the sphere have neighbours in it, which lie closer.
	steepness := min(2*w.middle/shortest, 0.78)
	peak = max(min(peak, 0.45*spacing*math.Sqrt(1-float64(steepness*steepness))), least)
	return [3]float64{peak, max(min(peak+gap, spacing/2), peak), peak + gap + ring}
}

// shortestVector returns that of the reciprocal lattice, unless the basis is very oblique.
func shortestVector(lattice Lattice) float64 {
	stars, shortest := lattice.Centring.Primitive().Times(lattice.Basis).Reciprocal(), math.Inf(1)
	for n := range 13 { // half of the 26 neighbours
		h, k, l := float64(n/9-1), float64(n/3%3-1), float64(n%3-1)
		shortest = min(shortest, vectorOf(stars[0]).Scaled(h).Plus(k, vectorOf(stars[1])).Plus(l, vectorOf(stars[2])).Length())
	}
	return shortest
}
