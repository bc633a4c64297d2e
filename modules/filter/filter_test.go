package filter_test

import (
	"image"
	"math"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
)

type reach struct{ N int }

const slopeOnGPU = `return at(x + settings.N, y - settings.N, c) - at(x - settings.N, y + settings.N, c) + 3 * x + y;`

var (
	slopeBySample = filter.New(func(r reach, in *filter.Input[uint16], x, y, c int) int32 {
		return int32(in.At(x+r.N, y-r.N, c)) - int32(in.At(x-r.N, y+r.N, c)) + int32(3*x+y)
	}, slopeOnGPU)

	slopeByRow = filter.NewRows(func(r reach, in *filter.Input[uint16], out []int32, x, y int) {
		above, below := in.Row(y-r.N, r.N), in.Row(y+r.N, r.N)
		for i := range out {
			out[i] = int32(above[i+2*r.N*in.Channels()]) - int32(below[i]) + int32(3*(x+i/in.Channels())+y)
		}
	}, slopeOnGPU)

	// lessDark takes a picture of one channel, some way off, from each channel of another.
	lessDark = filter.NewPair(func(r reach, a *filter.Input[uint16], b *filter.Input[int8], out []float32, _, y int) {
		dark := b.Row(y+r.N, r.N)
		for i, sample := range a.Row(y, 0) {
			out[i] = float32(sample) - float32(dark[i/a.Channels()])/2
		}
	}, `return at(x, y, c) - at2(x - settings.N, y + settings.N, 0) / 2.0f;`)
)

var regions = []image.Rectangle{image.Rect(0, 0, 37, 21), image.Rect(9, 5, 30, 15), image.Rect(0, 20, 1, 21), image.Rect(33, 0, 37, 4)}

func TestAFilterOfFloatsTakesAnySamples(t *testing.T) {
	stretch := filter.New(func(_ reach, in *filter.Input[float32], x, y, c int) float32 { return in.At(x-1, y, c)/4 - 10 }, `return at(x - 1, y, c) / 4 - 10;`)
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		in, out := shape(messages.Int16, 37, 21, 3, 2), shape(messages.Uint8, 37, 21, 3, 2)
		out.Region = regions[1]
		at := func(frame, x, y, c int) int { return 60*x - 25*y + 5*c + frame }
		want := draw(out, func(frame, x, y, c int) uint8 {
			return uint8(min(max(math.RoundToEven(float64(at(frame, x-1, y, c))/4-10), 0), 255))
		})
		got, _ := run(t, driver, planning(stretch, reach{}), out, draw(in, func(frame, x, y, c int) int16 { return int16(at(frame, x, y, c)) }))
		expect[uint8](t, got, want)
	})
}

func TestSamplesAndRowsGiveEveryRegion(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, region := range regions {
			for _, n := range []int{0, 2, 50} {
				in, out := shape(messages.Uint16, 37, 21, 3, 2), shape(messages.Int32, 37, 21, 3, 2)
				in.Region, out.Region = region.Inset(-n).Intersect(in.Bounds()), region
				at := noise(in, 1)
				input := draw(in, func(frame, x, y, c int) uint16 { return uint16(at(frame, x, y, c)) })
				want := draw(out, func(frame, x, y, c int) int32 {
					return int32(uint16(at(frame, x+n, y-n, c))) - int32(uint16(at(frame, x-n, y+n, c))) + int32(3*x+y)
				})
				for _, f := range []*filter.Filter[reach]{slopeBySample, slopeByRow} {
					got, _ := run(t, driver, planning(f, reach{n}), out, input)
					expect[int32](t, got, want)
				}
			}
		}
	})
}

func TestAPairOfInputs(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, region := range regions {
			for _, frames := range [][2]int{{1, 1}, {3, 3}, {3, 1}, {1, 3}} {
				a, b := shape(messages.Uint16, 37, 21, 2, frames[0]), shape(messages.Int8, 37, 21, 1, frames[1])
				out := shape(messages.Float32, 37, 21, 2, max(frames[0], frames[1]))
				b.Region, out.Region = region.Inset(-2).Intersect(b.Bounds()), region // and a is whole
				first := func(frame, x, y, c int) uint16 { return uint16(noise(a, 1)(frame%a.Frames, x, y, c)) }
				second := func(frame, x, y, c int) int8 { return int8(noise(b, 2)(frame%b.Frames, x, y, c)) }
				got, _ := run(t, driver, planning(lessDark, reach{2}), out, draw(a, first), draw(b, second))
				expect[float32](t, got, draw(out, func(frame, x, y, c int) float32 {
					return float32(first(frame, x, y, c)) - float32(second(frame, x-2, y+2, 0))/2
				}))
			}
		}
	})
}

func TestWrongInputsAreRefused(t *testing.T) {
	first, out := picture{Image: shape(messages.Uint16, 8, 8, 1, 3)}, shape(messages.Float32, 8, 8, 1, 3)
	for want, others := range map[string][]picture{
		"has 1 inputs, and takes 2": nil,
		"of one size":               {{Image: shape(messages.Int8, 8, 7, 1, 3)}},
		"as many frames":            {{Image: shape(messages.Int8, 8, 8, 1, 2)}},
		"makes float32 of int8":     {{Image: shape(messages.Uint8, 8, 8, 1, 1)}},
	} {
		_, err := plan(planning(lessDark, reach{}), kernels.Target{Backend: kernels.CPU}, out, append([]picture{first}, others...)...)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := plan(planning(slopeByRow, reach{}), kernels.Target{Backend: kernels.CPU}, modules.Image{}, first); err == nil {
		t.Error("a filter was planned with no output")
	}
}
