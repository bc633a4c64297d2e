package detector_test

import (
	"math"
	"testing"

	"github.com/pixelbaton/baton/modules/detector"
)

func TestRegionsEqualAPlainLoop(t *testing.T) {
	ring := func(x, y float64) bool {
		d := 1 / (2 * math.Sin(math.Atan(math.Hypot(x-squareOn.BeamX, y-squareOn.BeamY)/500)/2))
		return d > 4 && d <= 9
	}
	module := detector.Regions{Regions: []detector.Region{
		detector.Box(10, 20, 45, 21), detector.Box(-5, -5, 9999, 9999), detector.Box(400, 0, 500, 10),
		detector.Circle(50.5, 60.5, 5), detector.Circle(295, -3, 40.2), detector.Ring(9, 4), detector.Ring(4, 9),
	}}
	holds := []func(x, y float64) bool{
		func(x, y float64) bool { return x > 10 && x < 45 && y == 20.5 },
		func(_, _ float64) bool { return true },
		func(_, _ float64) bool { return false },
		func(x, y float64) bool { return (x-50.5)*(x-50.5)+(y-60.5)*(y-60.5) <= 25 },
		func(x, y float64) bool { return math.Hypot(x-295, y+3) <= 40.2 },
		ring, ring,
	}
	e := wildExposure()
	for f, sums := range measure[detector.RegionSums](newBench(t), e, module) {
		for r, region := range module.Regions {
			got, want := sums[r], sumOf(e.frames[f], e.width, holds[r])
			centred := near(got.X, want.X, 1e-9) && near(got.Y, want.Y, 1e-9) || want.Sum == 0 && math.IsNaN(got.X) && math.IsNaN(got.Y)
			if got.Region != region || got.Sum != want.Sum || got.Count != want.Count || got.Saturated != want.Saturated || got.Max != want.Max || !centred {
				t.Errorf("frame %d: %+v, want %+v", f, got, want)
			}
		}
	}
}

func sumOf(pixels []int32, width int, holds func(x, y float64) bool) detector.RegionSum {
	sum := detector.RegionSum{Max: detector.BadPixel}
	for i, value := range pixels {
		x, y := float64(i%width)+0.5, float64(i/width)+0.5
		if !holds(x, y) || value == detector.BadPixel {
			continue
		}
		if sum.Max = max(sum.Max, value); value == detector.SaturatedPixel {
			sum.Saturated++
			continue
		}
		sum.Sum, sum.Count = sum.Sum+int64(value), sum.Count+1
		sum.X, sum.Y = sum.X+x*float64(value), sum.Y+y*float64(value)
	}
	sum.X, sum.Y = sum.X/float64(sum.Sum), sum.Y/float64(sum.Sum)
	return sum
}

func TestOnlyRingsNeedGeometry(t *testing.T) {
	b, e := newBench(t), exposure{width: 2, frames: [][]int32{{1, 2, 3, 4}}}
	if got := measure[detector.RegionSums](b, e, detector.Regions{Regions: []detector.Region{detector.Box(1, 0, 2, 2)}}); got[0][0].Sum != 6 {
		t.Errorf("the right column: %+v", got)
	}
	b.refuses(e, detector.Regions{Regions: []detector.Region{detector.Ring(3, 4)}}, `"ring:3,4": the geometry is incomplete`)
	b.refuses(e, detector.Regions{Regions: []detector.Region{{}}}, "want box:")
}

func TestRegionText(t *testing.T) {
	ice := detector.Ring(3.9, 3.6)
	ice.Name = "ice ring"
	for text, want := range map[string]detector.Region{
		"box:1,2,30,40": detector.Box(1, 2, 30, 40), " Circle : 1.5, -2, 3e1 ": detector.Circle(1.5, -2, 30), "ice ring = ring:3.9,3.6": ice,
		"": {}, "box:1,2,3": {}, "box:5,5,2,9": {}, "circle:1,2,0": {}, "circle:1,2,NaN": {}, "ring:3,9,3,6": {}, "ring:0,3": {}, "oval:1,2": {},
	} {
		var got detector.Region
		if err := got.UnmarshalText([]byte(text)); got != want || (err != nil) != (want == detector.Region{}) {
			t.Errorf("%q: %v, %v, want %v", text, got, err, want)
		}
	}
}

func FuzzRegionText(f *testing.F) {
	for _, text := range []string{"box:1,2,30,40", "a=b=circle:1.5,-2,3e1", "ring:3.9,3.6"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, second detector.Region
		if first.UnmarshalText([]byte(text)) != nil {
			return
		}
		if err := second.UnmarshalText([]byte(first.String())); err != nil || second != first {
			t.Errorf("%q is read as %#v, and its text as %#v: %v", text, first, second, err)
		}
	})
}
