package symmetry_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

type lattice struct {
	Name     string
	Basis    symmetry.Basis
	Niggli   [6]float64
	Settings []setting
}

type setting struct {
	Bravais, Centring string
	Misfit            float64
	Cell              [6]float64
}

func near(x, y [6]float64, tolerance float64) bool {
	return slices.EqualFunc(x[:], y[:], func(a, b float64) bool { return math.Abs(a-b) <= tolerance })
}

// sameLattice reports whether each basis is made of whole multiples of the other's rows.
func sameLattice(x, y symmetry.Basis) bool {
	change := x.Times(y.Reciprocal().Transposed())
	fractional := func(v float64) bool { return !(math.Abs(v-math.Round(v)) < 1e-4) }
	return math.Abs(math.Abs(change.Volume())-1) < 1e-4 && !slices.ContainsFunc(slices.Concat(change[0][:], change[1][:], change[2][:]), fractional)
}

func TestReduceAgreesWithCctbx(t *testing.T) {
	for _, l := range recorded[lattice](t, "lattices.json") {
		if got := symmetry.Reduce(l.Basis); !near(got.Cell().Numbers(), l.Niggli, 1e-3) || got.Volume() <= 0 || !sameLattice(got, l.Basis) {
			t.Errorf("%s: got %v, of volume %g, want %v", l.Name, got.Cell(), got.Volume(), l.Niggli)
		}
	}
}

// shape leaves out the order of the axes and the sense of the angles, where conventions differ.
func shape(n [6]float64) [6]float64 {
	for i := 3; i < 6; i++ {
		n[i] = math.Abs(n[i] - 90)
	}
	slices.Sort(n[:3])
	slices.Sort(n[3:])
	return n
}

func TestSettingsAgreeWithCctbx(t *testing.T) {
	for _, l := range recorded[lattice](t, "lattices.json") {
		got, left := symmetry.SettingsOf(l.Basis, 1), l.Settings
		if want := groupOf(t, l.Name, [6]float64{}).Bravais; got[0].Bravais != want || len(got) != len(left) {
			t.Errorf("%s: got %d settings from %s down, want %d from %s", l.Name, len(got), got[0].Bravais, len(left), want)
		}
		for _, s := range got {
			checkConventions(t, s, l.Basis)
			at := slices.IndexFunc(left, func(w setting) bool {
				if w.Bravais == "aP" { // where cctbx takes any of the shortest cells
					w.Cell = l.Niggli
				}
				return w.Bravais[:1]+w.Centring == s.Bravais && math.Abs(w.Misfit-s.Misfit) < 1e-3 && near(shape(w.Cell), shape(s.Cell.Numbers()), 0.02)
			})
			if at < 0 {
				t.Errorf("%s: %+v is not among %v", l.Name, s, left)
				continue
			}
			left = slices.Delete(left, at, at+1)
		}
		for i := 1; i < len(got); i++ {
			before, after := groupOf(t, got[i-1].SpaceGroup, [6]float64{}).Rotations, groupOf(t, got[i].SpaceGroup, [6]float64{}).Rotations
			if len(before) < len(after) || len(before) == len(after) && got[i-1].Misfit > got[i].Misfit {
				t.Errorf("%s: %+v is before %+v", l.Name, got[i-1], got[i])
			}
		}
	}
}

func checkConventions(t *testing.T, s symmetry.Setting, primitive symmetry.Basis) {
	t.Helper()
	g, c, basis := groupOf(t, s.SpaceGroup, s.Cell.Numbers()), s.Cell, s.Change.Times(primitive)
	ok := g.Bravais == s.Bravais && basis.Volume() > 0 && sameLattice(g.Centring.Primitive().Times(basis), primitive)
	const rounding = 1e-6
	switch s.Bravais {
	case "mP", "mI", "mC":
		ok = ok && g.UniqueAxis == 'b' && c.Beta > 90-rounding && (s.Bravais == "mC" || c.A < c.C+rounding)
	case "oP", "oI", "oF", "oC":
		ok = ok && c.A < c.B+rounding && (s.Bravais == "oC" || c.B < c.C+rounding)
	}
	if measured := basis.Cell(); !ok || math.Abs(measured.Gamma-c.Gamma) > 3*s.Misfit+rounding {
		t.Errorf("%+v, which is %v, is not conventional", s, measured)
	}
}

