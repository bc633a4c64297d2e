package detector_test

import (
	"errors"
	"math"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestSettingsOverrideAPoniFileWhichOverridesTheSeries(t *testing.T) {
	calibration := poni.Calibration{Distance: 0.1, Poni1: 0, Poni2: 0.002, Wavelength: 2e-10}
	for _, c := range []struct {
		geometry                           detector.Geometry
		beamX, beamY, distance, wavelength float64
	}{
		{detector.Geometry{}, 100.3, 70.1, 0.05, 1},
		{detector.Geometry{Poni: calibration}, 20, 0, 0.1, 2},
		{detector.Geometry{Poni: calibration, Distance: 0.3, BeamY: 7, Wavelength: 3}, 20, 7, 0.3, 3},
	} {
		panel, err := c.geometry.Panel(squareOn, 200, 100)
		check(t, err)
		want := c.wavelength / (2 * math.Sin(math.Atan(50e-4/c.distance)/2))
		if got := panel.Resolution(c.beamX+30, c.beamY+40); !near(got, want, 1e-12) {
			t.Errorf("%+v: %g Å at 50 pixels from the beam, want %g", c.geometry, got, want)
		}
	}
	for _, distance := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		stored := squareOn
		stored.Distance = distance
		if _, err := (detector.Geometry{}).Panel(stored, 200, 100); !errors.Is(err, detector.ErrNoGeometry) {
			t.Errorf("a stored distance of %g: %v", distance, err)
		}
	}
}

func TestATiltLeavesTheBeamWhereItIsSaidToBe(t *testing.T) {
	panel, err := detector.Geometry{Rot1: 0.3, Rot2: -0.2, Rot3: 1}.Panel(squareOn, 200, 100)
	check(t, err)
	if beam := panel.At(squareOn.BeamX, squareOn.BeamY); math.Hypot(beam.X, beam.Y) > 1e-15 {
		t.Errorf("the beam's pixel is at %+v", beam)
	}
	for azimuth := range 7 {
		if x, y, ok := panel.OnRing(3, float64(azimuth)); !ok || !near(panel.Resolution(x, y), 3, 1e-12) {
			t.Errorf("the ring of 3 Å passes (%g, %g), which is at %g Å", x, y, panel.Resolution(x, y))
		}
	}
}

func TestAPanelsSpanIsThatOfItsPixels(t *testing.T) {
	for _, c := range []poni.Calibration{{Poni1: 0.004, Poni2: 0.01}, {Poni1: -0.004, Poni2: 0.01}, {Poni2: 0.01, Rot2: -1.5}, {Poni1: 0.004, Poni2: 0.01, Rot1: 3}} {
		c.Distance, c.Pixel1, c.Pixel2 = 0.01, 1e-4, 1e-4
		panel, err := detector.Geometry{Poni: c}.Panel(frame.Geometry{}, 200, 100)
		check(t, err)
		low, high := 1.0, 0.0
		for i := range 201 * 101 {
			at := panel.At(float64(i%201), float64(i/201)).SinSquared()
			low, high = min(low, at), max(high, at)
		}
		if least, greatest := panel.Span(200, 100); math.Abs(least-low) > 1e-4 || math.Abs(greatest-high) > 1e-4 {
			t.Errorf("%+v: sin²θ spans %g to %g, want %g to %g", c, least, greatest, low, high)
		}
	}
}
