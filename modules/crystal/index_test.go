package crystal_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

func latticesOf(t testing.TB, index crystal.Index, pattern crystal.Pattern) []crystal.Lattice {
	t.Helper()
	lattices, err := index.Lattices(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return lattices
}

func near(got [6]float64, want symmetry.Cell, share float64) bool {
	for i, number := range want.Numbers() {
		if !(math.Abs(got[i]/number-1) <= share) {
			return false
		}
	}
	return true
}

// expectAll wants every crystal and nothing else, right-handed and in the setting of the true cell.
func expectAll(t *testing.T, index crystal.Index, all []still, truth symmetry.Cell) {
	t.Helper()
	for i, s := range all {
		lattices := latticesOf(t, index, s.Pattern)
		if right, others := s.grade(lattices); right != len(s.bases) || others != 0 {
			t.Errorf("%v, still %d: %d of %d crystals, and %d other lattices", index.Cell, i, right, len(s.bases), others)
		}
		for _, l := range lattices {
			if !near(l.Cell, truth, 0.01) || l.Basis.Volume() <= 0 {
				t.Errorf("%v, still %d: the cell is %v, of volume %g", index.Cell, i, l.Cell, l.Basis.Volume())
			}
		}
	}
}

func TestEveryBravaisLatticeIsIndexed(t *testing.T) {
	for _, c := range bravaisCases {
		all := stillsOf(experimentOn(c.cell, c.centring, 2), 10, rand.New(rand.NewPCG(1, 2)))
		expectAll(t, crystal.Index{Cell: c.cell, SpaceGroup: c.group}, all, c.cell)
	}
}

func TestUnusualCellsAreIndexed(t *testing.T) {
	for _, c := range []struct {
		group              string
		cell               symmetry.Cell
		resolution, mosaic float64
	}{
		{"P212121", cellOf(5.4, 8.1, 12, 90, 90, 90), 0.7, 0.3},
		{"P63", cellOf(281, 281, 165, 90, 90, 120), 4, 0.035},
		{"P422", cellOf(200, 200, 20, 90, 90, 90), 2, 0.035},
		{"R3", cellOf(50, 50, 50, 112, 112, 112), 2, 0.035},
		{"P422", cellOf(79, 79, 38, 90, 90, 90), 2, 0.3},
		// Each of these could be taken with its axes changed.
		{"P222", cellOf(60, 61, 62, 90, 90, 90), 2, 0.035},
		{"P2", cellOf(60, 70, 80, 90, 90.6, 90), 2, 0.035},
	} {
		e := experimentOn(c.cell, 'P', c.resolution)
		e.Mosaic = c.mosaic
		expectAll(t, crystal.Index{Cell: c.cell, SpaceGroup: c.group}, stillsOf(e, 10, rand.New(rand.NewPCG(1, 2))), c.cell)
	}
}

func TestANearlyCubicLatticeKeepsItsOwnThreefoldAxis(t *testing.T) {
	cell := cellOf(82, 82, 104, 90, 90, 120)
	e := experimentOn(cell, 'R', 2)
	all := stillsOf(e, 130, rand.New(rand.NewPCG(1, 2)))
	for _, s := range all {
		for i, q := range s.Q { // the beam is a pixel and a half out
			ray := q.Plus(1, s.S0)
			s.Q[i] = vectorTo(ray.Scaled(0.13/ray.Z).Plus(225e-6, geometry.Vector{X: 1}), s.S0)
		}
	}
	expectAll(t, crystal.Index{Cell: cell, SpaceGroup: "H3"}, all, cell)
}

func TestACellWithinTheToleranceIsFoundAndOneBeyondItIsNot(t *testing.T) {
	truth := cellOf(52, 68, 91, 90, 90, 90)
	all := stillsOf(experimentOn(truth, 'P', 2), 10, rand.New(rand.NewPCG(3, 4)))
	for _, given := range []symmetry.Cell{cellOf(53.5, 70, 93.7, 90, 90, 90), cellOf(51, 68, 92.5, 90, 90, 90), cellOf(52, 68, 88.5, 90, 90, 90)} {
		expectAll(t, crystal.Index{Cell: given, SpaceGroup: "P222"}, all, truth)
	}
	for _, index := range []crystal.Index{
		{Cell: cellOf(53.5, 70, 93.7, 90, 90, 90), SpaceGroup: "P222", LengthTolerance: 1},
		{Cell: cellOf(57, 75, 100, 90, 90, 90), SpaceGroup: "P222"},
		{Cell: cellOf(52, 68, 109, 90, 90, 90), SpaceGroup: "P222"}, // which fits two indices of three
	} {
		for i, s := range all {
			if lattices := latticesOf(t, index, s.Pattern); len(lattices) > 0 {
				t.Errorf("%v indexes still %d, as %v", index.Cell, i, lattices[0].Cell)
			}
		}
	}
}

// chancePattern returns spots at random, or on the rings of ice.
func chancePattern(random *rand.Rand, spots int, powder bool) crystal.Pattern {
	pattern := crystal.Pattern{S0: geometry.Vector{Z: 1}}
	for range spots {
		size := 0.5 * math.Sqrt(random.Float64())
		if powder {
			size = 1/[]float64{3.897, 3.669, 3.441, 2.671, 2.249, 2.072}[random.IntN(6)] + 3e-4*random.NormFloat64()
		}
		pattern.Q = append(pattern.Q, geometry.Scattered(1/size, 1, 2*math.Pi*random.Float64()).Plus(-1, pattern.S0))
	}
	return pattern
}

// falseLattices tries so many patterns of 8 to 512 spots, a third of them powder, with each Bravais lattice in turn.
func falseLattices(t testing.TB, patterns int) (count int) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range patterns {
		c := bravaisCases[i%len(bravaisCases)]
		count += len(latticesOf(t, crystal.Index{Cell: c.cell, SpaceGroup: c.group}, chancePattern(random, 8<<random.IntN(7), i%3 == 0)))
	}
	return count
}