// Noise near the reduction's own tolerance is what makes its steps go round.
func TestLatticesSurviveNoiseAndScrambling(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, l := range recorded[lattice](t, "lattices.json") {
		for _, noise := range []float64{1e-9, 1e-6, 3e-6, 1e-5, 3e-5} {
			strain, scramble := symmetry.Basis{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, symmetry.Operator{{1, 0, 0}, {random.Int32N(99), 1, 0}, {random.Int32N(99), -random.Int32N(99), 1}}
			for i := range 9 {
				strain[i/3][i%3] += noise * random.NormFloat64()
			}
			basis := scramble.Matrix().Times(l.Basis).Times(strain)
			reduced, best := symmetry.Reduce(basis).Cell(), symmetry.SettingsOf(basis, 1)[0]
			if !near([6]float64{reduced.A, reduced.B, reduced.C}, [6]float64{l.Niggli[0], l.Niggli[1], l.Niggli[2]}, 0.03) {
				t.Errorf("%s with noise %g: got %v, want %v", l.Name, noise, reduced, l.Niggli)
			}
			if checkConventions(t, best, basis); best.Bravais != groupOf(t, l.Name, [6]float64{}).Bravais {
				t.Errorf("%s with noise %g: got %+v", l.Name, noise, best)
			}
		}
	}
}

func TestFlatBasesHaveNoSettings(t *testing.T) {
	for _, b := range []symmetry.Basis{{}, {{1, 2, 3}, {2, 4, 6}, {0, 0, 1}}, {{math.Inf(1), 0, 0}, {0, 1, 0}, {0, 0, 1}}} {
		if got := symmetry.SettingsOf(b, 3); got != nil || symmetry.Reduce(b) != b {
			t.Errorf("%v gives %v and %v", b, got, symmetry.Reduce(b))
		}
	}
}

func FuzzSettingsOf(f *testing.F) {
	f.Add(50.0, 0.0, 50.0, 25.0, 25.0, 25.0, 90.0)
	f.Add(3.0, 1.5, 4.0, 0.0, 0.0, 3000.0, 5.0)
	f.Add(1.0, 1e9, 1.0, math.NaN(), 0.0, 1e-9, -1.0)
	f.Fuzz(func(t *testing.T, ax, bx, by, cx, cy, cz, degrees float64) {
		basis := symmetry.Basis{{ax, 0, 0}, {bx, by, 0}, {cx, cy, cz}}
		settings := symmetry.SettingsOf(basis, degrees)
		if basis.Cell().Check() == nil && (len(settings) == 0 || settings[len(settings)-1].Bravais != "aP" || !sameLattice(symmetry.Reduce(basis), basis)) {
			t.Errorf("got %v", settings)
		}
	})
}

// The group's rotations times the ambiguities must give each of the lattice's rotations once.
func TestAmbiguitiesAgreeWithCctbx(t *testing.T) {
	type crystal struct {
		Name      string
		Cell      [6]float64
		Rotations []symmetry.Basis
	}
	for _, c := range recorded[crystal](t, "ambiguities.json") {
		g := groupOf(t, c.Name, c.Cell)
		got := g.Ambiguities(cellOf(c.Cell))
		var products []symmetry.Basis
		for _, ambiguity := range got {
			for _, rotation := range g.Rotations {
				products = append(products, rotation.Matrix().Times(ambiguity.Matrix()))
			}
		}
		missed := slices.ContainsFunc(c.Rotations, func(r symmetry.Basis) bool { return !slices.Contains(products, r) })
		if missed || len(products) != len(c.Rotations) || got[0] != (symmetry.Operator{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}) {
			t.Errorf("%s in %v: got %v, want %d", c.Name, c.Cell, got, len(c.Rotations)/len(g.Rotations))
		}
	}
}
