package photo_test

import (
	"image"
	"math"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/photo"
)

var bilinear = photo.Demosaic{Method: "bilinear"}

func TestBilinearAveragesTheNeighboursThatExist(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, sensor := range []string{"RGGB", "BGGR", "GRBG", "GBRG"} {
			for _, size := range []image.Point{{1, 1}, {2, 2}, {1, 5}, {3, 3}, {47, 10}} {
				camera := plainCamera(sensor)
				in := shoot(camera, size.X, size.Y, noise)
				expect(t, sensor, run(t, driver, in, photo.Levels{}, bilinear), 1e-6, func(x, y, colour int) float64 {
					if camera.Pattern.At(x, y) == colour {
						return in.at(x, y, 0) / 65535
					}
					var sum, count float64
					in.cut(image.Rect(x-1, y-1, x+2, y+2).Intersect(in.Bounds())).each(func(x, y, _ int) {
						if camera.Pattern.At(x, y) == colour {
							sum, count = sum+in.at(x, y, 0), count+1
						}
					})
					return sum / max(count, 1) / 65535
				})
			}
		}
	})
}

func TestDemosaicKeepsAFlatColourToTheEdge(t *testing.T) {
	colour := [3]float64{0.6, 0.2, 0.4}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for sensor := range sensors {
			for _, size := range []image.Point{{12, 12}, {13, 17}, {251, 101}} {
				in := shoot(plainCamera(sensor), size.X, size.Y, func(_, _, c int) float64 { return colour[c] })
				expectColour(t, sensor, run(t, driver, in, photo.Levels{}, photo.Demosaic{}), 2e-5, colour)
			}
		}
	})
}

// knownScenes are drawn four times as fine as the pixels, as a lens would average them.
var knownScenes = map[string]func(x, y float64, channel int) float64{
	"zone plate": func(x, y float64, channel int) float64 {
		return [3]float64{0.9, 0.8, 0.6}[channel] * (0.5 + 0.45*math.Cos((x*x+y*y)/220))
	},
	"star": func(x, y float64, channel int) float64 {
		if math.Sin(24*math.Atan2(y-80, x-80)) > 0 {
			return [3]float64{0.8, 0.75, 0.6}[channel]
		}
		return [3]float64{0.05, 0.08, 0.15}[channel]
	},
	"leaves": func(x, y float64, channel int) float64 {
		for leaf := range 150 {
			if math.Hypot(x-160*noise(leaf, 0, 0), y-160*noise(leaf, 1, 0)) < 2+float64(leaf)/8 {
				return (0.05 + 0.7*noise(leaf, 2, 0)) * (0.7 + 0.6*noise(leaf, 3, channel))
			}
		}
		return 0.2
	},
}

func TestBestDemosaicBeatsBilinear(t *testing.T) {
	driver := drivertest.Open(t, kernels.CPU)
	for name, scene := range knownScenes {
		compareDemosaics(t, driver, name, coloured(messages.RGB, 160, 160, func(x, y, channel int) (mean float64) {
			for i := range 4 {
				mean += scene(float64(x)+float64(i%2)/2, float64(y)+float64(i/2)/2, channel) / 4
			}
			return mean
		}))
	}
}

// A photo at a quarter of its size has all three colours measured in each pixel.
func TestBestDemosaicBeatsBilinearOnPhotos(t *testing.T) {
	driver := drivertest.Open(t, kernels.CPU)
	for _, name := range []string{"gopro-hero6-crop.dng", "canon-g2.crw"} {
		small := run(t, driver, corpusPhoto(t, name), photo.Levels{}, photo.Highlights{Method: "clip"}, bilinear, photo.Resize{Scale: 0.25})
		compareDemosaics(t, driver, name, small)
	}
}

func corpusPhoto(t testing.TB, name string) picture {
	t.Helper()
	batch, err := raw.Load(dngtest.Corpus(t, name))
	must(t, err)
	return picture{batch.Image, batch.Data}
}

func compareDemosaics(t *testing.T, driver devices.Driver, name string, truth picture) {
	t.Helper()
	for sensor, margin := range map[string]float64{"GBRG": 6, "X-Trans": 3} {
		in := shoot(plainCamera(sensor), truth.Width, truth.Height, truth.at)
		plain := psnr(run(t, driver, in, photo.Levels{}, bilinear), truth)
		best := psnr(run(t, driver, in, photo.Levels{}, photo.Demosaic{}), truth)
		t.Logf("%s, %s: %.1f dB against %.1f, %+.1f", name, sensor, best, plain, best-plain)
		if best < plain+margin {
			t.Errorf("%s, %s: want a margin of %g dB", name, sensor, margin)
		}
	}
}

// psnr is the peak signal-to-noise ratio of all samples, the edges too, as a screen shows them.
func psnr(got, truth picture) float64 {
	var sum, count float64
	got.each(func(x, y, channel int) {
		distance := srgbCode(got.at(x, y, channel)) - srgbCode(truth.at(x, y, channel))
		sum, count = sum+distance*distance, count+1
	})
	return -10 * math.Log10(sum/count)
}
