package detector_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/poni"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestProfilesAgreeWithPyFAI(t *testing.T) {
	b, e := newBench(t), recordedExposure(t)
	var pyFAI struct {
		Profiles []struct {
			Poni                     string
			Settings                 map[string]any
			Centre, Count, Sum, Mean []float64
		}
	}
	readRecorded(t, "pyfai.json", &pyFAI)
	for _, want := range pyFAI.Profiles {
		calibration, err := poni.ReadFile("testdata/" + want.Poni)
		check(t, err)
		module := detector.Profile{Bins: len(want.Count), Geometry: detector.Geometry{Poni: calibration}}
		applySettings(t, want.Settings, &module)
		got := measure[detector.RadialProfile](b, e, module)[0]
		for i, bin := range got.Bins {
			// pyFAI computes in float32, so that a pixel on an edge may fall on its other side.
			moved := math.Abs(float64(bin.Count) - want.Count[i])
			same := near(float64(bin.Sum), want.Sum[i], 1e-6) && (bin.Count == 0 || near(bin.Mean(), want.Mean[i], 1e-5))
			if !near(got.Centre(i), want.Centre[i], 1e-6) || !same && (moved == 0 || moved > 2 || !near(bin.Mean(), want.Mean[i], 2e-3)) {
				t.Errorf("%s %v: at %g %+v with mean %g, want at %g sum %g, count %g and mean %g",
					want.Poni, want.Settings, got.Centre(i), bin, bin.Mean(), want.Centre[i], want.Sum[i], want.Count[i], want.Mean[i])
			}
		}
	}
}

var squareOn = frame.Geometry{Wavelength: 1, Distance: 0.05, PixelX: 1e-4, PixelY: 1e-4, BeamX: 100.3, BeamY: 70.1}

func TestAFlatFrameWithGapsHasAFlatProfile(t *testing.T) {
	pixels := slices.Repeat([]int32{5}, 211*150)
	for i := range pixels {
		if i%211 > 90 && i%211 < 110 {
			pixels[i] = detector.BadPixel
		}
	}
	e := exposure{width: 211, frames: [][]int32{pixels}, series: frame.Series{Geometry: squareOn}}
	got, counted := measure[detector.RadialProfile](newBench(t), e, detector.Profile{Bins: 100})[0], int64(0)
	for i, bin := range got.Bins {
		if counted += bin.Count; bin.Count > 0 && bin.Mean() != 5 || bin.Count == 0 && !math.IsNaN(bin.Mean()) {
			t.Errorf("bin %d is %+v with mean %g", i, bin, bin.Mean())
		}
	}
	if got.Bins[0].Count != 0 || got.Bins[99].Count == 0 || counted != (211-19)*150 {
		t.Errorf("%d pixels from %+v to %+v: want all but the gap's, none in the first bin and some in the last", counted, got.Bins[0], got.Bins[99])
	}
}

// wildExposure has frames of pixels from the whole range of int32, and one of the largest valid value.
func wildExposure() exposure {
	const width, height = 301, 233
	random := rand.New(rand.NewPCG(3, 4))
	e := exposure{width: width, series: frame.Series{Geometry: squareOn}}
	for _, rarity := range []int{2, 100} {
		pixels := make([]int32, width*height)
		for i := range pixels {
			if pixels[i] = random.Int32N(1 << 16); random.IntN(rarity) == 0 {
				pixels[i] = []int32{detector.BadPixel, detector.SaturatedPixel, -1, int32(random.Uint32())}[random.IntN(4)]
			}
		}
		e.frames = append(e.frames, pixels)
	}
	e.frames = append(e.frames, slices.Repeat([]int32{math.MaxInt32 - 1}, width*height))
	return e
}

func TestProfileSumsAreExact(t *testing.T) {
	b, e := newBench(t), wildExposure()
	for _, bins := range []int{1, 37, 5000, 65535} {
		module := detector.Profile{Bins: bins, Unit: detector.UnitTwoTheta, Min: 1, Max: 26, SolidAngle: bins%2 == 1}
		for f, got := range measure[detector.RadialProfile](b, e, module) {
			want := make([]struct{ sum, count, weight float64 }, bins)
			for i, value := range e.frames[f] {
				angle := math.Atan(math.Hypot(float64(i%e.width)+0.5-squareOn.BeamX, float64(i/e.width)+0.5-squareOn.BeamY) / 500)
				bin := int(math.Floor((angle*180/math.Pi - 1) / 25 * float64(bins)))
				if bin >= 0 && bin < bins && value != detector.BadPixel && value != detector.SaturatedPixel {
					want[bin].sum += float64(value)
					want[bin].count++
					want[bin].weight += math.Pow(math.Cos(angle), float64(3*(bins%2)))
				}
			}
			for i, bin := range got.Bins {
				if w := want[i]; float64(bin.Sum) != w.sum || float64(bin.Count) != w.count || !near(bin.Weight(), w.weight, 1e-8) {
					t.Fatalf("frame %d, bin %d of %d: %+v, want %+v", f, i, bins, bin, w)
				}
			}
		}
	}
}

func TestProfileRefusesWhatItCannotDo(t *testing.T) {
	b, e := newBench(t), recordedExposure(t)
	for words, module := range map[string]detector.Profile{
		"65535": {Bins: 1 << 16}, `"s"`: {Unit: "s"}, "min < max": {Min: 3, Max: 2}, "detector ends": {Min: 30}, "-1 to 1": {PolarisationFactor: 95},
	} {
		b.refuses(e, module, words)
	}
	e.series.Geometry.Wavelength = 0
	b.refuses(e, detector.Profile{}, "no wavelength")
	measure[detector.RadialProfile](b, e, detector.Profile{Unit: detector.UnitTwoTheta})
	e.series.Geometry = frame.Geometry{}
	b.refuses(e, detector.Profile{}, "no distance, no pixel size, no beam centre")
}
