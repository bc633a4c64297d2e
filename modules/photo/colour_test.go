package photo_test

import (
	"math"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/photo"
)

// These change nothing, but make the engine convert.
var (
	asLab = photo.Sharpen{Amount: new(0.0)}
	asRGB = photo.Exposure{}
)

func srgbCode(light float64) float64 {
	if light = min(max(light, 0), 1); light < 0.0031308 {
		return light * 12.92
	}
	return math.Pow(light, 5.0/12)*1.055 - 0.055
}

func luminance(c [3]float64) float64 {
	return 0.212639*c[0] + 0.715169*c[1] + 0.072192*c[2]
}

func TestLabOfPublishedColours(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for rgb, lab := range map[[3]float64][3]float64{
			{1, 0, 0}: {53.24, 80.09, 67.20}, {0, 1, 0}: {87.73, -86.18, 83.18}, {0, 0, 1}: {32.30, 79.19, -107.86},
			{1, 1, 1}: {100, 0, 0}, {0, 0, 0}: {0, 0, 0}, {0.184187, 0.184187, 0.184187}: {50, 0, 0},
			{0.001, 0.001, 0.001}: {0.9033, 0, 0}, {-0.001, -0.001, -0.001}: {-0.9033, 0, 0}, {8, 8, 8}: {216, 0, 0},
		} {
			expectColour(t, rgb, run(t, driver, flat(messages.RGB, rgb), asLab), 0.01, lab)
			expectColour(t, rgb, run(t, driver, flat(messages.RGB, rgb), photo.Matrix{}, asLab), 0.01, lab)
			expectColour(t, lab, run(t, driver, flat(messages.Lab, lab), asRGB), 5e-4, rgb)
		}
	})
}

func TestMatrixAndExposure(t *testing.T) {
	// From ITU-R BT.2087.
	toRec2020 := [3][3]float32{{0.6274, 0.3293, 0.0433}, {0.0691, 0.9195, 0.0114}, {0.0164, 0.0880, 0.8956}}
	product := func(m [3][3]float32, p picture) field {
		return func(x, y, c int) float64 {
			return float64(m[c][0])*p.at(x, y, 0) + float64(m[c][1])*p.at(x, y, 1) + float64(m[c][2])*p.at(x, y, 2)
		}
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		in, camera := coloured(messages.RGB, 37, 5, noise), usualCamera("RGGB")
		expect(t, "Rec. 2020", run(t, driver, in, photo.Matrix{}), 1e-4, product(toRec2020, in))
		expect(t, "exposure", run(t, driver, in, photo.Exposure{Stops: -2}), 0, func(x, y, c int) float64 { return in.at(x, y, c) / 4 })
		in.Meta = photo.Meta{Profile: photo.Camera, Camera: camera}
		expect(t, "camera", run(t, driver, in, photo.Matrix{Profile: photo.SRGB}), 1e-6, product(camera.ToSRGB, in))
	})
}

func TestEncodeRoundsToTheNearestCode(t *testing.T) {
	in := coloured(messages.RGB, 301, 60, func(x, y, c int) float64 { return 1.2*math.Pow(noise(x, y, c), 3) - 0.001 })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		expect(t, "8", run(t, driver, in, photo.Encode{}), 0.505, func(x, y, c int) float64 { return 255 * srgbCode(in.at(x, y, c)) })
		expect(t, "16", run(t, driver, in, photo.Encode{Depth: 16}), 0.7, func(x, y, c int) float64 { return 65535 * srgbCode(in.at(x, y, c)) })
		expect(t, "linear", run(t, driver, in, photo.Encode{Depth: 16, Linear: true}), 0.51, func(x, y, c int) float64 {
			return 65535 * min(max(in.at(x, y, c), 0), 1)
		})
	})
}

func TestToneCurve(t *testing.T) {
	grey := func(light float64) [3]float64 { return [3]float64{light, light, light} }
	straight := photo.Tone{Contrast: 1, Grey: 0.18, White: 1}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for light, shown := range map[float64]float64{-1: 0, 0: 0, 0.05: 0.18, 2: 1, 1e6: 1} {
			expectColour(t, light, run(t, driver, flat(messages.RGB, grey(light)), photo.Tone{Grey: 0.05, White: 2}), 1e-4, grey(shown))
		}
		in := coloured(messages.RGB, 37, 9, func(x, y, c int) float64 { return 0.99 * noise(x, y, c) })
		expect(t, "straight", run(t, driver, in, straight), 1e-6, in.at)

		drained, lifted := straight, straight
		drained.Saturation = -1
		expect(t, "drained", run(t, driver, in, drained), 2e-6, func(x, y, _ int) float64 { return luminance(in.colour(x, y)) })
		lifted.Points = [][2]float64{{0, 0}, {srgbCode(0.1), srgbCode(0.3)}, {1, 1}}
		expectColour(t, "lifted", run(t, driver, flat(messages.RGB, grey(0.1)), lifted), 1e-4, grey(0.3))
	})
}

func TestToneKeepsHueAndOrder(t *testing.T) {
	in := coloured(messages.RGB, 400, 1, func(x, _, c int) float64 { return float64(x+1) / 300 * [3]float64{1, 0.5, 0.25}[c] })
	steep := photo.Tone{Points: [][2]float64{{0, 0}, {0.1, 0.01}, {0.2, 0.8}, {1, 1}}}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, tone := range []photo.Tone{{}, steep} {
			out := run(t, driver, in, tone)
			for x := 1; x < in.Width; x++ {
				if c := out.colour(x, 0); math.Abs(c[1]-(c[0]+2*c[2])/3) > 1e-6 || c[0] < out.at(x-1, 0, 0) || c[0] > 1+1e-6 {
					t.Fatalf("%+v: %v follows %v", tone, c, out.colour(x-1, 0))
				}
			}
		}
	})
}

func TestAutoLevelsStretchesPercentiles(t *testing.T) {
	driver := drivertest.Open(t, kernels.CPU)
	in := coloured(messages.RGB, 100, 100, func(x, y, _ int) float64 { return 0.1 + 0.2*noise(x, y, 0) })
	sorted := slices.Sorted(slices.Values(kernels.View[float32](in.data)))
	black, white := float64(sorted[len(sorted)/20]), float64(sorted[len(sorted)*9/10])
	expect(t, "noise", run(t, driver, in, photo.AutoLevels{Black: new(5.0), White: new(10.0)}), 0.015, func(x, y, c int) float64 {
		return (in.at(x, y, c) - black) / (white - black)
	})
}
