package photo_test

import (
	"image"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

func TestHotPhotositesGoAndStarsStay(t *testing.T) {
	sky := func(x, y, colour int) float64 {
		dx, dy := float64(x%20-10), float64(y%20-10)
		return 0.04*float64(1+colour) + 0.8*math.Exp(-(dx*dx+dy*dy)/(2*0.6*0.6))
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, sensor := range []string{"RGGB", "GBRG", "X-Trans"} {
			clean := shoot(usualCamera(sensor), 120, 80, sky)
			hot := shoot(usualCamera(sensor), 120, 80, func(x, y, colour int) float64 {
				if x%20 == y/20 && y%20 == x/20 { // all colours, a corner and edges
					return 0.5
				}
				return sky(x, y, colour)
			})
			expect(t, sensor, run(t, driver, hot, photo.Repair{}), 18, clean.at) // the black levels differ by so much
			expectSame(t, sensor, run(t, driver, hot, photo.Repair{KeepHot: true}), hot)
		}
	})
}

func TestStraighteningTurnsClockwiseAndLeavesNoEmptyCorner(t *testing.T) {
	in := coloured(messages.RGB, 300, 200, func(x, y, c int) float64 { return [3]float64{float64(x), float64(y), 1}[c] })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		out := run(t, driver, in, photo.Straighten{Degrees: 10})
		// A rectangle of 3:2, turned by 10°, is 200 high if its own height is 200 / (cos 10° + 1.5 sin 10°).
		if out.Width != 240 || out.Height != 160 {
			t.Fatalf("got %v", out.Image)
		}
		expect(t, "turned", out.cut(out.Bounds().Inset(1)), 0.001, func(x, y, c int) float64 {
			// With y downwards, a clockwise turn multiplies by a positive angle.
			source := complex(float64(x)-119.5, float64(y)-79.5) / complex(math.Cos(math.Pi/18), math.Sin(math.Pi/18))
			return [3]float64{149.5 + real(source), 99.5 + imag(source), 1}[c]
		})
	})
}

func TestACropTakesAShapeFromTheMiddle(t *testing.T) {
	in, driver := coloured(messages.RGB, 300, 200, noise), drivertest.Open(t, kernels.CPU)
	for crop, want := range map[photo.Crop]image.Rectangle{
		{Aspect: 1}: image.Rect(50, 0, 250, 200), {Aspect: 3}: image.Rect(0, 50, 300, 150), {Left: 200, Aspect: 1}: image.Rect(200, 50, 300, 150),
	} {
		out := run(t, driver, in, crop)
		if out.Bounds().Size() != want.Size() {
			t.Fatalf("%+v gave %v", crop, out.Image)
		}
		expect(t, crop, out, 0, func(x, y, c int) float64 { return in.at(x+want.Min.X, y+want.Min.Y, c) })
	}
}

func TestDenoisingFollowsTheISO(t *testing.T) {
	driver, random := drivertest.Open(t, kernels.CPU), rand.New(rand.NewPCG(1, 1))
	scene := func(x, _, _ int) float64 { return 0.05 + 0.2*float64(x/40%2) }
	const variance = 2e-3 // over the light, at ISO 6400
	camera := plainCamera("RGGB")
	in := shoot(camera, 160, 120, func(x, y, c int) float64 {
		return scene(x, y, c) + random.NormFloat64()*math.Sqrt(variance*scene(x, y, c))
	})
	deviation := func(follows bool, iso, stated float64) (sum float64) {
		camera.Facts.ISO, camera.Corrections.Noise = iso, stated
		out := run(t, driver, in, photo.Levels{}, photo.Demosaic{}, photo.Denoise{FollowISO: follows})
		out.each(func(x, y, c int) { sum += math.Pow(out.at(x, y, c)-scene(x, y, c), 2) / (160 * 120 * 3) })
		return math.Sqrt(sum)
	}
	fixed := deviation(false, 6400, 0)
	if low, high, stated := deviation(true, 100, 0), deviation(true, 6400, 0), deviation(true, 100, variance); low != fixed || max(high, stated) > 0.6*fixed {
		t.Errorf("the error is %g, and %g following ISO 100, %g following ISO 6400, %g following the file's noise", fixed, low, high, stated)
	}
}

