package detector_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/pixelmap"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestCorrectedRegionsEqualAPlainLoop(t *testing.T) {
	const limit, pixels = 5000, floatWidth * floatHeight
	random, floats := rand.New(rand.NewPCG(5, 6)), wildFloats(4)
	dark, flat, counts := make([]float32, pixels), make([]float32, pixels), make([][]int32, len(floats))
	for i := range pixels {
		dark[i], flat[i] = random.Float32()*3, 0.5+random.Float32()
		for f := range counts {
			counts[f] = append(counts[f], []int32{random.Int32N(limit+9) - 5, detector.BadPixel}[random.IntN(50)/49])
		}
	}
	for i, unusable := range []float32{nan32, inf32, -inf32} {
		dark[300+i], flat[400+i] = unusable, unusable
	}
	flat[500], flat[501] = 0, -1

	regions := []detector.Region{detector.Box(-5, -5, 999, 999), detector.Box(10, 20, 15, 22), detector.Box(400, 0, 500, 10), detector.Ring(40, 15)}
	holds := []func(x, y float64) bool{
		func(_, _ float64) bool { return true },
		func(x, y float64) bool { return x > 10 && x < 15 && y > 20 && y < 22 },
		func(_, _ float64) bool { return false },
		func(x, y float64) bool {
			d := 1 / (2 * math.Sin(math.Atan(math.Hypot(x-100, y-80)/1000)/2))
			return d > 15 && d <= 40
		},
	}
	series := frame.Series{Limit: limit, Geometry: frame.Geometry{Wavelength: 1, Distance: 0.1, PixelX: 1e-4, PixelY: 1e-4, BeamX: 100, BeamY: 80}}
	darkMap, flatMap := pixelmap.New(floatWidth, floatHeight, dark), pixelmap.New(floatWidth, floatHeight, flat)
	b := newBench(t)
	for _, c := range []struct {
		float bool
		sum   int
		detector.Corrections
	}{
		{true, 0, detector.Corrections{}},
		{true, 0, detector.Corrections{Dark: darkMap, Flat: flatMap, Monitor: "2.5"}},
		{false, 0, detector.Corrections{Monitor: "2.5"}},
		{false, 0, detector.Corrections{Flat: flatMap}},
		{false, 3, detector.Corrections{Dark: darkMap, Monitor: "2.5"}},
	} {
		source, group := sliceOf(messages.Int32, series, false, counts), max(c.sum, 1)
		if c.float {
			source = sliceOf(messages.Float32, series, false, floats)
		}
		// corrected is NaN for a pixel that counts nowhere, and +Inf for a saturated one.
		corrected := func(first, i int) float64 {
			sum, summed := 0.0, min(group, len(counts)-first)
			for f := first; f < first+summed; f++ {
				value := float64(counts[f][i])
				if c.float {
					value = float64(floats[f][i])
				}
				if math.IsInf(value, 0) || value == detector.BadPixel {
					value = math.NaN()
				} else if value >= limit {
					value = math.Inf(1)
				}
				sum += value
			}
			if c.Dark != nil && i/3 == 100 || c.Flat != nil && (i >= 400 && i < 403 || i/2 == 250) {
				return math.NaN()
			}
			if c.Dark != nil {
				sum -= float64(summed) * float64(dark[i])
			}
			if c.Flat != nil {
				sum /= float64(flat[i])
			}
			if c.Monitor != "" {
				sum /= 2.5 * float64(summed)
			}
			return sum
		}
		for n, got := range b.outcomes(source, detector.Preprocess{Sum: c.sum}, detector.Regions{Regions: regions, Corrections: c.Corrections}) {
			check(t, got.err)
			for r, got := range got.regions {
				want := floatSumOf(holds[r], func(i int) float64 { return corrected(n*group, i) })
				centred := near(got.X, want.X, 1e-11) && near(got.Y, want.Y, 1e-11) || want.Count == 0 && math.IsNaN(got.X) && math.IsNaN(got.Y)
				greatest := got.FloatMax == want.FloatMax || near(got.FloatMax, want.FloatMax, 1e-15)
				if !got.Float || !near(got.FloatSum, want.FloatSum, 1e-11) || got.Count != want.Count || got.Saturated != want.Saturated || !greatest || !centred {
					t.Errorf("%+v, result %d: %+v, want %+v", c, n, got, want)
				}
			}
		}
	}
}

func floatSumOf(holds func(x, y float64) bool, valueAt func(i int) float64) (sum detector.RegionSum) {
	for i := range floatWidth * floatHeight {
		x, y, value := float64(i%floatWidth)+0.5, float64(i/floatWidth)+0.5, valueAt(i)
		if !holds(x, y) || math.IsNaN(value) {
			continue
		}
		if sum.Count+sum.Saturated == 0 || value > sum.FloatMax {
			sum.FloatMax = value
		}
		if math.IsInf(value, 1) {
			sum.Saturated++
			continue
		}
		sum.FloatSum, sum.Count, sum.X, sum.Y = sum.FloatSum+value, sum.Count+1, sum.X+x*value, sum.Y+y*value
	}
	sum.X, sum.Y = sum.X/sum.FloatSum, sum.Y/sum.FloatSum
	return sum
}

func TestRegionsRefuseUnusableCorrections(t *testing.T) {
	b, source := newBench(t), sliceOf(messages.Float32, frame.Series{}, false, wildFloats(1))
	for want, corrections := range map[string]detector.Corrections{
		"the flat has 1 rows and 2 columns, and the frames have 163 rows and 211 columns": {Flat: pixelmap.New(2, 1, []float32{1, 1})},
		"the monitor i0 is not known": {Monitor: "i0"},
	} {
		got := b.outcomes(source, detector.Preprocess{}, detector.Regions{Regions: []detector.Region{detector.Box(0, 0, 5, 5)}, Corrections: corrections})
		if !strings.Contains(fmt.Sprint(got[0].err), want) {
			t.Errorf("%v, want %q", got[0].err, want)
		}
	}
	if err := (detector.Regions{Corrections: detector.Corrections{Monitor: "0"}}).Validate(); !strings.Contains(fmt.Sprint(err), "the monitor is 0") {
		t.Errorf("a monitor of 0: %v", err)
	}
}
