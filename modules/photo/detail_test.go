package photo_test

import (
	"image"
	"math"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/photo"
)

// gaussianAt blurs the first channel at one pixel, the slow way.
func gaussianAt(p picture, x, y int, sigma float64) float64 {
	var sum, total float64
	reach := int(math.Ceil(3 * sigma))
	for dy := -reach; dy <= reach; dy++ {
		for dx := -reach; dx <= reach; dx++ {
			weight := math.Exp(-float64(dx*dx+dy*dy) / (2 * sigma * sigma))
			sum, total = sum+weight*p.clamped(x+dx, y+dy, 0), total+weight
		}
	}
	return sum / total
}

func TestSharpenIsAnUnsharpMask(t *testing.T) {
	in := coloured(messages.Lab, 45, 30, func(x, y, c int) float64 { return 100 * noise(x, y, c) })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, radius := range []float64{0.3, 1, 4} {
			expect(t, radius, run(t, driver, in, photo.Sharpen{Amount: new(1.5), Radius: radius, Threshold: new(5.0)}), 1e-3, func(x, y, c int) float64 {
				if c > 0 {
					return in.at(x, y, c)
				}
				detail := in.at(x, y, 0) - gaussianAt(in, x, y, radius)
				return in.at(x, y, 0) + 1.5*math.Copysign(max(math.Abs(detail)-5, 0), detail)
			})
		}
	})
}

func TestLocalContrastAmplifiesAFaintWaveAsAGaussianPredicts(t *testing.T) {
	const frequency = 2 * math.Pi / 80
	wave := func(x, y int) float64 { return math.Sin(frequency * (0.6*float64(x) + 0.8*float64(y))) }
	in := coloured(messages.Lab, 400, 200, func(x, y, _ int) float64 { return 50 + wave(x, y) })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, sigma := range []float64{2, 7, 20} {
			out := run(t, driver, in, photo.LocalContrast{Amount: new(1.0), Radius: sigma / 400})
			gains := [3]float64{2 - math.Exp(-sigma*sigma*frequency*frequency/2), 1, 1}
			expect(t, sigma, out.cut(out.Bounds().Inset(70)), 0.02, func(x, y, c int) float64 { return 50 + gains[c]*wave(x, y) })
		}
	})
}

func TestDenoiseRemovesNoiseAndKeepsEdges(t *testing.T) {
	truth := coloured(messages.RGB, 96, 64, func(x, y, c int) float64 {
		if x+y/2 < 60 {
			return [3]float64{0.5, 0.2, 0.1}[c]
		}
		return [3]float64{0.05, 0.1, 0.2}[c]
	})
	noisy := coloured(messages.RGB, 96, 64, func(x, y, c int) float64 {
		return truth.at(x, y, c) + 0.05*math.Sqrt(truth.at(x, y, c))*(noise(x, y, c)-0.5)
	})
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		expect(t, "no strength", run(t, driver, noisy, photo.Denoise{Luma: new(0.0), Chroma: new(0.0)}), 1e-6, noisy.at)
		if before, after := psnr(noisy, truth), psnr(run(t, driver, noisy, photo.Denoise{Luma: new(1.0)}), truth); after < before+3 {
			t.Errorf("went from %.1f dB to %.1f, want 3 more", before, after)
		}
		expect(t, "a clean edge, to a tenth of its height", run(t, driver, truth, photo.Denoise{}), 0.045, truth.at)
	})
}

func TestOrientFollowsEXIF(t *testing.T) {
	const width, height = 150, 70
	// The stored pixel that each orientation shows at (x, y), from the EXIF standard.
	stored := func(orientation, x, y int) (int, int) {
		p := [...]image.Point{
			{x, y}, {x, y}, {width - 1 - x, y}, {width - 1 - x, height - 1 - y}, {x, height - 1 - y},
			{y, x}, {y, height - 1 - x}, {width - 1 - y, height - 1 - x}, {width - 1 - y, x},
		}[orientation]
		return p.X, p.Y
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		in, camera := coloured(messages.RGB, width, height, noise), plainCamera("RGGB")
		in.Meta = photo.Meta{Camera: camera}
		check := func(out picture, orientation int) {
			t.Helper()
			expect(t, orientation, out, 0, func(x, y, c int) float64 {
				x, y = stored(orientation, x, y)
				return in.at(x, y, c)
			})
			if out.Width*out.Height != width*height {
				t.Errorf("orientation %d gives %v", orientation, out.Image)
			}
		}
		for camera.Orientation = range 9 {
			check(run(t, driver, in, photo.Orient{}, photo.Orient{}), camera.Orientation)
		}
		check(run(t, driver, in, photo.Orient{Rotate: 270}), 3)
		check(run(t, driver, in, photo.Orient{Mirror: true}), 7)
		check(run(t, driver, in, photo.Orient{IgnoreCamera: true, Rotate: 90}), 6)
	})
}

func TestCrop(t *testing.T) {
	in := coloured(messages.RGB, 30, 20, noise)
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		out := run(t, driver, in, photo.Crop{Left: 3, Top: 5, Width: 11})
		expect(t, "crop", out, 0, func(x, y, c int) float64 { return in.at(x+3, y+5, c) })
		if out.Width != 11 || out.Height != 15 {
			t.Errorf("got %v, want 11×15", out.Image)
		}
	})
}

func TestResize(t *testing.T) {
	slope := func(x, y float64, c int) float64 { return (x + 2*y + float64(c)) / 1000 }
	in := coloured(messages.RGB, 300, 200, func(x, y, c int) float64 { return slope(float64(x), float64(y), c) })
	checks := coloured(messages.RGB, 300, 200, func(x, y, _ int) float64 { return float64((x + y) % 2) })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for resize, size := range map[photo.Resize]image.Point{
			{}: {300, 200}, {Width: 1000}: {300, 200}, {Width: 100}: {100, 67}, {Width: 100, Height: 50}: {75, 50},
			{Scale: 1.5}: {450, 300}, {Height: 100, Scale: 0.5}: {75, 50}, {Scale: 0.0001}: {1, 1},
		} {
			out := run(t, driver, in, resize)
			if out.Bounds().Size() != size {
				t.Fatalf("%+v gives %v, want %v", resize, out.Image, size)
			}
			expect(t, resize, out.cut(out.Bounds().Inset(min(3, size.X/2))), 2e-5, func(x, y, c int) float64 {
				return slope((float64(x)+0.5)*300/float64(size.X)-0.5, (float64(y)+0.5)*200/float64(size.Y)-0.5, c)
			})
		}
		expectColour(t, "aliasing", run(t, driver, checks, photo.Resize{Scale: 0.3}), 0.01, [3]float64{0.5, 0.5, 0.5})
		expect(t, "same size", run(t, driver, checks, photo.Resize{}), 0, checks.at)
	})
}