func lensCamera(facts exif.Facts) *raw.Meta {
	camera := plainCamera("linear")
	camera.Facts = facts
	return camera
}

// The numbers are those of Lensfun's database, and the formula that of its manual.
func TestALensIsStraightenedAndFillsTheFrame(t *testing.T) {
	const a, b = 0.01966, -0.051543
	ptlens := func(r float64) float64 { return a*r*r*r + b*r*r + 1 - a - b }
	camera := lensCamera(exif.Facts{Make: "Canon", Model: "PowerShot G2", FocalLength: 7})
	// Lensfun's unit is half the short side, and the rest of the picture is a border that the frame cuts off.
	camera.Corrections.Crop = image.Rect(30, 10, 831, 611)
	in := shoot(camera, 840, 640, func(x, y, c int) float64 { return float64([3]int{x, y, 0}[c]) * 64 / 65535 })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		out := run(t, driver, in, photo.Levels{}, photo.Demosaic{}, photo.Lens{}, photo.Frame{})
		out.filled(func(x, y, c int) float64 { return out.at(x, y, c) * 65535 / 64 })
		// A barrel is first filled at the middle of the long sides, which ptlens leaves in place.
		expect(t, "G2", out, 0.05, func(x, y, c int) float64 {
			dx, dy := float64(x-400), float64(y-300)
			ratio := ptlens(math.Hypot(dx, dy) / 300)
			return [3]float64{430 + dx*ratio, 310 + dy*ratio, 0}[c]
		})
	})
}

func TestLensfunDoesOnlyWhatTheFileLeaves(t *testing.T) {
	driver := drivertest.Open(t, kernels.CPU)
	develop := func(corrections raw.Corrections, lens photo.Lens, scene field) picture {
		camera := lensCamera(exif.Facts{Make: "Canon", Model: "EOS 550D", Lens: "EF-S18-55mm f/3.5-5.6 IS II", FocalLength: 18, FNumber: 3.5})
		camera.Corrections = corrections
		return run(t, driver, shoot(camera, 600, 400, scene), photo.Levels{}, photo.Demosaic{}, lens)
	}
	still := &raw.Warp{Radius: [2]float64{1, 1}, Radial: [3][4]float64{{1}, {1}, {1}}}
	shaded := flawedCamera("linear", 600, 400).Corrections.Gains
	plain := develop(raw.Corrections{}, photo.Lens{Name: "none"}, busy)
	expectSame(t, "both", develop(raw.Corrections{Warp: still, Gains: shaded}, photo.Lens{}, busy), plain)
	expect(t, "gain maps", develop(raw.Corrections{Gains: shaded}, photo.Lens{}, level(0.2)), 1e-5, level(0.2))
	if corner := develop(raw.Corrections{Warp: still}, photo.Lens{}, level(0.2)).at(0, 0, 1); corner < 0.3 {
		t.Errorf("a corner of 0.2 became %g, and the lens loses over half a stop there", corner)
	}
}

func TestAnUnknownLensGetsOneNoticeAndNoCorrection(t *testing.T) {
	in := shoot(lensCamera(exif.Facts{Make: "Canon", Model: "EOS 550D", Lens: "Pinhole 3000", FocalLength: 18}), 60, 40, busy)
	driver := drivertest.Open(t, kernels.CPU)
	plain := run(t, driver, in, photo.Default(photo.Choices{Lens: photo.Lens{Name: "none"}})...)
	for name, graph := range map[string][]modules.Module{
		"Pinhole 3000": photo.Default(photo.Choices{}), "Bottle": photo.Fuse(photo.Default(photo.Choices{Lens: photo.Lens{Name: "Bottle"}})),
	} {
		out := run(t, driver, in, graph...)
		expectSame(t, name, out, plain)
		if notices := out.Meta.(photo.Meta).Notices(); len(notices) != 1 || !strings.Contains(notices[0], name) {
			t.Errorf("%s: got %q", name, notices)
		}
	}
	if notices := plain.Meta.(photo.Meta).Notices(); len(notices) > 0 {
		t.Errorf("got %q with no correction asked for", notices)
	}
}
