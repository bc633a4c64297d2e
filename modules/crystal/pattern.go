package crystal

import (
	"image"
	"slices"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/crystal/internal/indexing"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Pattern is the spots of one still, or of a sweep.
type Pattern struct {
	// Q holds the scattering vectors, per ångström and with no 2π. Those of a sweep are turned back to one angle.
	Q []geometry.Vector

	// S0 is the incident wave vector of a still, in the same axes. It is zero for a sweep.
	S0 geometry.Vector
}

// PatternOf returns the pattern of a still's spots. The setup needs its wavelength.
func PatternOf(spots []detector.Spot, setup *geometry.Setup) Pattern {
	d := newPlacer(setup)
	pattern := Pattern{Q: d.places(spots), S0: d.s0}
	for i, place := range pattern.Q {
		pattern.Q[i] = place.Unit().Scaled(d.s0.Z).Plus(-1, d.s0)
	}
	return pattern
}

// A placer says where spots' rays meet a detector.
type placer struct {
	panels          []geometry.Rays
	s0              geometry.Vector
	pixel, distance float64
}

func newPlacer(setup *geometry.Setup) *placer {
	central := setup.Central()
	return &placer{setup.Rays(geometry.ParallaxAsDIALS), geometry.Vector{Z: 1 / setup.Beam.Wavelength}, central.Fast.Length(), central.Distance()}
}

// places leaves out the spots that lie on no panel.
func (d *placer) places(spots []detector.Spot) []geometry.Vector {
	places, panel := make([]geometry.Vector, 0, len(spots)), 0
	for _, spot := range spots {
		holds := func(rays geometry.Rays) bool { return image.Pt(int(spot.X), int(spot.Y)).In(rays.Bounds()) }
		if panel < 0 || !holds(d.panels[panel]) { // spots come panel by panel
			panel = slices.IndexFunc(d.panels, holds)
		}
		if panel >= 0 {
			places = append(places, d.panels[panel].Entry(spot.X, spot.Y))
		}
	}
	return places
}

func (d *placer) pattern(spots []detector.Spot) indexing.Pattern {
	return indexing.OnDetector(d.places(spots), d.s0, d.pixel, d.distance)
}
