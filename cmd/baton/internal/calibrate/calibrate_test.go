package calibrate

import (
	"context"
	"errors"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/kernels/geometry"
)

var ceria = scene{powder: "CeO2", wavelength: 0.7, side: 400, beamX: 190.3, beamY: 215.8, distance: 300, rot1: 2, rot2: -3, width: 2.5}

func (s scene) with(change func(*scene)) scene {
	change(&s)
	return s
}

func TestTheGeometryIsFoundFromARoughOne(t *testing.T) {
	saxs := scene{powder: "AgBh", wavelength: 1, side: 400, beamX: 205.5, beamY: 180.2, distance: 2500, width: 4}
	for name, c := range map[string]struct {
		scene
		off, factor float64
	}{
		"plain":           {ceria, 10, 1.05},
		"spoilt":          {ceria.with(func(s *scene) { s.spoilt = true }), -10, 0.95},
		"grainy":          {ceria.with(func(s *scene) { s.grainy = true }), 10, 1.05},
		"faint":           {ceria.with(func(s *scene) { s.height = 5 }), 10, 0.95},
		"far out":         {ceria.with(func(s *scene) { s.rot1 = 10 }), 50, 1.3},
		"thin rings":      {ceria.with(func(s *scene) { s.width = 1 }), 10, 1.05},
		"wide rings":      {ceria.with(func(s *scene) { s.powder, s.width, s.distance = "Si", 10, 350 }), 10, 1.05},
		"small":           {ceria.with(func(s *scene) { s.side, s.beamX, s.beamY, s.distance = 200, 95.1, 103.7, 140 }), 10, 1.05},
		"corner":          {ceria.with(func(s *scene) { s.powder, s.beamX, s.beamY, s.spoilt = "Si", 4.2, 391.5, true }), 10, 0.95},
		"beside":          {ceria.with(func(s *scene) { s.powder, s.beamX, s.distance = "LaB6", -80.4, 500 }), 10, 1.05},
		"crowded rings":   {ceria.with(func(s *scene) { s.powder, s.wavelength, s.distance, s.width = "LaB6", 0.15, 900, 1.3 }), 10, 1.05},
		"silver behenate": {saxs, 10, 0.95},
		"one ring":        {saxs.with(func(s *scene) { s.distance = 10000 }), 10, 1.05},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := Calibrate(t.Context(), c.picture(t, 1), c.guess(c.off, c.factor), named(t, c.powder))
			if err != nil {
				t.Fatal(err)
			}
			beam, distance := math.Hypot(r.After.BeamX-c.beamX, r.After.BeamY-c.beamY), r.Calibration.Distance/pixel/c.distance-1
			if beam > 0.1 || math.Abs(distance) > 2e-4 || r.TiltsHeld != (name == "one ring") {
				t.Errorf("the beam is %.3f pixels off and the distance %.4f%%\n%s", beam, 100*distance, r.Text())
			}
			for _, corner := range [][2]float64{{0, 0}, {1, 0}, {0, 1}, {1, 1}} {
				x, y := corner[0]*float64(c.side), corner[1]*float64(c.side)
				if off := (twoTheta(r.Calibration, x, y) - twoTheta(c.calibration(), x, y)) * c.distance; math.Abs(off) > 0.1 {
					t.Errorf("the angle at %v,%v is %.3f pixels off", x, y, off)
				}
			}
			if warned := name == "one ring" || name == "far out"; warned != (len(r.Warnings) > 0) {
				t.Errorf("the warnings are %q", r.Warnings)
			}
		})
	}
}

func TestTheStandardErrorsAreTheScatterOfTheResults(t *testing.T) {
	const runs = 12
	s, sum := ceria.with(func(s *scene) { s.side, s.beamX, s.beamY, s.distance, s.height = 200, 95.1, 103.7, 140, 30 }), 0.0
	for seed := range uint64(runs) {
		r, err := Calibrate(t.Context(), s.picture(t, seed), s.guess(10, 1.05), named(t, "CeO2"))
		if err != nil {
			t.Fatal(err)
		}
		want := s.calibration()
		sum += square((r.After.BeamX-s.beamX)/r.Errors.BeamX) + square((r.After.Distance-want.Distance)/r.Errors.Distance) +
			square((r.After.Rot2-want.Rot2)/r.Errors.Rot2)
	}
	if ratio := math.Sqrt(sum / (3 * runs)); ratio < 0.6 || ratio > 1.6 {
		t.Errorf("the results scatter by %.2f standard errors", ratio)
	}
}

