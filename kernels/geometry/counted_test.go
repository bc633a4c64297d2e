package geometry_test

import (
	"math"
	"testing"

	"github.com/pixelbaton/baton/kernels/geometry"
)

func TestCountedIsTheInverseOfEntry(t *testing.T) {
	swing := func(v geometry.Vector) geometry.Vector { return v.Turned(geometry.Vector{X: 1, Y: 2}, 25) }
	setup := geometry.Setup{
		Beam: geometry.Beam{Wavelength: 0.7}, Sensor: geometry.Sensor{Material: "Si", Thickness: 1e-3},
		Panels: []geometry.FlatPanel{{
			Column: 10, Row: 500, Width: 2000, Height: 2000,
			Origin: swing(geometry.Vector{X: 0.07, Y: 0.08, Z: 0.08}), Fast: swing(geometry.Vector{X: -75e-6}), Slow: swing(geometry.Vector{Y: -75e-6}),
		}},
	}
	for _, way := range []geometry.Parallax{geometry.NoParallax, geometry.ParallaxAsDIALS, geometry.ParallaxAsPyFAI} {
		rays := setup.Rays(way)[0]
		for _, at := range [][2]float64{{10, 500}, {943.3, 1566.7}, {1200, 1700}, {2010, 900}} {
			x, y, ok := rays.Counted(rays.Entry(at[0], at[1]).Scaled(3))
			if !ok || math.Hypot(x-at[0], y-at[1]) > 0.02 { // the parallax is over 2 pixels
				t.Errorf("way %d: %v comes back as %g, %g", way, at, x, y)
			}
		}
		if _, _, ok := rays.Counted(geometry.Vector{Z: -1}); ok {
			t.Errorf("way %d: a ray that leads away is counted", way)
		}
	}
}
