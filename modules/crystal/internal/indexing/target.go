package indexing

import (
	"cmp"
	"math"
	"slices"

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
	t.try(0, 0, 0)
	for _, sign := range []float64{lengthShare, -lengthShare} {
		for _, share := range []float64{T("i1", 0.28), T("i2", 0.56), T("i3", 0.84)} {
			t.try(sign*share, sign*share, sign*share)
		}
		one := T("one", 0.5)
		t.try(sign*one, 0, 0)
		t.try(0, sign*one, 0)
		t.try(sign*one, -sign*one, 0)
	}
	return t
}

// try adds the deformation that comes nearest to stretching along x, y and z by some shares, if it is new.
func (t *Target) try(x, y, z float64) {
	var d deformation
	for k, strain := range t.strains {
		d[k] = x*strain[0][0] + y*strain[1][1] + z*strain[2][2]
	}
	lengths := t.lengthsOf(d)
	if !slices.ContainsFunc(t.lengths, func(known search.Edges) bool {
		return max(math.Abs(known.First/lengths.First-1), math.Abs(known.Across/lengths.Across-1)) < t.lengthShare/10
	}) {
		t.tried, t.lengths = append(t.tried, d), append(t.lengths, lengths)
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
	overlap := func(a, b symmetry.Basis) float64 {
		product := a.Times(b)
		return product[0][0] + product[1][1] + product[2][2]
	}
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
	have, want := cell.Numbers(), t.cell.Numbers()
	for i := range 3 {
		if !(math.Abs(have[i]/want[i]-1) <= t.lengthShare && math.Abs(have[3+i]-want[3+i]) <= t.degrees) {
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
