package photo_test

import (
	"math"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/photo"
)

// hueAndSaturation are those of linear light: the middle channel's place between the others, and their spread.
func hueAndSaturation(c [3]float64) (hue, saturation float64) {
	slices.Sort(c[:])
	return (c[1] - c[0]) / (c[2] - c[0]), 1 - c[0]/c[2]
}

func TestBrightColoursKeepTheirHueAndSaturation(t *testing.T) {
	keeping := photo.Tone{Colours: "keep"}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, colour := range [][3]float64{{1, 0.45, 0.05}, {0.35, 0.55, 1}, {1, 0.7, 0.6}, {0.2, 1, 0.3}} {
			wantHue, wantSaturation := hueAndSaturation(colour)
			in := coloured(messages.RGB, 19, 1, func(x, _, c int) float64 { return colour[c] * (0.3 + 0.05*float64(x)) })
			kept, faded := run(t, driver, in, keeping), run(t, driver, in, photo.Tone{})
			for x := range in.Width {
				hue, saturation := hueAndSaturation(kept.colour(x, 0))
				if math.Abs(hue-wantHue) > 1e-4 || saturation < wantSaturation-1e-4 {
					t.Errorf("%v became %v", in.colour(x, 0), kept.colour(x, 0))
				}
			}
			if _, saturation := hueAndSaturation(faded.colour(18, 0)); saturation > wantSaturation-0.02 {
				t.Errorf("%v is too dark to fade", colour)
			}
		}
		expectColour(t, "the sun", run(t, driver, flat(messages.RGB, [3]float64{9, 5, 4}), keeping), 1e-5, [3]float64{1, 1, 1})
		greys := coloured(messages.RGB, 40, 1, func(x, _, _ int) float64 { return float64(x) / 16 })
		expect(t, "greys", run(t, driver, greys, keeping), 1e-5, run(t, driver, greys, photo.Tone{}).at)
	})
}

func TestDisplayP3HoldsWhatSRGBCannot(t *testing.T) {
	// From SMPTE EG 432-1 and IEC 61966-2-1.
	toP3 := [3][3]float64{{0.82246, 0.17754, 0}, {0.03319, 0.96681, 0}, {0.01708, 0.07240, 0.91052}}
	driver := drivertest.Open(t, kernels.CPU)
	develop := func(in picture, profile photo.Profile) picture {
		return run(t, driver, in, photo.Matrix{Profile: profile}, photo.Tone{Colours: "keep"}, photo.Encode{Depth: 16, Linear: true, Profile: profile})
	}
	in := coloured(messages.RGB, 40, 30, noise)
	narrow := develop(in, photo.SRGB)
	expect(t, "within sRGB", develop(in, photo.P3), 3, func(x, y, c int) float64 {
		return toP3[c][0]*narrow.at(x, y, 0) + toP3[c][1]*narrow.at(x, y, 1) + toP3[c][2]*narrow.at(x, y, 2)
	})
	green := flat(messages.RGB, [3]float64{-0.1125, 0.521, -0.0393}) // P3's own
	if c := develop(green, photo.P3).colour(0, 0); c[0]+c[2] > 0.002*c[1] {
		t.Errorf("P3's green is %v in P3", c)
	}
	wantHue, _ := hueAndSaturation(green.colour(0, 0))
	if hue, _ := hueAndSaturation(develop(green, photo.SRGB).colour(0, 0)); math.Abs(hue-wantHue) > 1e-3 {
		t.Errorf("P3's green has the hue %g in sRGB, and had %g", hue, wantHue)
	}
}

func TestAutoExposureUndoesAWrongOne(t *testing.T) {
	develop := func(scene field, stops float64, exposure photo.Exposure) picture {
		d := dngtest.DNG{Width: 256, Height: 160, More: ifd.Directory{50730: ifd.Rationals(2)}}
		return developDNG(t, d, func(x, y, c int) float64 { return scene(x, y, c) * math.Exp2(stops) }, photo.Levels{}, photo.Demosaic{}, exposure)
	}
	auto := photo.Exposure{Auto: true, Baseline: true}
	scene := func(x, y, c int) float64 { return 0.02 * math.Exp2(float64(x/32%4+y/80)) }
	right := develop(scene, 0, auto)
	for _, stops := range []float64{-3, 1.5} {
		expect(t, stops, develop(scene, stops, auto), 0.005, right.at)
	}
	// A grey card comes out near the 118 of 255 that a camera's meter aims at.
	card := run(t, drivertest.Open(t, kernels.CPU), develop(level(0.01), 0, auto), photo.Default(photo.Choices{})[10:]...)
	expect(t, "card", card, 8, level(118))
	thin := developDNG(t, dngtest.DNG{Width: 8000, Height: 24, More: ifd.Directory{}}, level(0.01), photo.Levels{}, photo.Demosaic{}, auto)
	expect(t, "thin", thin, 1e-4, level(develop(level(0.01), 0, auto).at(0, 0, 1)))
	lamp := func(x, _, _ int) float64 { return []float64{0.5, 0.004}[min(x/32, 1)] }
	if lit := develop(lamp, 0, auto).at(0, 0, 1); lit < 1 || lit > 2 {
		t.Errorf("a lamp in a dark room is at %g, and white is 2", lit)
	}
}

func TestAutoBalanceRemovesACastDespiteABrightSky(t *testing.T) {
	cast := [3]float64{0.7, 1, 0.4}
	for _, pattern := range []string{"", "GRBG", dngtest.XTrans} {
		d := dngtest.DNG{Width: 192, Height: 160, Pattern: pattern, More: ifd.Directory{}}
		out := developDNG(t, d, func(x, y, c int) float64 {
			c = d.ColourAt(x, y, c)
			switch {
			case y < 8:
				return [3]float64{0.5, 0.7, 1.2}[c] * cast[c]
			case y < 40:
				return 1 // blown out
			}
			return 0.05 * cast[c]
		}, photo.Levels{Balance: "auto"}, photo.Demosaic{})
		if c := out.colour(100, 100); math.Abs(c[0]/c[1]-1) > 0.04 || math.Abs(c[2]/c[1]-1) > 0.04 {
			t.Errorf("%q: grey is %v", pattern, c)
		}
	}
}