func TestChanceGivesNoLattice(t *testing.T) {
	if count := falseLattices(t, 140); count > 0 {
		t.Errorf("there are %d", count)
	}
	random := rand.New(rand.NewPCG(5, 6))
	var patterns []crystal.Pattern
	for i := range 6 {
		patterns = append(patterns, chancePattern(random, 16<<i, i%2 == 0))
	}
	if found, err := crystal.FindCell(patterns, ""); err == nil {
		t.Errorf("they have the cell %v", found.Cell)
	}
}

func BenchmarkChance(b *testing.B) { b.ReportMetric(float64(falseLattices(b, b.N)), "lattices") }

func TestSpotsThatNoDetectorGivesAreNoError(t *testing.T) {
	cell := cellOf(79, 79, 38, 90, 90, 90)
	good := stillsOf(experimentOn(cell, 'P', 2), 1, rand.New(rand.NewPCG(7, 8)))[0]
	odd := []geometry.Vector{{}, {X: math.NaN()}, {Y: math.Inf(1)}, {X: 1e300}, {X: 1e-300}, {Z: -2}, {X: 4.9}}
	line := make([]geometry.Vector, 40)
	for i := range line {
		line[i].X = float64(i) / 79
	}
	for _, q := range [][]geometry.Vector{nil, odd, line, append(append(odd, odd...), line[3:5]...), slices.Repeat(line[7:8], 50), slices.Repeat([]geometry.Vector{{X: 1e-9}}, 50)} {
		for _, s0 := range []geometry.Vector{good.S0, {}, {Z: math.NaN()}} {
			pattern := crystal.Pattern{Q: q, S0: s0}
			if lattices, _ := (crystal.Index{Cell: cell}).Lattices(pattern); len(lattices) > 0 {
				t.Errorf("%v has a lattice", pattern)
			}
			if found, err := crystal.FindCell([]crystal.Pattern{pattern}, ""); err == nil {
				t.Errorf("%v has the cell %v", pattern, found.Cell)
			}
		}
	}
	good.Q = append(good.Q, odd...)
	expectAll(t, crystal.Index{Cell: cell}, []still{good}, cell)
}

