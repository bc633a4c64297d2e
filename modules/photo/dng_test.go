package photo_test

import (
	"image"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/ifd"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// The expected values here follow the formulas of the DNG specification, version 1.7, chapter 7.

// developDNG passes a file whose camera needs no white balance through a graph.
func developDNG(t *testing.T, d dngtest.DNG, scene field, graph ...modules.Module) picture {
	t.Helper()
	d.More[50728] = ifd.Rationals(1, 1, 1)
	d.Scene = func(x, y, channel int) uint16 {
		return uint16(math.Round(min(scene(x, y, channel), 1) * dngtest.White))
	}
	batch, err := raw.Load(d.Write(t, filepath.Join(t.TempDir(), "a.dng")))
	must(t, err)
	out := run(t, drivertest.Open(t, kernels.CPU), picture{batch.Image, batch.Data}, graph...)
	for _, notice := range out.Meta.(photo.Meta).Notices() {
		t.Error(notice)
	}
	return out
}

func level(light float64) field { return func(_, _, _ int) float64 { return light } }

// bilinearly is linear in u and in v, so a gain map of any fineness describes it exactly.
func bilinearly(plane int, u, v float64) float64 {
	return 1 + 0.1*float64(plane) + 0.5*u + 0.2*v + 0.8*u*v
}

// gainMap has 4 × 3 points, from (0.1, 0.2) to (0.85, 0.8).
func gainMap(area image.Rectangle, pitch, plane, planes int, functions ...int) []byte {
	var gains []float32
	for point := range 12 {
		for _, function := range functions {
			gains = append(gains, float32(bilinearly(function, 0.1+0.25*float64(point%4), 0.2+0.3*float64(point/4))))
		}
	}
	return dngtest.Opcode(dngtest.GainMap, area.Min.Y, area.Min.X, area.Max.Y, area.Max.X, plane, planes, pitch, pitch,
		3, 4, 0.3, 0.25, 0.2, 0.1, len(functions), gains)
}

func mappedGain(function, x, y int) float64 {
	const width, height = 120, 80
	return bilinearly(function, min(max((float64(x)+0.5)/float64(width), 0.1), 0.85), min(max((float64(y)+0.5)/float64(height), 0.2), 0.8))
}

func TestGainMapsApplyToTheirPhotosites(t *testing.T) {
	// LibRaw leaves out a column or a row where the masked border is odd.
	for _, border := range []image.Point{{}, {8, 4}, {5, 3}} {
		var maps [][]byte
		for site := range 4 {
			maps = append(maps, gainMap(image.Rect(site%2, site/2, 120, 70), 2, 0, 1, site))
		}
		d := dngtest.DNG{Width: 120, Height: 80, Left: border.X, Top: border.Y, Pattern: "RGGB", More: ifd.Directory{dngtest.List2: dngtest.Opcodes(maps...)}}
		out := developDNG(t, d, level(0.25), photo.Levels{}, photo.Shading{})
		expect(t, border, out, 1e-6, func(x, y, _ int) float64 {
			if x, y = x+120-out.Width, y+80-out.Height; y >= 70 {
				return 0.25
			}
			return 0.25 * mappedGain(x%2+y%2*2, x, y)
		})
	}
}

func TestGainMapsApplyToTheirPlanes(t *testing.T) {
	all := image.Rect(0, 0, 120, 80)
	list := dngtest.Opcodes(gainMap(all, 1, 0, 3, 0, 1, 2), gainMap(all, 1, 1, 2, 5))
	for _, pattern := range []string{"", "GRBG", dngtest.XTrans} {
		d := dngtest.DNG{Width: 120, Height: 80, Pattern: pattern, More: ifd.Directory{dngtest.List3: list}}
		out := developDNG(t, d, level(0.125), photo.Levels{}, photo.Shading{})
		expect(t, pattern, out, 1e-6, func(x, y, colour int) float64 {
			if colour = d.ColourAt(x, y, colour); colour == 0 {
				return 0.125 * mappedGain(0, x, y)
			}
			return 0.125 * mappedGain(colour, x, y) * mappedGain(5, x, y)
		})
	}
}

func TestBlownHighlightsStayWhiteUnderGainMaps(t *testing.T) {
	var bySite [][]byte
	for site := range 4 {
		bySite = append(bySite, gainMap(image.Rect(site%2, site/2, 120, 80), 2, 0, 1, 3*site))
	}
	for tag, list := range map[uint16]ifd.Field{
		dngtest.List2: dngtest.Opcodes(bySite...), dngtest.List3: dngtest.Opcodes(gainMap(image.Rect(0, 0, 120, 80), 1, 0, 3, 9, 4, 0)),
	} {
		d := dngtest.DNG{Width: 120, Height: 80, Pattern: "GBRG", More: ifd.Directory{tag: list}}
		out := developDNG(t, d, level(1), photo.Levels{Balance: "daylight"}, photo.Highlights{}, photo.Shading{}, photo.Demosaic{Method: "bilinear"})
		expect(t, tag, out.cut(out.Bounds().Inset(2)), 0.02, func(x, y, _ int) float64 { return out.at(x, y, 1) })
	}
}

func TestAWhitePointIsARecordedBalance(t *testing.T) {
	d := dngtest.DNG{Width: 64, Height: 64, Pattern: "RGGB", More: ifd.Directory{50729: ifd.Rationals(0.3457, 0.3585)}, Without: []uint16{50728}}
	expectSame(t, "xy", developDNG(t, d, busy, photo.Levels{Unrecorded: "mean"}), developDNG(t, d, busy, photo.Levels{}))
}

// offAxis gives a pixel's offset from a centre at 0.4 and 0.55 of a picture, where the furthest corner is at 1.
func offAxis(x, y, width, height int) (dx, dy, unit float64) {
	cx, cy := 0.4*float64(width-1), 0.55*float64(height-1)
	unit = math.Hypot(float64(width-1)-cx, cy)
	return (float64(x) - cx) / unit, (float64(y) - cy) / unit, unit
}

var vignette = dngtest.Opcode(dngtest.FixVignetteRadial, 0.9, -0.4, 0.5, 0.2, 0.1, 0.4, 0.55)

func vignetteGain(x, y, width, height int) float64 {
	dx, dy, _ := offAxis(x, y, width, height)
	r := math.Hypot(dx, dy)
	return 1 + 0.9*r*r - 0.4*math.Pow(r, 4) + 0.5*math.Pow(r, 6) + 0.2*math.Pow(r, 8) + 0.1*math.Pow(r, 10)
}

func TestVignettingIsUndone(t *testing.T) {
	d := dngtest.DNG{Width: 600, Height: 400, Pattern: "RGGB", More: ifd.Directory{dngtest.List3: dngtest.Opcodes(vignette)}}
	out := developDNG(t, d, level(0.25), photo.Levels{}, photo.Shading{})
	expect(t, "vignette", out, 0.25*0.001, func(x, y, _ int) float64 { return 0.25 * vignetteGain(x, y, 600, 400) })
}

var warpTerms = [3][]float64{{0.99, -0.08, 0.02, 0, 0.003, -0.002}, {0.98, -0.09, 0, 0.01, 0, 0}, {0.97, -0.07, 0.01, 0.005, -0.004, 0.001}}

func warped(x, y, colour, width, height int) [2]float64 {
	dx, dy, unit := offAxis(x, y, width, height)
	k, r := warpTerms[colour], math.Hypot(dx, dy)
	f := k[0] + k[1]*r*r + k[2]*math.Pow(r, 4) + k[3]*math.Pow(r, 6)
	return [2]float64{
		float64(x) + unit*(f*dx+k[4]*2*dx*dy+k[5]*(r*r+2*dx*dx)-dx),
		float64(y) + unit*(f*dy+k[5]*2*dx*dy+k[4]*(r*r+2*dy*dy)-dy),
	}
}

// perPixel is the slope of a ramp, in which a sample's value says where it was taken from.
const perPixel = 20.0 / dngtest.White

func ramp(axis int) field {
	return func(x, y, _ int) float64 { return perPixel * float64([2]int{x, y}[axis]) }
}

func TestAWarpTakesEachColourFromItsPlace(t *testing.T) {
	warp := dngtest.Opcode(dngtest.WarpRectilinear, 3, warpTerms[0], warpTerms[1], warpTerms[2], 0.4, 0.55)
	graph := []modules.Module{photo.Levels{}, photo.Shading{}, photo.Demosaic{}, photo.Lens{Name: "none"}}
	for axis := range 2 {
		for name, c := range map[string]struct {
			list      ifd.Field
			gain      func(x, y int) float64
			tolerance float64
		}{
			"alone":        {dngtest.Opcodes(warp), func(int, int) float64 { return 1 }, 0.01},
			"then shading": {dngtest.Opcodes(warp, vignette), func(x, y int) float64 { return vignetteGain(x, y, 600, 400) }, 0.3},
		} {
			out := developDNG(t, dngtest.DNG{Width: 600, Height: 400, More: ifd.Directory{dngtest.List3: c.list}}, ramp(axis), graph...)
			out.filled(func(x, y, colour int) float64 { return out.at(x, y, colour) / perPixel / c.gain(x, y) })
			expect(t, name, out, c.tolerance, func(x, y, colour int) float64 { return warped(x, y, colour, 600, 400)[axis] })
		}
	}
}

func TestTheDefaultCropCountsFromTheActiveArea(t *testing.T) {
	for axis, origin := range [2]int{24, 7} {
		d := dngtest.DNG{Width: 128, Height: 96, Left: 5, Top: 4, Pattern: "RGGB", More: ifd.Directory{50719: ifd.Shorts(24, 7), 50720: ifd.Rationals(80, 60)}}
		out := developDNG(t, d, ramp(axis), photo.Levels{}, photo.Demosaic{Method: "bilinear"}, photo.Frame{})
		if out.Width != 80 || out.Height != 60 {
			t.Fatalf("got %v", out.Image)
		}
		expect(t, axis, out, 1e-6, func(x, y, c int) float64 { return ramp(axis)(x, y, c) + perPixel*float64(origin) })
	}
}

func TestTheDefaultScaleMakesACircleRound(t *testing.T) {
	d := dngtest.DNG{Width: 200, Height: 100, More: ifd.Directory{50718: ifd.Rationals(0.75, 1.5), 50719: ifd.Shorts(20, 10), 50720: ifd.Shorts(160, 80)}}
	hill := func(dx, dy float64) float64 { return 0.8 * math.Exp(-(dx*dx+dy*dy)/900) }
	out := developDNG(t, d, func(x, y, _ int) float64 { return hill((float64(x)-99.5)*0.75, (float64(y)-49.5)*1.5) }, photo.Levels{}, photo.Demosaic{}, photo.Frame{})
	if out.Width != 120 || out.Height != 120 {
		t.Fatalf("got %v", out.Image)
	}
	expect(t, "hill", out, 0.002, func(x, y, _ int) float64 { return hill(float64(x)-59.5, float64(y)-59.5) })
}

func TestTheBaselineExposureCountsOnlyIfAsked(t *testing.T) {
	d := dngtest.DNG{Width: 32, Height: 32, More: ifd.Directory{50730: ifd.Rationals(-1.5)}}
	for exposure, stops := range map[photo.Exposure]float64{{Stops: 1}: 1, {Baseline: true}: -1.5, {Baseline: true, Stops: 1}: -0.5} {
		expect(t, exposure, developDNG(t, d, level(0.25), photo.Levels{}, photo.Demosaic{}, exposure), 1e-6, level(0.25*math.Exp2(stops)))
	}
}

func TestBadPixelsAreFilledFromTheirNeighbours(t *testing.T) {
	// The list counts from the corner of the masked border, in rows and then columns.
	bad := []image.Rectangle{image.Rect(30, 20, 31, 21), image.Rect(32, 20, 33, 21), image.Rect(50, 0, 51, 64), image.Rect(10, 40, 22, 49)}
	list := dngtest.Opcodes(
		dngtest.Opcode(dngtest.FixBadPixelsList, 0, 2, 2, 24, 36, 24, 38, 4, 56, 68, 57, 44, 16, 53, 28),
		dngtest.Opcode(dngtest.FixBadPixelsConstant, 0, 0),
	)
	scene := func(x, y, _ int) float64 { return float64(1000+20*x+10*y+700*(x%2+y%2)) / dngtest.White }
	out := developDNG(t, dngtest.DNG{Width: 80, Height: 64, Left: 6, Top: 4, Pattern: "RGGB", More: ifd.Directory{dngtest.List1: list}}, func(x, y, c int) float64 {
		switch {
		case slices.ContainsFunc(bad, image.Pt(x, y).In):
			return 0.1
		case x > 60 && x < 75 && y%9 == 5:
			return 0
		}
		return scene(x, y, c)
	}, photo.Repair{KeepHot: true}, photo.Levels{})
	expect(t, "mended", out, 1e-6, scene)
}

func TestACropModeGetsTheMiddleOfALensCorrection(t *testing.T) {
	corners := func(model string, equivalent int, lens photo.Lens) picture {
		d := dngtest.DNG{Width: 300, Height: 200, More: ifd.Directory{271: ifd.Text("Canon"), 272: ifd.Text(model), 34665: ifd.Child(ifd.Directory{
			33437: ifd.Rationals(4), 37386: ifd.Rationals(24), 41989: ifd.Shorts(equivalent), 42036: ifd.Text("EF24-105mm f/4L IS USM"),
		})}}
		batch, err := raw.Load(d.Write(t, filepath.Join(t.TempDir(), "a.dng")))
		must(t, err)
		// With a warp of the file's own, which moves nothing, Lensfun only brightens.
		batch.Image.Meta.(*raw.Meta).Corrections.Warp = &raw.Warp{Radius: [2]float64{1, 1}, Radial: [3][4]float64{{1}, {1}, {1}}}
		in := picture{batch.Image, batch.Data}.filled(level(dngtest.White / 4))
		return run(t, drivertest.Open(t, kernels.CPU), in, photo.Levels{}, photo.Demosaic{}, lens)
	}
	full, cropped := corners("Canon EOS 6D", 24, photo.Lens{}), corners("Canon EOS 6D", 36, photo.Lens{})
	expect(t, "an unknown camera", corners("Canon EOS 9000", 36, photo.Lens{Name: "Canon EF 24-105mm f/4L IS USM"}), 1e-6, cropped.at)
	if got, want := cropped.at(0, 0, 1), full.at(50, 33, 1); math.Abs(got/want-1) > 0.01 || full.at(0, 0, 1) < 1.5*got {
		t.Errorf("the corner is %g in the crop mode, and the full frame has %g there and %g in its own", got, want, full.at(0, 0, 1))
	}
}
