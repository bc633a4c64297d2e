package photo_test

import (
	"math"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/modules/photo"
)

func TestLevelsScalesAsDcrawDoes(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for sensor := range sensors {
			camera := usualCamera(sensor)
			in := shoot(camera, 41, 14, busy).filled(func(x, y, channel int) float64 { return 20000 * math.Pow(noise(x, y, channel), 4) })
			for levels, gains := range map[photo.Levels][3]float64{
				{}: {2.1, 1, 1.6}, {Balance: "daylight"}: {2.4, 1, 1.3}, {Temperature: 6504}: {2.4, 1, 1.3},
				{Tint: 1}: {4.2, 1, 3.2}, {Tint: -1}: {2.1 / 1.6, 2 / 1.6, 1},
			} {
				expect(t, levels, run(t, driver, in, levels), 2e-6, func(x, y, channel int) float64 {
					return max(in.at(x, y, channel)-float64(camera.Black.At(x, y, channel)), 0) / (16383 - 512) * gains[colourAt(camera, x, y, channel)]
				})
			}
		}
	})
}

func TestTemperatureMakesTungstenGrey(t *testing.T) {
	// Black bodies at 2856 K (CIE illuminant A) and 6504 K, in linear sRGB.
	tungsten, daylight := [3]float64{1.845, 0.826, 0.233}, [3]float64{1.043, 0.984, 1.035}
	in := shoot(plainCamera("linear"), 2, 2, func(_, _, c int) float64 { return 0.3 * tungsten[c] / daylight[c] })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		out := run(t, driver, in, photo.Levels{Temperature: 2856})
		expect(t, "tungsten", out, 0.005, func(x, y, _ int) float64 { return out.at(x, y, 1) })
	})
}

func TestHighlights(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for sensor := range sensors {
			// Grey light saturates green at 1, blue at 1.6 and red at 2.1.
			for _, c := range []struct {
				light, want float64
				module      photo.Highlights
			}{
				{0.8, 0.8, photo.Highlights{}}, {1.3, 1.3, photo.Highlights{}}, {9, 2.1, photo.Highlights{}},
				{0.8, 0.8, photo.Highlights{Method: "clip"}}, {1.3, 1, photo.Highlights{Method: "clip", Threshold: 1}},
			} {
				in := shoot(usualCamera(sensor), 24, 24, func(_, _, _ int) float64 { return c.light })
				out := run(t, driver, in, photo.Levels{}, c.module)
				expect(t, c, out.cut(out.Bounds().Inset(1)), 0.005, func(_, _, _ int) float64 { return c.want })
			}
		}
	})
}

func TestHighlightsMendASensorThatSaturatesBelowItsWhiteLevel(t *testing.T) {
	in := shoot(usualCamera("RGGB"), 16, 16, func(_, _, colour int) float64 { return [3]float64{1.2, 0.945, 1.2}[colour] })
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		expectColour(t, "sky", run(t, driver, in, photo.Levels{}, photo.Highlights{}, photo.Demosaic{}), 0.005, [3]float64{1.2, 1.2, 1.2})
	})
}
