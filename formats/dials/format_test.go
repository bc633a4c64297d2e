package dials

import (
	"math"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/kernels/geometry"
)

func TestAFormattedExperimentReadsBack(t *testing.T) {
	tilt := geometry.Vector{X: 1, Y: 2, Z: 3}
	given := &geometry.Setup{
		Panels: []geometry.FlatPanel{
			{Width: 100, Height: 50, Origin: geometry.Vector{X: 0.01, Y: 0.02, Z: 0.1}, Fast: geometry.Vector{X: -75e-6}, Slow: geometry.Vector{Y: -80e-6}},
			{
				Column: 3, Row: 60, Width: 90, Height: 40, Origin: geometry.Vector{X: -0.03, Z: 0.2},
				Fast: geometry.Vector{Y: 75e-6}.Turned(tilt, 20), Slow: geometry.Vector{X: 75e-6}.Turned(tilt, 20),
			},
		},
		Sensor: geometry.Sensor{Material: "Si", Thickness: 450e-6}, Beam: geometry.Beam{Wavelength: 0.97},
		Goniometer: []geometry.Axis{{Name: "phi", Direction: geometry.Vector{Y: 1}, Angle: 15}, {Name: "omega", Direction: geometry.Vector{X: -1}, Scanned: true}},
	}
	again := func() *geometry.Setup {
		text, err := FormatExperiment(given)
		if err != nil {
			t.Fatal(err)
		}
		read, err := parse(string(text))
		if err != nil {
			t.Fatal(err)
		}
		return read
	}
	read := again()
	if read.Beam != given.Beam || !slices.Equal(read.Goniometer, given.Goniometer) || read.Sensor.Material != "Si" || math.Abs(read.Sensor.Thickness-450e-6) > 1e-15 {
		t.Errorf("read %+v", read)
	}
	same := func(a, b geometry.Rays) bool {
		return a.Bounds() == b.Bounds() && a.Entry(70, 80).Plus(-1, b.Entry(70, 80)).Length() < 1e-14
	}
	if !slices.EqualFunc(read.Rays(geometry.ParallaxAsDIALS), given.Rays(geometry.ParallaxAsDIALS), same) {
		t.Errorf("the panels are %+v, with %+v", read.Panels, read.Sensor)
	}
	if given.Beam.Nominal = 0.971; again().Beam.Wavelength != 0 {
		t.Error("one wavelength would stand for those of all shots")
	}
	if _, err := FormatExperiment(&geometry.Setup{Panels: given.Panels}); err == nil {
		t.Error("no error without a wavelength")
	}
}
