package detector

import (
	"cmp"
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector/internal/rebin"
)

// axes has each unit's, at a wavelength of 1 ångström.
var axes = map[string]rebin.Axis{
	UnitQ: {Quantity: rebin.Sine, Scale: 4 * math.Pi}, UnitQNm: {Quantity: rebin.Sine, Scale: 40 * math.Pi},
	UnitTwoTheta: {Quantity: rebin.TwoTheta, Scale: 1}, UnitD: {Quantity: rebin.Spacing, Scale: 0.5}, UnitR: {Quantity: rebin.Radius, Scale: 1000},
}

// spacingRatio ends a default range of even bins in d, which has no bound towards the beam.
const spacingRatio = 20

func (p Profile) axis(wavelength float64) rebin.Axis {
	axis := axes[p.unit()]
	switch axis.Quantity {
	case rebin.Sine:
		axis.Scale /= wavelength
	case rebin.Spacing:
		axis.Scale *= wavelength
	}
	return axis
}

// grid returns the profile's bins on frames.
func (p Profile) grid(frames modules.Image) (*rebin.Grid, error) {
	parallax := geometry.NoParallax
	if p.Geometry.Poni.Parallax {
		parallax = geometry.ParallaxAsPyFAI
	}
	setup, err := p.Geometry.setupOf(frames, p.Unit != UnitTwoTheta && p.Unit != UnitR || parallax != geometry.NoParallax)
	if err != nil {
		return nil, fmt.Errorf("cannot make a profile: %w", err)
	}
	grid := &rebin.Grid{
		Setup: setup, Parallax: parallax, Width: frames.Width, Height: frames.Height, Axis: p.axis(setup.Beam.Wavelength),
		Min: p.Min, Max: p.Max, Bins: p.bins(), Log: p.Log, From: p.azimuth()[0], To: p.azimuth()[1], Split: splits[p.Split],
	}
	if p.Max == 0 || p.Log && p.Min == 0 {
		// Shots that differ in wavelength still share their bins.
		least, greatest := p.axis(cmp.Or(setup.Beam.Nominal, setup.Beam.Wavelength)).Span(setup, parallax, p.Log || p.Unit == UnitD)
		if p.Unit == UnitD {
			if least, greatest = greatest, least; !p.Log {
				greatest = min(greatest, spacingRatio*max(least, p.Min))
			}
		}
		grid.Min, grid.Max = cmp.Or(p.Min, least), cmp.Or(p.Max, greatest)
	}
	switch {
	case grid.Min < grid.Max:
		return grid, nil
	case p.Max != 0:
		return nil, fmt.Errorf("the profile ends at %g, and the detector starts at %g", grid.Max, grid.Min)
	}
	return nil, fmt.Errorf("the profile starts at %g, and the detector ends at %g", grid.Min, grid.Max)
}
