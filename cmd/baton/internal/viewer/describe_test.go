package viewer_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

func marshalled(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func resultWith(side int, values ...any) *baton.Result {
	result := &baton.Result{Input: messages.Image{Width: side, Height: side}}
	result.SetValues(values)
	return result
}

// described analyses one square frame.
func described(t *testing.T, side int, pixels []uint16, setup *geometry.Setup, graph ...modules.Module) (got viewer.Frame) {
	t.Helper()
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		t.Fatal(err)
	}
	defer system.Close()
	pipe, err := system.Pipeline(append([]modules.Module{detector.Preprocess{}}, graph...)...)
	if err != nil {
		t.Fatal(err)
	}
	source := &frame.Slice{Format: frame.Format{Sample: messages.Uint16, Width: side, Height: side}, Frames: [][]byte{kernels.AsBytes(pixels)}}
	for result, err := range pipe.Stream(t.Context(), source) {
		if err != nil || result.Err != nil {
			t.Fatal(err, result)
		}
		got = viewer.Describe(result, setup)
	}
	return got
}

func TestALostFrameHasOnlyItsCause(t *testing.T) {
	for status, err := range map[string]error{
		"missing": fmt.Errorf("%w: why", baton.ErrMissing), "damaged": fmt.Errorf("%w: why", baton.ErrDamaged), "failed": errors.New("why"),
	} {
		result := &baton.Result{Frame: 20, Reduced: 10, Settings: baton.Settings{Version: 3}, Err: err}
		want := `{"series_id":0,"frame":20,"summed":10,"settings":3,"status":"` + status +
			`","cause":"why","width":0,"height":0,"hit":false,"spots":[],"predictions":[],"rings":[],"regions":[]}`
		if got := marshalled(t, viewer.Describe(result, stills.Square(100, 1e-4, 0.1, 1, 0))); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAFrameNeedsNoGeometry(t *testing.T) {
	result := resultWith(100,
		detector.SpotList{Hit: true, Spots: []detector.Spot{{X: 1.23456, Y: 7.899, Intensity: 5}, {X: math.NaN()}}},
		crystal.Indexing{Indexed: true, Lattices: []crystal.Lattice{{Basis: symmetry.Basis{{50, 0, 0}, {0, 50, 0}, {0, 0, 50}}}}},
		detector.RegionSums{{Region: detector.Ring(3, 4), Sum: 9, X: math.NaN()}},
	)
	const want = `"hit":true,"spots":[{"x":1.23,"y":7.9,"intensity":5}],"predictions":[],"rings":[],%s"regions":[{"name":"ring:3,4","sum":9,"paths":[]}]}`
	for setup, beam := range map[*geometry.Setup]string{
		nil: "", {Beam: geometry.Beam{Wavelength: 1}}: "",
		stills.Square(100, 1e-4, 0.1, 0, 0): `"beam":[50,50],`, stills.Square(100, 1e-4, 0.1, 0, 45): `"beam":[1050,50],`,
		stills.Square(100, 1e-4, 0.1, 0, 90): "", stills.Square(100, 1e-4, 0.1, 0, 120): "",
	} {
		if got := marshalled(t, viewer.Describe(result, setup)); !strings.HasSuffix(got, fmt.Sprintf(want, beam)) {
			t.Errorf("with %+v: %s", setup, got)
		}
	}
}

func TestLongListsKeepTheBrightestSpotsAndTheLowestIndices(t *testing.T) {
	spots, reflections := make([]detector.Spot, 10_005), make([]crystal.Reflection, 20_005)
	for i := range spots {
		spots[i].Intensity = int64(i)
	}
	for i := range reflections {
		reflections[i].HKL[1] = int32(i - 20_004)
	}
	got := viewer.Describe(resultWith(100, detector.SpotList{Spots: spots}, crystal.Integration{Reflections: reflections}), nil)
	if len(got.Spots) != 10_000 || slices.ContainsFunc(got.Spots, func(s viewer.Spot) bool { return s.Intensity < 5 }) {
		t.Errorf("%d spots, or not the brightest", len(got.Spots))
	}
	if len(got.Predictions) != 20_000 || slices.ContainsFunc(got.Predictions, func(p viewer.Prediction) bool { return p.HKL[1] <= -20_000 }) {
		t.Errorf("%d predictions, or not the lowest", len(got.Predictions))
	}
	if spots[0].Intensity != 0 || reflections[0].HKL[1] != -20_004 {
		t.Error("the result's own lists have changed")
	}
}

func TestPredictionsLieOnTheTrueReflections(t *testing.T) {
	const side = 512
	cell := symmetry.Cell{A: 40, B: 50, C: 60, Alpha: 90, Beta: 90, Gamma: 90}
	for _, swing := range []float64{0, 15} {
		setup, random := stills.Square(side, 200e-6, 0.1, 1, swing), rand.New(rand.NewPCG(3, 4))
		e := stills.Experiment{Cell: cell, Centring: 'P', Setup: setup, Mosaic: 0.035, Background: 0.5}
		crystals, placed := []stills.Crystal{e.Crystal(random), e.Crystal(random)}, detector.Geometry{Setup: setup}
		pixels := e.Frame(random, crystals...)
		graph := []modules.Module{detector.Spots{Geometry: placed}, crystal.Index{Cell: cell, Geometry: placed}, crystal.Integrate{Geometry: placed}}
		predicted, integrated := described(t, side, pixels, setup, graph[:2]...).Predictions, described(t, side, pixels, setup, graph...).Predictions

		var lattices []int
		for _, c := range crystals {
			for _, r := range c.Reflections {
				if r.Partiality < 0.5 || min(r.X, r.Y) < 1 || max(r.X, r.Y) > side-1 {
					continue
				}
				at := slices.IndexFunc(predicted, func(p viewer.Prediction) bool {
					// The lattice's twofold axes leave the signs open.
					same := func(i int) bool { return p.HKL[i]*p.HKL[i] == int(r.HKL[i]*r.HKL[i]) }
					return math.Hypot(p.X-r.X, p.Y-r.Y) < 0.3 && same(0) && same(1) && same(2)
				})
				if at < 0 {
					t.Fatalf("swung by %g, %+v is not predicted", swing, r)
				}
				lattices = append(lattices, predicted[at].Lattice)
			}
		}
		most := (len(crystals[0].Reflections) + len(crystals[1].Reflections)) * 3 / 2 // prediction errs on the generous side
		if len(lattices) < 40 || len(slices.Compact(lattices)) != 2 || len(predicted) > most {
			t.Errorf("swung by %g, %d strong reflections are among %d predictions, or their lattices are mixed", swing, len(lattices), len(predicted))
		}
		if slices.ContainsFunc(predicted, func(p viewer.Prediction) bool { return min(p.X, p.Y) < 0 || max(p.X, p.Y) > side }) {
			t.Errorf("swung by %g, a prediction is off the detector", swing)
		}
		if len(integrated) < len(predicted)*3/4 || slices.ContainsFunc(integrated, func(p viewer.Prediction) bool { return !slices.Contains(predicted, p) }) {
			t.Errorf("swung by %g, the %d integrated reflections are not most of the %d predicted", swing, len(integrated), len(predicted))
		}
	}
}

func TestSpotsPixelsAndRingsShareTheirParallax(t *testing.T) {
	const side = 64
	setup, size, at := stills.Square(side, 75e-6, 0.003, 0.8, 10), image.Pt(side, side), image.Pt(9, 12)
	setup.Sensor = geometry.Sensor{Material: "Si", Thickness: 450e-6}
	pixels := slices.Repeat([]uint16{1}, side*side)
	for _, step := range []int{0, -1, 1, -side, side} {
		pixels[at.Y*side+at.X+step] = 500
	}
	got := described(t, side, pixels, setup, detector.Spots{Geometry: detector.Geometry{Setup: setup}})
	pixel, plain := viewer.PixelAt(viewer.Image{Pixels: make([]int32, side*side), Size: size}, at, setup), spacingOnSquare(9.5-32, 12.5-32, 40, 0.8, 10)
	if len(got.Spots) != 1 || got.Spots[0].Resolution != pixel.Resolution || pixel.Resolution < 1.01*plain {
		t.Fatalf("the spots are %+v, and the pixel is at %g, or %g without parallax", got.Spots, pixel.Resolution, plain)
	}
	edge := viewer.Describe(resultWith(side, detector.RegionSums{{Region: detector.Ring(pixel.Resolution, 0.1)}}), setup).Regions[0].Paths
	if !slices.ContainsFunc(edge, func(path [][2]float64) bool {
		for i, b := range path[1:] {
			if lengthOf([][][2]float64{{path[i], {9.5, 12.5}, b}})-lengthOf([][][2]float64{{path[i], b}}) < 0.05 {
				return true
			}
		}
		return false
	}) {
		t.Errorf("the ring of the spot's resolution misses it: %v", edge)
	}
}

func TestAProfileHasItsCorrections(t *testing.T) {
	const side = 100
	setup, pixels := stills.Square(side, 1e-4, 0.005, 1, 0), make([]uint16, side*side)
	for i := range pixels {
		cos := math.Cos(math.Atan2(math.Hypot(float64(i%side)-49.5, float64(i/side)-49.5), 50))
		pixels[i] = uint16(math.Round(10_000 * cos * cos * cos))
	}
	module := detector.Profile{Bins: 7, Unit: detector.UnitTwoTheta, Max: 70, SolidAngle: true, Geometry: detector.Geometry{Setup: setup}}
	got := described(t, side, pixels, setup, module).Profile
	if got.Unit != "2theta" || got.Min != 0 || got.Max != 70 || len(got.Mean) != 7 || got.Mean[6] != nil { // the corners are at 54.7°
		t.Fatalf("the profile is %+v", got)
	}
	for i, mean := range got.Mean[:6] {
		if math.Abs(*mean-10_000) > 2 {
			t.Errorf("bin %d has %g, want 10000", i, *mean)
		}
	}
}

func TestRegionsHaveOutlinesWithinTheFrame(t *testing.T) {
	const side = 400
	var sums detector.RegionSums
	for _, region := range []detector.Region{
		detector.Box(10, -20, 500, 40), detector.Box(500, 0, 600, 10), detector.Circle(0, 0, 1e308),
		detector.Circle(100, 380, 50), detector.Circle(200, 1e6, 1e6-100), detector.Ring(2, 5),
	} {
		sums = append(sums, detector.RegionSum{Region: region})
	}
	got := viewer.Describe(resultWith(side, sums), stills.Square(side, 1e-4, 0.03, 1, 20)).Regions
	for i, want := range []string{"[[[10,0],[400,0],[400,40],[10,40],[10,0]]]", "[]", "[]"} {
		if paths := marshalled(t, got[i].Paths); paths != want {
			t.Errorf("%s has %s, want %s", got[i].Name, paths, want)
		}
	}
	for i, in := range []func(x, y float64) bool{
		func(x, y float64) bool { return math.Hypot(x-100, y-380) < 50 },
		func(x, y float64) bool { return math.Hypot(x-200, y-1e6) < 1e6-100 },
		func(x, y float64) bool { d := spacingOnSquare(x-200, y-200, 300, 1, 20); return 2 < d && d < 5 },
	} {
		checkEdge(t, got[3+i].Name, got[3+i].Paths, side, in)
	}
}
