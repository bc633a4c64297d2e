package stills

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

func monoclinic() *Experiment {
	return &Experiment{
		Cell: symmetry.Cell{A: 61, B: 40, C: 47, Alpha: 90, Beta: 104, Gamma: 90}, Centring: 'C',
		Setup: Square(400, 200e-6, 0.08, 1.2, 12), Resolution: 3, Mosaic: 0.1, Background: 2,
	}
}

func TestTheWalkMissesNoReflection(t *testing.T) {
	e := monoclinic()
	crystal := e.Crystal(rand.New(rand.NewPCG(1, 1)))
	found := map[symmetry.Miller]bool{}
	for _, r := range crystal.Reflections {
		found[r.HKL] = true
		for i, row := range rows(crystal.Basis) {
			if index := row.Dot(r.Q); math.Abs(index-float64(r.HKL[i])) > 0.15 {
				t.Fatalf("index %d of %v is observed at %g", i, r.HKL, index)
			}
		}
	}
	want, reciprocal := 0, rows(crystal.Basis.Reciprocal())
	for n := range int32(51 * 51 * 51) {
		m := symmetry.Miller{n%51 - 25, n/51%51 - 25, n/51/51 - 25}
		q := pointOf(reciprocal, m)
		ray := q.Plus(1, geometry.Vector{Z: 1 / 1.2})
		near := math.Abs(ray.Length()-1/1.2) <= 3*math.Hypot(1.0/4000, 0.1*math.Pi/180*q.Length())
		if _, _, lands := e.meets(ray); lands && near && q.Length() > 0 && q.Length() <= 1.0/3 && (m[0]+m[1])%2 == 0 {
			if want++; !found[m] {
				t.Errorf("%v is missing", m)
			}
		}
	}
	if want < 30 || len(crystal.Reflections) != want || math.Abs(crystal.Basis.Volume()/e.Cell.Basis().Volume()-1) > 1e-9 {
		t.Errorf("%d reflections of the basis %v, want %d", len(crystal.Reflections), crystal.Basis, want)
	}
}

func TestAFrameHoldsItsSpotAndPoissonNoise(t *testing.T) {
	e, random := monoclinic(), rand.New(rand.NewPCG(2, 2))
	var sum, squares, x, y float64
	for _, count := range e.Frame(random) {
		sum, squares = sum+float64(count), squares+float64(count)*float64(count)
	}
	if mean := sum / 160000; math.Abs(mean-2) > 0.02 || math.Abs(squares/160000-mean*mean-2) > 0.05 {
		t.Errorf("the background has the mean %g and the mean square %g", mean, squares/160000)
	}
	e.Background, sum = 0, 0
	for i, count := range e.Frame(random, Crystal{Reflections: []Reflection{{X: 100.3, Y: 20.9, Counts: 1e5}}}) {
		sum, x, y = sum+float64(count), x+float64(count)*(float64(i%400)+0.5), y+float64(count)*(float64(i/400)+0.5)
	}
	if math.Abs(sum-1e5) > 1000 || math.Hypot(x/sum-100.3, y/sum-20.9) > 0.01 {
		t.Errorf("%g counts at %g, %g", sum, x/sum, y/sum)
	}
}

func TestWilsonIntensitiesAreExponential(t *testing.T) {
	intensity := Wilson(monoclinic().Cell, nil, 500, 0, 7)
	var sum, squares float64
	for n := range int32(27000) {
		m := symmetry.Miller{n%30 + 1, n/30%30 - 15, n/900 - 15}
		i := intensity(m)
		if i != intensity(symmetry.Miller{-m[0], -m[1], -m[2]}) {
			t.Fatalf("%v differs from its mate", m)
		}
		sum, squares = sum+i/27000, squares+i*i/27000
	}
	if math.Abs(sum-500) > 10 || math.Abs(squares/sum/sum-2) > 0.05 {
		t.Errorf("the mean is %g and the second moment %g", sum, squares/sum/sum)
	}
}
