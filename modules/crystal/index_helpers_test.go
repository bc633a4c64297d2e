package crystal_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

func cellOf(a, b, c, alpha, beta, gamma float64) symmetry.Cell {
	return symmetry.Cell{A: a, B: b, C: c, Alpha: alpha, Beta: beta, Gamma: gamma}
}

// sameLattice reports whether each basis is a whole combination of the other.
func sameLattice(found, want symmetry.Basis) bool {
	change := found.Times(want.Reciprocal().Transposed())
	for i := range 9 {
		value := &change[i/3][i%3]
		if math.Abs(*value-math.Round(*value)) >= 0.1 {
			return false
		}
		*value = math.Round(*value)
	}
	return math.Abs(change.Volume()) == 1
}

// A still is a pattern with the bases of its crystals.
type still struct {
	crystal.Pattern
	bases []symmetry.Basis
}

// grade counts the crystals that are among the lattices, and the lattices that are no crystal's.
func (s still) grade(lattices []crystal.Lattice) (right, others int) {
	for _, basis := range s.bases {
		if slices.ContainsFunc(lattices, func(l crystal.Lattice) bool { return sameLattice(l.Basis, basis) }) {
			right++
		}
	}
	return right, len(lattices) - right
}

func experimentOn(cell symmetry.Cell, centring symmetry.Centring, resolution float64) *stills.Experiment {
	return &stills.Experiment{
		Cell: cell, Centring: centring, Setup: stills.Square(1024, 150e-6, 0.065*resolution, 1, 0), Resolution: resolution,
		Mosaic: 0.035, Intensity: stills.Wilson(cell, nil, 1500, 6*resolution*resolution, 1), ScaleSpread: 0.5, CellSpread: 0.001, Background: 0.5,
	}
}

// stillsOf returns patterns with a fifth of a pixel of noise and some strays. Every fifth has two crystals.
func stillsOf(e *stills.Experiment, count int, random *rand.Rand) (all []still) {
	panel := &e.Setup.Panels[0]
	for i := range count {
		s, crystals := still{Pattern: crystal.Pattern{S0: e.S0()}}, []stills.Crystal{e.Strays(random, 6, 100)}
		for range 1 + (i%5)/4 {
			c := e.Crystal(random)
			crystals, s.bases = append(crystals, c), append(s.bases, c.Basis)
		}
		for _, c := range crystals {
			for _, r := range c.Reflections {
				if r.Counts > 50 {
					s.Q = append(s.Q, vectorTo(panel.At(r.X+0.2*random.NormFloat64(), r.Y+0.2*random.NormFloat64()), s.S0))
				}
			}
		}
		all = append(all, s)
	}
	return all
}

func vectorTo(place, s0 geometry.Vector) geometry.Vector {
	return place.Unit().Scaled(s0.Length()).Plus(-1, s0)
}

func patternsOf(all []still) (patterns []crystal.Pattern) {
	for _, s := range all {
		patterns = append(patterns, s.Pattern)
	}
	return patterns
}

// bravaisCases has the fourteen lattices, with the settings that FindCell gives.
var bravaisCases = []struct {
	bravais, group string
	centring       symmetry.Centring
	cell           symmetry.Cell
}{
	{"aP", "P1", 'P', cellOf(41, 53, 67, 98, 103, 109)},
	{"mP", "P21", 'P', cellOf(45, 62, 52, 90, 103, 90)},
	{"mC", "C2", 'C', cellOf(118, 54, 61, 90, 97, 90)},
	{"oP", "P212121", 'P', cellOf(34, 58, 131, 90, 90, 90)},
	{"oC", "C2221", 'C', cellOf(61, 123, 88, 90, 90, 90)},
	{"oI", "I222", 'I', cellOf(74, 93, 103, 90, 90, 90)},
	{"oF", "F222", 'F', cellOf(82, 107, 139, 90, 90, 90)},
	{"tP", "P43212", 'P', cellOf(79, 79, 38, 90, 90, 90)},
	{"tI", "I4", 'I', cellOf(96, 96, 71, 90, 90, 90)},
	{"hP", "P6122", 'P', cellOf(63, 63, 112, 90, 90, 120)},
	{"hR", "H3", 'R', cellOf(82, 82, 134, 90, 90, 120)},
	{"cP", "P213", 'P', cellOf(66, 66, 66, 90, 90, 90)},
	{"cI", "I23", 'I', cellOf(78, 78, 78, 90, 90, 90)},
	{"cF", "F432", 'F', cellOf(132, 132, 132, 90, 90, 90)},
}
