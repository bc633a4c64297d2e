package indexing

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/search"
)

// A Target is a cell to look for.
type Target struct {
	cell symmetry.Cell

	// lengthShare and degrees are how far a crystal's cell may be from it.
	lengthShare, degrees float64

	// edges is a reduced primitive basis, with the shortest row along x and the next in the plane of x and y.
	// toGiven, times that, gives the cell's own basis.
	edges, toGiven symmetry.Basis

	// strains span the deformations of edges that keep the symmetry. They are orthonormal.
	strains []symmetry.Basis

	// tried are the deformations of the cell that are searched for, and lengths their first two edges.
	// The first is none.
	tried   []deformation
	lengths []search.Edges

	// third lengthens the third edge alone, unless symmetry ties it to another.
	third *deformation

	// lookalikes, times edges, give other cells that are nearly the same.
	lookalikes []symmetry.Basis

	rotations int
}

// A deformation has the amount of each strain.
type deformation [maxParameters - firstStrain]float64

// NewTarget takes a cell that fits the group.
func NewTarget(cell symmetry.Cell, group *symmetry.Group, lengthShare, degrees float64) *Target {
	t := &Target{cell: group.Constrain(cell), lengthShare: lengthShare, degrees: degrees, rotations: len(group.Rotations)}
	given := t.cell.Basis()
	reduced := symmetry.Reduce(group.Centring.Primitive().Times(given))
	t.edges, t.toGiven = reduced.Cell().Basis(), given.Times(inverse(reduced))
	given = t.toGiven.Times(t.edges)
	for i := range 3 {
		for j := range i + 1 {
			var strain, mean symmetry.Basis
			strain[i][j], strain[j][i] = 1, 1
			for _, operator := range group.Rotations {
				turn := inverse(given).Times(operator.Matrix()).Times(given)
				mean = plus(mean, 1/float64(t.rotations), turn.Transposed().Times(strain).Times(turn))
			}
			t.allow(mean)
		}
	}
	t.findLookalikes()
	t.try(0, 0)
	for _, sign := range []float64{lengthShare, -lengthShare} {
		for _, share := range []float64{0.28, 0.56, 0.84} {
			t.try(sign*share, sign*share)
		}
		t.try(sign/2, 0)
		t.try(0, sign/2)
		t.try(sign/2, -sign/2)
	}
	if third, ok := t.stretched(0, 0, 1); ok {
		t.third = &third
	}
	return t
}

// allowed returns the part of a strain that keeps the symmetry.
func (t *Target) allowed(strain symmetry.Basis) (d deformation) {
	for k, known := range t.strains {
		d[k] = overlap(strain, known)
	}
	return d
}

func overlap(a, b symmetry.Basis) float64 {
	product := a.Times(b)
	return product[0][0] + product[1][1] + product[2][2]
}

// stretched returns the deformation that stretches along x, y and z by some shares, and whether it keeps the symmetry.
func (t *Target) stretched(x, y, z float64) (d deformation, ok bool) {
	d = t.allowed(symmetry.Basis{{x, 0, 0}, {0, y, 0}, {0, 0, z}})
	return d, floats.Dot(d[:], d[:]) >= 0.95*(x*x+y*y+z*z)
}

// try adds a deformation that stretches the first two edges by some shares, if the symmetry allows one.
func (t *Target) try(x, y float64) {
	for _, z := range []float64{(x + y) / 2, x, y} {
		if d, ok := t.stretched(x, y, z); ok {
			t.tried, t.lengths = append(t.tried, d), append(t.lengths, t.lengthsOf(d))
			return
		}
	}
}

func (t *Target) deformed(d deformation) symmetry.Basis {
	stretch := identity
	for k, strain := range t.strains {
		stretch = plus(stretch, d[k], strain)
	}
	return t.edges.Times(stretch)
}

func (t *Target) lengthsOf(d deformation) search.Edges {
	edges := t.deformed(d).Cell().Basis()
	return search.Edges{First: edges[0][0], Along: edges[1][0], Across: edges[1][1]}
}

// allow adds what is new in a strain.
func (t *Target) allow(strain symmetry.Basis) {
	for _, known := range t.strains {
		strain = plus(strain, -overlap(strain, known), known)
	}
	if size := math.Sqrt(overlap(strain, strain)); size > 1e-3 {
		t.strains = append(t.strains, plus(symmetry.Basis{}, 1/size, strain))
	}
}

func inverse(b symmetry.Basis) symmetry.Basis { return b.Reciprocal().Transposed() }

// admits reports whether a cell is within the tolerance.
func (t *Target) admits(cell symmetry.Cell) bool {
	return within(cell, t.cell, t.lengthShare, t.degrees)
}

func within(a, b symmetry.Cell, lengthShare, degrees float64) bool {
	have, want := a.Numbers(), b.Numbers()
	for i := range 3 {
		if !(math.Abs(have[i]/want[i]-1) <= lengthShare && math.Abs(have[3+i]-want[3+i]) <= degrees) {
			return false
		}
	}
	return true
}
