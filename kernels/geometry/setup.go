// Package geometry relates the pixels of a detector to scattering angles. A [Setup] is the one model
// that every reader gives and every module takes.
// Users need it to describe a detector in code, or to place pixels in a module of their own.
//
// The laboratory's frame is NeXus's: the sample is at the origin, the beam runs along Z, and Y is up.
// Positions in a frame are in pixels from the outer corner of the first one, so that pixel's
// centre is (0.5, 0.5). Products are rounded before they are added, so that processors with a fused
// multiply-add put a pixel in the same bin as those without.
package geometry

import (
	"errors"
	"fmt"
	"math"
)

// MaxPanels is the most panels of one detector.
const MaxPanels = 1024

// A Setup is a detector of flat panels, beside a beam and a goniometer. A part that is zero is
// unknown. Pixels that lie on no panel have no place.
type Setup struct {
	Panels []FlatPanel `toml:"panels" help:"Each has a rectangle of the frame, an origin and two axes."`

	Rows    int     `toml:"rows" help:"If set, frames of another height are refused." min:"0"`
	Storage Storage `toml:"storage" help:"How an HDF5 input holds the frames."`

	Sensor     Sensor `toml:"sensor" help:"What the panels are made of."`
	Beam       Beam   `toml:"beam" help:"The beam, which runs along z."`
	Goniometer []Axis `toml:"goniometer" help:"The axes that turn the sample, from the one that holds it to the one on the floor."`
}

// Storage is what a file of geometry says of an HDF5 input, for the reader of that. A part that is zero
// is left to the input.
type Storage struct {
	Frames string `toml:"frames" help:"The data set of the frames."`

	// Modules refuses a data set of over three dimensions that does not fit. Any other is taken to have
	// its modules in one plane already.
	Modules int `toml:"modules" help:"So many planes, along the dimensions before the rows, make a frame, one below the other." min:"0"`

	Photons  string  `toml:"photons" help:"The data set of the wavelength or the energy, of all frames or of each."`
	Angstrom float64 `toml:"angstrom" help:"If it holds wavelengths, their unit in ångström." min:"0"`
	EV       float64 `toml:"ev" help:"If it holds energies, their unit in electronvolts." min:"0"`
}

// A Beam runs along Z.
type Beam struct {
	Wavelength float64 `toml:"wavelength" help:"In ångström." min:"0"`

	// Nominal is set where each shot has its own wavelength. It stands for them all, so that their
	// profiles share one axis.
	Nominal float64 `toml:"-"`
}

// An Axis turns the sample, and the axes before it in a goniometer.
type Axis struct {
	Name      string  `toml:"name" help:"Such as omega."`
	Direction Vector  `toml:"direction" help:"Of a right-handed rotation, with every axis at 0. Zero if it is unknown."`
	Angle     float64 `toml:"angle" help:"Where it stands, in degrees. 0 for the axis that is scanned."`
	Scanned   bool    `toml:"scanned" help:"Each frame has its own angle about this axis."`
}

// Check reports a detector that cannot be, or that does not fit frames of a size.
func (s *Setup) Check(width, height int) error {
	if len(s.Panels) == 0 || len(s.Panels) > MaxPanels {
		return fmt.Errorf("the detector has %d panels: want 1 to %d", len(s.Panels), MaxPanels)
	}
	if s.Rows != 0 && s.Rows != height {
		return fmt.Errorf("it is for frames of %d rows, and these have %d", s.Rows, height)
	}
	for i := range s.Panels {
		p := &s.Panels[i]
		if err := p.check(width, height); err != nil {
			return fmt.Errorf("panel %d %w", i, err)
		}
		for j := range i {
			if p.Bounds().Overlaps(s.Panels[j].Bounds()) {
				return fmt.Errorf("panels %d and %d claim the same pixels of the frame", j, i)
			}
		}
	}
	return nil
}

func (p *FlatPanel) check(width, height int) error {
	const nearest = 1e-9 // metres: rounding leaves about so much of a distance of 0
	switch size := p.Origin.Length() + p.Fast.Length() + p.Slow.Length(); {
	case min(p.Column, p.Row) < 0 || min(p.Width, p.Height) < 1 || p.Width > width-p.Column || p.Height > height-p.Row:
		return fmt.Errorf("has %d rows from row %d and %d columns from column %d, and the frames have %d rows and %d columns",
			p.Height, p.Row, p.Width, p.Column, height, width)
	case math.IsNaN(size) || math.IsInf(size, 0):
		return errors.New("has a position that is not finite")
	case p.Fast.Unit().Cross(p.Slow.Unit()).Length() < 1e-3:
		return errors.New("has no two pixel directions that span a plane")
	case p.Distance() < nearest:
		return errors.New("has a distance of 0")
	}
	return nil
}

// Central returns the panel that the beam meets or comes nearest to, else the first. The detector's
// distance and beam centre are that panel's.
func (s *Setup) Central() *FlatPanel {
	central, least := &s.Panels[0], math.Inf(1)
	for i := range s.Panels {
		p := &s.Panels[i]
		if x, y, ok := p.Meets(Vector{Z: 1}); ok && p.outside(x, y) < least {
			central, least = p, p.outside(x, y)
		}
	}
	return central
}

// Span returns the least and greatest sin²θ on the detector.
func (s *Setup) Span(way Parallax) (least, greatest float64) {
	least = 1
	for _, rays := range s.Rays(way) {
		low, high := rays.Span()
		least, greatest = min(least, low), max(greatest, high)
	}
	return least, greatest
}

// WavelengthOf returns the wavelength of a photon in ångström, given its energy in electronvolts.
func WavelengthOf(energy float64) float64 { return hc / energy }

// hc is in electronvolts times ångström, from the SI's exact constants.
const hc = 6.62607015 * 2.99792458 / 1.602176634 * 1000