func TestADoubtfulGeometryIsRefused(t *testing.T) {
	of := func(powder string) scene { return ceria.with(func(s *scene) { s.powder = powder }) }
	for name, c := range map[string]struct {
		scene
		told  string
		rough poni.Calibration
		want  string
	}{
		"silicon for ceria": {of("Si"), "CeO2", ceria.guess(5, 1), "look like those of Si"},
		"ceria for silicon": {ceria, "Si", ceria.guess(5, 1), "look like those of CeO2"},
		"ceria for LaB6":    {ceria, "LaB6", ceria.guess(5, 1), "not those of LaB6"},
		"LaB6 for behenate": {of("LaB6"), "AgBh", ceria.guess(5, 1), "of AgBh"},
		"noise":             {of("none"), "CeO2", ceria.guess(5, 1), "no rings"},
		"nothing":           {of("none").with(func(s *scene) { s.height = 1e-9 }), "CeO2", ceria.guess(5, 1), "blank"},
		"another beam":      {ceria, "CeO2", ceria.guess(900, 1), "check the calibrant"},
		"another distance":  {ceria, "CeO2", ceria.guess(5, 4), "check the calibrant"},
		"another energy":    {ceria, "CeO2", ceria.with(func(s *scene) { s.wavelength = 1 }).guess(5, 1), "the wavelength"},
		"no reflection":     {ceria, "CeO2", ceria.with(func(s *scene) { s.wavelength = 7 }).guess(5, 1), "no rings at a wavelength of 7"},
	} {
		if _, err := Calibrate(t.Context(), c.picture(t, 1), c.rough, named(t, c.told)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v, want %q", name, err, c.want)
		}
	}
}

func TestAWavelengthThatIsALittleWrongDrawsAWarning(t *testing.T) {
	r, err := Calibrate(t.Context(), ceria.picture(t, 1), ceria.with(func(s *scene) { s.wavelength *= 1.01 }).guess(5, 1), named(t, "CeO2"))
	if err != nil || !strings.Contains(strings.Join(r.Warnings, "\n"), "the wavelength may be wrong") {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestFlippedAxesAndTheTurnAboutTheBeamAreKept(t *testing.T) {
	picture, rough := ceria.picture(t, 1), ceria.guess(10, 1.05)
	rough.Flip1, rough.Flip2, rough.Rot3 = true, true, 0.3
	for i, j := 0, len(picture.Values)-1; i < j; i, j = i+1, j-1 {
		picture.Values[i], picture.Values[j] = picture.Values[j], picture.Values[i]
	}
	r, err := Calibrate(t.Context(), picture, rough, named(t, "CeO2"))
	if err != nil {
		t.Fatal(err)
	}
	got, want := r.Calibration, ceria.calibration()
	if !got.Flip1 || !got.Flip2 || got.Rot3 != 0.3 || math.Hypot(got.Poni1-want.Poni1, got.Poni2-want.Poni2) > 0.1*pixel ||
		math.Hypot(got.Rot1-want.Rot1, got.Rot2-want.Rot2) > 2e-4 {
		t.Errorf("%+v, want %+v", got, want)
	}
}

func TestAnyOnePanelBecomesAPoniWithEveryPixelInItsPlace(t *testing.T) {
	for i := range 16 {
		turned := func(v geometry.Vector) geometry.Vector {
			return v.Turned(geometry.Vector{Z: 1}, 89*float64(i/4)).Turned(geometry.Vector{X: 1, Y: 2}, 25)
		}
		panel := geometry.FlatPanel{
			Width: 30, Height: 20, Origin: turned(geometry.Vector{X: 0.01, Y: -0.02, Z: 0.1}),
			Fast: turned(geometry.Vector{X: direction(i%2 == 0) * 1e-4}), Slow: turned(geometry.Vector{Y: direction(i%4 < 2) * 2e-4}),
		}
		c, err := calibrationOf(&geometry.Setup{Panels: []geometry.FlatPanel{panel}, Beam: geometry.Beam{Wavelength: 1}}, poni.Calibration{}, 30, 20)
		if err != nil {
			t.Fatal(err)
		}
		again, err := setupOf(c, 30, 20)
		if err != nil {
			t.Fatal(err)
		}
		for _, at := range [][2]float64{{0, 0}, {30, 0}, {0, 20}} {
			if got, want := again.Panels[0].At(at[0], at[1]), panel.At(at[0], at[1]); got.Plus(-1, want).Length() > 1e-10 {
				t.Errorf("panel %d: %v is at %v, want %v", i, at, got, want)
			}
		}
	}
}

func TestARunRepeatsItselfAndCanBeInterrupted(t *testing.T) {
	first, err := Calibrate(t.Context(), ceria.picture(t, 1), ceria.guess(10, 1.05), named(t, "CeO2"))
	second, _ := Calibrate(t.Context(), ceria.picture(t, 1), ceria.guess(10, 1.05), named(t, "CeO2"))
	if err != nil || first.Calibration != second.Calibration || !reflect.DeepEqual(first.Rings, second.Rings) {
		t.Errorf("%+v, then %+v: %v", first, second, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Calibrate(ctx, ceria.picture(t, 1), ceria.guess(10, 1.05), named(t, "CeO2")); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}
