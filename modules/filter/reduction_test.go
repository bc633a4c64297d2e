package filter_test

import (
	"fmt"
	"image"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
)

type above struct{ Least int64 }

// bright gives the count, a weighted sum, the least and the greatest step of the samples that it takes.
var bright = filter.NewReduction(func(s above, in *filter.Input[uint32], terms [][]int64, y int) {
	before := in.Row(y-1, 1)
	for i, sample := range in.Row(y, 0) {
		if v := int64(sample); v >= s.Least {
			terms[0][i], terms[1][i], terms[2][i], terms[3][i] = 1, v*int64(i/in.Channels()+y), v, v-int64(before[i])
		}
	}
}, `i64 v = at(x, y, c);
if (v < settings.Least) return;
terms[0] = 1, terms[1] = v * (x + y), terms[2] = v, terms[3] = v - at(x - 1, y - 1, c);`, filter.Sum, filter.Sum, filter.Min, filter.Max)

var spread = filter.NewReduction(func(_ struct{}, in *filter.Input[float32], terms [][]float64, y int) {
	for i, sample := range in.Row(y, 0) {
		terms[0][i], terms[1][i], terms[2][i] = float64(sample), float64(sample), float64(sample)
	}
}, `terms[0] = terms[1] = terms[2] = at(x, y, c);`, filter.Sum, filter.Min, filter.Max)

func measuring[S any, T filter.Term](r *filter.Reduction[S, T], settings S) planner {
	return func(step *modules.Step) error { return r.Plan(step, settings, func(totals []T) any { return totals }) }
}

func TestIntegerTotalsAreExact(t *testing.T) {
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		for _, m := range []modules.Image{shape(messages.Uint32, 1, 1, 1, 1), shape(messages.Uint32, 301, 150, 1, 3), shape(messages.Uint32, 23, 64, 3, 2)} {
			for _, least := range []int64{0, 3 << 30, 1 << 32} {
				at := noise(m, 1)
				_, got := run(t, driver, measuring(bright, above{least}), modules.Image{}, draw(m, at))
				var want []any
				for frame := range m.Frames {
					totals := []int64{0, 0, math.MaxInt64, math.MinInt64}
					for i := range m.Width * m.Height * m.Channels {
						x, y, c := i/m.Channels%m.Width, i/m.Channels/m.Width, i%m.Channels
						if v := int64(at(frame, x, y, c)); v >= least {
							totals = []int64{totals[0] + 1, totals[1] + v*int64(x+y), min(totals[2], v), max(totals[3], v-int64(at(frame, x-1, y-1, c)))}
						}
					}
					want = append(want, totals)
				}
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%v from %d on: got %v, want %v", m, least, got, want)
				}
			}
		}
	})
}

func TestFloatTotalsAreCloseAndAlikeOnEveryDevice(t *testing.T) {
	m := shape(messages.Float32, 1001, 333, 1, 3)
	sample := func(frame, x, y, c int) float32 {
		if x == 70 && y == 70 && frame > 0 {
			return float32([]float64{math.Inf(1), math.NaN()}[frame-1])
		}
		return float32(noise(m, 1)(frame, x, y, c))/1e6 - 1000
	}
	input, first := draw(m, sample), ""
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		_, values := run(t, driver, measuring(spread, struct{}{}), modules.Image{}, input)
		for frame := range m.Frames {
			sum, least, most := 0.0, math.Inf(1), math.Inf(-1)
			for i := range m.Width * m.Height {
				v := float64(sample(frame, i%m.Width, i/m.Width, 0))
				if sum += v; !math.IsNaN(v) {
					least, most = min(least, v), max(most, v)
				}
			}
			got := values[frame].([]float64)
			if fmt.Sprint(got[0]) != fmt.Sprint(sum) && !(math.Abs(got[0]/sum-1) < 1e-12) || got[1] != least || got[2] != most {
				t.Errorf("frame %d has %v, want %v, %v and %v", frame, got, sum, least, most)
			}
		}
		if first == "" {
			first = fmt.Sprint(values)
		}
		if fmt.Sprint(values) != first {
			t.Errorf("got %v, and on the CPU %s", values, first)
		}
	})
}

func TestAReductionRefusesWhatItCannotMeasure(t *testing.T) {
	whole := shape(messages.Uint32, 8, 8, 1, 1)
	part := whole
	part.Region = image.Rect(0, 0, 4, 4)
	foldless := filter.NewReduction(func(above, *filter.Input[uint32], [][]int64, int) {}, "")
	for want, c := range map[string]struct {
		module planner
		input  modules.Image
	}{
		"whole frames":  {measuring(bright, above{}), part},
		"uint32 pixels": {measuring(bright, above{}), shape(messages.Uint8, 8, 8, 1, 1)},
		"one or more":   {measuring(foldless, above{}), whole},
	} {
		if _, err := plan(c.module, kernels.Target{Backend: kernels.CPU}, modules.Image{}, picture{Image: c.input}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