func TestWrongSettingsAreRefused(t *testing.T) {
	cell := cellOf(79, 79, 38, 90, 90, 90)
	for want, index := range map[string]crystal.Index{
		"no cell":      {},
		"angles":       {Cell: cellOf(10, 10, 10, 170, 20, 20)},
		"does not fit": {Cell: cell, SpaceGroup: "P6"},
		"tolerance":    {Cell: cell, LengthTolerance: math.NaN()},
		"max_lattices": {Cell: cell, MaxLattices: -1},
	} {
		if _, err := index.Lattices(crystal.Pattern{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v, want %q", index, err, want)
		}
	}
}

func TestEveryDeviceAndBatchGivesTheSameLattices(t *testing.T) {
	c := bravaisCases[2]
	e := experimentOn(c.cell, c.centring, 2)
	e.Setup = stills.Square(1024, 150e-6, 0.13, 1, 20)
	all := append(stillsOf(e, 10, rand.New(rand.NewPCG(9, 10))), still{}, still{Pattern: chancePattern(rand.New(rand.NewPCG(1, 1)), 30, false)})
	frames, index := listingOf(all, e.Setup), crystal.Index{Cell: c.cell, SpaceGroup: c.group}
	var want [][]crystal.Lattice
	for _, driver := range drivertest.Drivers(t) {
		pipeline := frames.pipelineOn(t, index, baton.WithDevices(driver.Info().Name))
		for _, perBatch := range []int{1, 5} {
			if got := frames.index(t, pipeline, len(all), perBatch); want == nil {
				want = got
			} else if !reflect.DeepEqual(got, want) {
				t.Errorf("%s, in batches of %d: %v, want %v", driver.Info().Name, perBatch, got, want)
			}
		}
	}
	for i, s := range all {
		if right, others := s.grade(want[i]); right != len(s.bases) || others != 0 {
			t.Errorf("still %d: %d of %d crystals, and %d other lattices", i, right, len(s.bases), others)
		}
		// The spots are a fifth of a pixel out each way.
		if len(s.bases) == 1 && (want[i][0].Residual < 0.2 || want[i][0].Residual > 0.35 || int(want[i][0].Spots) < len(s.Q)-8 || int(want[i][0].Spots) > len(s.Q)-5) {
			t.Errorf("still %d: %d of %d spots, with a residual of %g", i, want[i][0].Spots, len(s.Q), want[i][0].Residual)
		}
	}
	index.MaxLattices = 1
	if got := frames.index(t, frames.pipelineOn(t, index), 5, 5)[4]; !reflect.DeepEqual(got, want[4][:1]) {
		t.Errorf("with room for one lattice there are %v", got)
	}
}

func TestTheGeometryThatFitsBestIsTheTrueOne(t *testing.T) {
	c := bravaisCases[7]
	for _, swing := range []float64{0, 25} {
		e := experimentOn(c.cell, c.centring, 2)
		e.Setup = stills.Square(1024, 150e-6, 0.13, 1, swing)
		frames, truth := listingOf(stillsOf(e, 30, rand.New(rand.NewPCG(11, 12))), e.Setup), frame.GeometryOf(e.Setup)
		index := crystal.Index{Cell: c.cell, SpaceGroup: c.group}
		index.Geometry.BeamX, index.Geometry.BeamY, index.Geometry.Distance, index.Geometry.Setup = truth.BeamX+1.7, truth.BeamY-1.1, 0.1315, e.Setup
		header, err := index.Geometry.Place(nil, 1024, 1024)
		var fit crystal.GeometryFit
		if err != nil || fit.Refined(header) != nil {
			t.Fatal("there is a fit with no lattice, or ", err)
		}
		for _, lattices := range frames.index(t, frames.pipelineOn(t, index), 30, 4) {
			fit.Add(lattices)
		}
		got := frame.GeometryOf(fit.Refined(header))
		if math.Hypot(got.BeamX-truth.BeamX, got.BeamY-truth.BeamY) > 0.15 || math.Abs(got.Distance/truth.Distance-1) > 5e-4 {
			t.Errorf("swung by %g°: %+v, want %+v", swing, got, truth)
		}
	}
}
