package symmetry

import (
	"cmp"
	"math"
	"slices"
)

// maxTwofolds bounds the work on a needle of a cell, or at a wide tolerance, where hundreds fit. A cube has nine.
const maxTwofolds = 24

// A fit is a group of rotations that nearly keep a lattice, and the misfit of its worst two-fold.
type fit struct {
	rotations []Operator
	misfit    float64
}

// fitsOf returns the groups that a reduced basis's two-folds generate within a tolerance, the trivial one first.
func fitsOf(reduced Basis, degrees float64) []fit {
	twofolds := twofoldsOf(reduced, degrees)
	fits, generators := []fit{{rotations: []Operator{identity}}}, [][]operation{nil}
	for i := 0; i < len(fits); i++ {
		for _, twofold := range twofolds {
			if slices.Contains(fits[i].rotations, twofold) {
				continue
			}
			more := append(slices.Clip(generators[i]), operation{rotation: twofold})
			var f fit
			for _, o := range generate(more) {
				if f.rotations = append(f.rotations, o.rotation); o.rotation.order() == 2 {
					f.misfit = max(f.misfit, obliquity(reduced, o.rotation.axis(), o.rotation.transposed().axis()))
				}
			}
			if f.rotations != nil && f.misfit <= degrees && !slices.ContainsFunc(fits, f.same) {
				fits, generators = append(fits, f), append(generators, more)
			}
		}
	}
	return fits
}

func (f fit) same(other fit) bool {
	return len(f.rotations) == len(other.rotations) &&
		!slices.ContainsFunc(f.rotations, func(o Operator) bool { return !slices.Contains(other.rotations, o) })
}

// directions has one of each opposite pair with indices up to 2, which are all that a reduced cell's two-folds need.
var directions = func() (all []Miller) {
	for i := int32(63); i < 125; i++ {
		if m := (Miller{i/25 - 2, i/5%5 - 2, i%5 - 2}); gcd(gcd(m[0], m[1]), m[2]) == 1 {
			all = append(all, m)
		}
	}
	return all
}()

// twofoldsOf finds the lattice rows that are nearly normal to lattice planes, as Le Page (1982) does. The best is first.
func twofoldsOf(reduced Basis, degrees float64) (twofolds []Operator) {
	misfits := map[Operator]float64{}
	for _, row := range directions {
		for _, plane := range directions {
			product := dot(row, plane)
			if product == 0 || 2%product != 0 {
				continue
			}
			if misfit := obliquity(reduced, row, plane); misfit <= degrees {
				var twofold Operator
				for i := range twofold {
					twofold[i] = plus(negated(identity[i]), 2/product*plane[i], row)
				}
				twofolds, misfits[twofold] = append(twofolds, twofold), misfit
			}
		}
	}
	slices.SortStableFunc(twofolds, func(x, y Operator) int { return cmp.Compare(misfits[x], misfits[y]) })
	return twofolds[:min(len(twofolds), maxTwofolds)]
}

// obliquity is the angle in degrees between a lattice row and the normal of a plane. Rounding errors count as none.
func obliquity(b Basis, row, plane Miller) float64 {
	along, normal := b.vector(row), b.Reciprocal().vector(plane)
	across := cross(along, normal)
	return math.Round(math.Atan2(math.Sqrt(dot(across, across)), math.Abs(dot(along, normal)))*180/math.Pi*1e9) / 1e9
}

func (b Basis) vector(m Miller) (v [3]float64) {
	for i, row := range b {
		v = plus(v, float64(m[i]), row)
	}
	return v
}

// Ambiguities returns the ways to index a crystal that its spots' positions cannot tell apart and its intensities can:
// one rotation for each coset of the group in the lattice's symmetry, the identity first. The lattice may be out by
// 1.5° and 1.5%. It leaves out those that need fractions, as a centred cell that is hexagonal or cubic by chance does.
func (g *Group) Ambiguities(cell Cell) []Operator {
	const degrees, stretch = 1.5, 0.015
	ambiguities := []Operator{identity}
	if cell.Check() != nil {
		return ambiguities
	}
	basis := g.Constrain(cell).Basis()
	change := reduction(g.Centring.Primitive().Times(basis)).Times(g.Centring.Primitive())
	back := change.Reciprocal().Transposed()
	var found []Operator
	for _, f := range fitsOf(change.Times(basis), degrees) {
		for _, rotation := range f.rotations {
			if o, ok := whole(back.Times(rotation.Matrix()).Times(change)); ok && keepsLengths(o, basis, stretch) {
				found = append(found, o)
			}
		}
	}
	// A two-fold is its own inverse, so it stands for its coset where there is one.
	slices.SortStableFunc(found, func(x, y Operator) int { return x.order() - y.order() })
	covered := slices.Clone(g.Rotations)
	for _, o := range found {
		if !slices.Contains(covered, o) {
			ambiguities = append(ambiguities, o)
			for _, rotation := range g.Rotations {
				covered = append(covered, rotation.times(o))
			}
		}
	}
	return ambiguities
}

func keepsLengths(o Operator, b Basis, stretch float64) bool {
	for i, row := range o.Matrix().Times(b) {
		if math.Abs(math.Log(dot(row, row)/dot(b[i], b[i])))/2 > stretch {
			return false
		}
	}
	return true
}
