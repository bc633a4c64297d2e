// Package stills simulates serial crystallography with known answers, for tests and for the demo.
// It shares only cells and geometry with the code that it checks. All chance comes from the caller's generator.
package stills

import (
	"math"
	"math/rand/v2"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// An Experiment is one kind of crystal in front of one detector. Its methods do not change it.
type Experiment struct {
	Cell     symmetry.Cell
	Centring symmetry.Centring

	// Setup gives the panels and the wavelength. The sensor has no depth, so there is no parallax.
	Setup *geometry.Setup

	// Resolution is the finest spacing that diffracts, in ångström. With 0 it is the detector's farthest corner.
	Resolution float64

	// A lattice point's standard deviation across the Ewald sphere is 1/DomainSize and Mosaic × |q| in quadrature.
	Mosaic     float64 // in degrees
	DomainSize float64 // in ångström; 0 for 4000

	// Intensity gives the counts of a whole reflection from a crystal of scale 1. With nil they are all 1000.
	Intensity func(symmetry.Miller) float64

	// Polarisation is 1 for a horizontal electric field, and 0 for an unpolarised beam.
	Polarisation float64

	// ScaleSpread is the standard deviation of the logarithm of a crystal's scale, and CellSpread that of
	// the factor by which its whole cell swells.
	ScaleSpread, CellSpread float64

	Background float64 // the mean count of a pixel with no spot
	SpotWidth  float64 // a spot's standard deviation in pixels; 0 for 0.8
}

// Square returns a detector of one panel, with the beam at its middle until it is swung about the vertical.
// Lengths are in metres, the wavelength in ångström and the swing in degrees.
func Square(side int, pixel, distance, wavelength, swing float64) *geometry.Setup {
	swung := func(v geometry.Vector) geometry.Vector { return v.Turned(geometry.Vector{Y: 1}, swing) }
	half := float64(side) * pixel / 2
	return &geometry.Setup{
		Beam: geometry.Beam{Wavelength: wavelength},
		Panels: []geometry.FlatPanel{{
			Width: side, Height: side,
			Origin: swung(geometry.Vector{X: half, Y: half, Z: distance}),
			Fast:   swung(geometry.Vector{X: -pixel}),
			Slow:   swung(geometry.Vector{Y: -pixel}),
		}},
	}
}

// S0 returns the incident wave vector, per ångström.
func (e *Experiment) S0() geometry.Vector { return geometry.Vector{Z: 1 / e.Setup.Beam.Wavelength} }

// Size returns that of the smallest frame that holds every panel.
func (e *Experiment) Size() (width, height int) {
	for _, panel := range e.Setup.Panels {
		width, height = max(width, panel.Column+panel.Width), max(height, panel.Row+panel.Height)
	}
	return width, height
}

// Wilson returns intensities that are exponentially distributed round mean × exp(-b / 2d²), with b in Å².
// Indices that unique maps to the same have the same intensity. With nil, only Friedel mates do.
func Wilson(cell symmetry.Cell, unique func(symmetry.Miller) symmetry.Miller, mean, b float64, seed uint64) func(symmetry.Miller) float64 {
	if unique == nil {
		unique = friedel
	}
	reciprocal := rows(cell.Basis().Reciprocal())
	return func(m symmetry.Miller) float64 {
		m = unique(m)
		q := pointOf(reciprocal, m)
		var hash rand.PCG
		hash.Seed(seed, uint64(uint16(m[0]))<<32|uint64(uint16(m[1]))<<16|uint64(uint16(m[2])))
		uniform := (float64(hash.Uint64()>>12) + 0.5) / (1 << 52)
		return -math.Log(uniform) * mean * math.Exp(-b*q.Dot(q)/2)
	}
}

// friedel returns the mate whose first index that is not zero is positive.
func friedel(m symmetry.Miller) symmetry.Miller {
	if m[0] < 0 || m[0] == 0 && (m[1] < 0 || m[1] == 0 && m[2] < 0) {
		return symmetry.Miller{-m[0], -m[1], -m[2]}
	}
	return m
}
