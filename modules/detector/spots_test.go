package detector_test

import (
	"math"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/modules/detector"
)

type dialsRecord struct {
	Thresholds []struct {
		Settings map[string]any
		Strong   int
		CRC32    uint32
	}
	Lists []struct {
		Algorithm string
		Spots     [][5]float64 `json:"x_y_intensity_pixels_resolution"`
	}
	Ice []float64
}

func TestSpotsAgreeWithDIALS(t *testing.T) {
	var dials dialsRecord
	readRecorded(t, "dials.json", &dials)
	b, e := newBench(t), recordedExposure(t)
	for _, want := range dials.Thresholds {
		module := detector.Spots{Checksum: true}
		applySettings(t, want.Settings, &module)
		if got := measure[detector.SpotList](b, e, module)[0]; got.Strong != want.Strong || got.StrongCRC32 != want.CRC32 {
			t.Errorf("%v: %d strong pixels with CRC %08x, want %d with %08x", want.Settings, got.Strong, got.StrongCRC32, want.Strong, want.CRC32)
		}
	}
	for _, want := range dials.Lists {
		got := measure[detector.SpotList](b, e, detector.Spots{Algorithm: want.Algorithm})[0]
		if len(got.Spots) != len(want.Spots) || !got.Hit {
			t.Fatalf("%s: %d spots, hit %t, want %d", want.Algorithm, len(got.Spots), got.Hit, len(want.Spots))
		}
		for i, spot := range got.Spots {
			// DIALS keeps a spot's pixels as float32, and corrects its resolution for parallax.
			if w := want.Spots[i]; math.Hypot(spot.X-w[0], spot.Y-w[1]) > 1e-4 || !near(float64(spot.Intensity), w[2], 1e-6) ||
				float64(spot.Pixels) != w[3] || !near(spot.Resolution, w[4], 0.003) {
				t.Errorf("%s: spot %d is %+v, want %v", want.Algorithm, i, spot, w)
			}
		}
		finer := len(slices.DeleteFunc(want.Spots, func(w [5]float64) bool { return w[4] > got.Resolution }))
		if share := float64(finer) / float64(len(got.Spots)); share < 0.03 || share > 0.08 {
			t.Errorf("%s: %.3f of the spots are finer than the estimate of %g Å, want a twentieth", want.Algorithm, share, got.Resolution)
		}
	}
}

func TestSpotFilters(t *testing.T) {
	var dials dialsRecord
	readRecorded(t, "dials.json", &dials)
	offIce := func(width float64) func(detector.Spot) bool {
		return func(s detector.Spot) bool {
			return !slices.ContainsFunc(dials.Ice, func(d float64) bool { return math.Abs(1/(d*d)-1/(s.Resolution*s.Resolution)) <= width/2 })
		}
	}
	b, e := newBench(t), recordedExposure(t)
	all := measure[detector.SpotList](b, e, detector.Spots{})[0].Spots
	for module, keeps := range map[detector.Spots]func(detector.Spot) bool{
		{MinSize: 8, MaxSize: 20}:        func(s detector.Spot) bool { return s.Pixels >= 8 && s.Pixels <= 20 },
		{DMin: 2.5}:                      func(s detector.Spot) bool { return s.Resolution >= 2.5 },
		{DMax: 4}:                        func(s detector.Spot) bool { return s.Resolution <= 4 },
		{IceRings: true}:                 offIce(0.002),
		{IceRings: true, IceWidth: 0.01}: offIce(0.01),
	} {
		want := slices.DeleteFunc(slices.Clone(all), func(s detector.Spot) bool { return !keeps(s) })
		if got := measure[detector.SpotList](b, e, module)[0].Spots; !slices.Equal(got, want) || len(want) == 0 || len(want) == len(all) {
			t.Errorf("%+v keeps %d of %d spots, want %d", module, len(got), len(all), len(want))
		}
	}
	for spots, hit := range map[int]bool{len(all): true, len(all) + 1: false} {
		if got := measure[detector.SpotList](b, e, detector.Spots{HitSpots: spots})[0]; got.Hit != hit || (got.Resolution > 0) != hit {
			t.Errorf("%d spots where %d make a hit: hit %t at %g Å", len(all), spots, got.Hit, got.Resolution)
		}
	}
}

func TestSpotsMakeUpNoResolution(t *testing.T) {
	b, e := newBench(t), recordedExposure(t)
	e.series.Geometry.Distance = 0
	got := measure[detector.SpotList](b, e, detector.Spots{})[0]
	if !got.Hit || got.Resolution != 0 || slices.ContainsFunc(got.Spots, func(s detector.Spot) bool { return s.Resolution != 0 }) {
		t.Errorf("with no distance: %+v", got)
	}
	b.refuses(e, detector.Spots{DMin: 2}, "no distance")
	b.refuses(e, detector.Spots{IceRings: true}, "no distance")
	if got := measure[detector.SpotList](b, e, detector.Spots{Geometry: detector.Geometry{Distance: 0.08}})[0]; got.Resolution == 0 {
		t.Error("a distance in the settings gives no resolution")
	}
}

// A bright pixel in every 3x3 overflows the first room of both lists.
func TestSpotListsGrow(t *testing.T) {
	const side = 300
	crowded, absent := make([]int32, side*side), slices.Repeat([]int32{detector.BadPixel}, side*side)
	var want []detector.Spot
	for i := range crowded {
		if x, y := i%side, i/side; x%3 == 1 && y%3 == 1 {
			crowded[i] = 1000
			want = append(want, detector.Spot{X: float64(x) + 0.5, Y: float64(y) + 0.5, Intensity: 1000, Pixels: 1, Peak: 1000})
		}
	}
	b, e := newBench(t), exposure{width: side, frames: [][]int32{crowded, absent, crowded}}
	got := measure[detector.SpotList](b, e, detector.Spots{Algorithm: detector.Dispersion, MinSize: 1})
	if !slices.Equal(got[0].Spots, want) || got[1].Strong != 0 || got[1].Hit || !slices.Equal(got[2].Spots, want) {
		t.Errorf("%d, %d and %d spots, want %d, 0 and %[4]d", len(got[0].Spots), len(got[1].Spots), len(got[2].Spots), len(want))
	}
	got = measure[detector.SpotList](b, e, detector.Spots{Algorithm: detector.Dispersion, MinSize: 1, MaxStrongFraction: 0.1})
	if !got[0].Flooded || got[0].Strong != len(want) || len(got[0].Spots) != 0 || got[1].Flooded {
		t.Errorf("with a ninth of the pixels strong: flooded %t, %d strong, %d spots", got[0].Flooded, got[0].Strong, len(got[0].Spots))
	}
}

func TestSpotsRefuseWrongSettings(t *testing.T) {
	b, e := newBench(t), recordedExposure(t)
	for words, module := range map[string]detector.Spots{
		`"fast"`: {Algorithm: "fast"}, "kernel_size": {KernelSize: 8}, "min_local": {MinLocal: 50}, "min_size": {MinSize: 2000},
		"smaller number": {DMin: 20, DMax: 2}, "gain": {Gain: math.NaN()}, "sigma_strong": {SigmaStrong: -1},
		"finite": {Geometry: detector.Geometry{Distance: -1}},
	} {
		b.refuses(e, module, words)
	}
}
