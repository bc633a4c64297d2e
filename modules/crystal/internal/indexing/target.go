package indexing

import (
	"cmp"
	"math"
	"slices"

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

	// lookalikes, times edges, give other cells that are within the tolerance.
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
		for _, share := range []float64{T("i1", 0.28), T("i2", 0.56), T("i3", 0.84)} {
			t.try(sign*share, sign*share)
		}
		one := T("one", 0.5)
		t.try(sign*one, 0)
		t.try(0, sign*one)
		t.try(sign*one, -sign*one)
	}
	if third, ok := t.stretched(0, 0, 1); ok {
		t.third = &third
	}
	return t
}

// findLookalikes lists the ways to take a lattice for itself with its axes changed, as where a and b are nearly equal.
func (t *Target) findLookalikes() {
	var rows [3][]vector
	across := t.edges.Transposed()
	for code := range 27 {
		v := vector{X: float64(code%3 - 1), Y: float64(code/3%3 - 1), Z: float64(code/9 - 1)}
		for i := range rows {
			if math.Abs(times(&across, v).Length()/row(&t.edges, i).Length()-1) <= 2*t.lengthShare {
				rows[i] = append(rows[i], v)
			}
		}
	}
	cells := []symmetry.Cell{t.cell}
	for _, a := range rows[0] {
		for _, b := range rows[1] {
			for _, c := range rows[2] {
				change := rowsOf(a, b, c)
				if change.Volume() != 1 {
					continue
				}
				cell := t.toGiven.Times(change).Times(t.edges).Cell()
				if t.admits(cell) && !slices.ContainsFunc(cells, func(known symmetry.Cell) bool { return within(cell, known, 1e-3, 0.05) }) {
					cells, t.lookalikes = append(cells, cell), append(t.lookalikes, change)
				}
			}
		}
	}
}

// nearest returns the turn and the deformation that bring the edges nearest to a basis.
func (t *Target) nearest(basis symmetry.Basis) (turn symmetry.Basis, d deformation) {
	// Averaging a matrix with its inverse's transpose soon leaves only its rotation.
	whole := inverse(t.edges).Times(basis)
	turn = whole
	for range 4 {
		turn = plus(plus(symmetry.Basis{}, 0.5, turn), 0.5, turn.Reciprocal())
	}
	return turn, t.allowed(plus(whole.Times(turn.Transposed()), -1, identity))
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
func (t *Target) admits(cell symmetry.Cell) bool { return within(cell, t.cell, t.lengthShare, t.degrees) }

func within(a, b symmetry.Cell, lengthShare, degrees float64) bool {
	have, want := a.Numbers(), b.Numbers()
	for i := range 3 {
		if !(math.Abs(have[i]/want[i]-1) <= lengthShare && math.Abs(have[3+i]-want[3+i]) <= degrees) {
			return false
		}
	}
	return true
}

// searched returns the spots by which orientations are found: those of low resolution, which a cell that
// is a little wrong still fits, but not the few nearest the beam, which fit almost any.
func (t *Target) searched(p Pattern) Pattern {
	return p.within(T("orders", 10)/row(&t.edges, 1).Length(), int(T("least", 48))).thinned(search.MaxSpots)
}

var T = search.T

// leaders returns the positions of the candidates that are worth refining, the best first.
func leaders(candidates *search.Candidates) (best []int) {
	least := uint16(T("near", 0.7) * float64(candidates.Top()))
	for i := range candidates {
		if candidates[i].Score > least {
			best = append(best, i)
		}
	}
	slices.SortFunc(best, func(a, b int) int { return cmp.Or(cmp.Compare(candidates[b].Score, candidates[a].Score), a-b) })
	return best[:min(len(best), int(T("leaders", 12)))]
}
