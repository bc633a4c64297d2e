package indexing

import (
	"cmp"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/search"
)

// Guesses returns lattices that fit a pattern, with no cell to go by. Any may be wrong.
func Guesses(p Pattern) (lattices []Lattice) {
	const fewest, orders = 12, 55
	if len(p.spots) < fewest {
		return nil
	}
	// The search goes up to so many orders of a usual spot, so larger cells need spots of lower resolution.
	previous := 0
	for _, size := range []float64{0.35, 0.15} {
		part := p.within(size, search.MaxFreeSpots/2)
		if len(part.spots) == previous {
			break
		}
		previous = len(part.spots)
		spots := part.thinned(search.MaxFreeSpots).shifted(vector{})
		if basis, ok := basisOf(edgesOf(spots, min(orders/spots[len(spots)/2].Length(), 1000)), len(spots)); ok {
			for _, rough := range refined(basis, p) {
				lattices = append(lattices, refined(smallest(rough.Basis, part), p)...)
			}
		}
	}
	return lattices
}

// refined returns the lattice that a basis leads to, if there is one.
func refined(basis symmetry.Basis, p Pattern) []Lattice {
	const lengthShare, degrees = 0.05, 4
	cell := symmetry.Reduce(basis).Cell()
	group, err := symmetry.GroupOf("P1", cell)
	if err != nil || cell.Check() != nil {
		return nil
	}
	return NewTarget(cell, group, lengthShare, degrees).Search(p, 1)
}

// An edge is a vector that may be of the lattice. fits has for each spot 1 at a whole index, down to 0 at a quarter off.
type edge struct {
	vector
	fits  []float64
	score float64
}

// edgesOf returns the distinct vectors that fit best.
func edgesOf(spots []vector, longest float64) (edges []edge) {
	const proposed, kept = 400, 30
	var all []edge
	for _, v := range search.FreeEdges(spots, longest, proposed) {
		all = append(all, fitEdge(v, spots))
	}
	slices.SortStableFunc(all, func(a, b edge) int { return cmp.Compare(b.score, a.score) })
	for _, e := range all {
		same := func(known edge) bool {
			return min(e.Plus(-1, known.vector).Length(), e.Plus(1, known.vector).Length()) < 0.08*e.Length()
		}
		if len(edges) < kept && !slices.ContainsFunc(edges, same) {
			edges = append(edges, e)
		}
	}
	return edges
}

// fitEdge moves a vector by least squares, in which a spot weighs less the farther its index is from whole.
func fitEdge(v vector, spots []vector) edge {
	e := edge{vector: v, fits: make([]float64, len(spots))}
	for range 5 {
		var moments symmetry.Basis
		var pull vector
		e.score = 0
		for i, q := range spots {
			index := e.Dot(q)
			miss := math.RoundToEven(index) - index
			weight := max(1-16*miss*miss, 0)
			weight *= weight
			moments, pull = plus(moments, weight, rowsOf(q.Scaled(q.X), q.Scaled(q.Y), q.Scaled(q.Z))), pull.Plus(weight*miss, q)
			e.fits[i], e.score = weight, e.score+weight
		}
		if moments.Volume() > 0 {
			moments = inverse(moments)
			e.vector = e.Plus(1, times(&moments, pull))
		}
	}
	return e
}

// basisOf returns the smallest cell among those of three edges that fit about as many spots as any three do.
func basisOf(edges []edge, spots int) (best symmetry.Basis, ok bool) {
	const flattest, about = 0.3, 0.75
	type triple struct {
		basis symmetry.Basis
		score float64
	}
	var triples []triple
	top := 0.0
	for i, a := range edges {
		for j, b := range edges[:i] {
			for _, c := range edges[:j] {
				t := triple{basis: rowsOf(a.vector, b.vector, c.vector)}
				if math.Abs(t.basis.Volume()) < flattest*a.Length()*b.Length()*c.Length() {
					continue
				}
				for s := range spots {
					t.score += a.fits[s] * b.fits[s] * c.fits[s]
				}
				triples, top = append(triples, t), max(top, t.score)
			}
		}
	}
	for _, t := range triples {
		if t.score > about*top && (!ok || math.Abs(t.basis.Volume()) < 0.9*math.Abs(best.Volume())) {
			best, ok = t.basis, true
		}
	}
	return best, ok
}

// smallest returns the reduced basis of the smallest cell that indexes what a given one does. Where a long
// edge was out of the search's reach, a guess has a multiple of it.
func smallest(basis symmetry.Basis, p Pattern) symmetry.Basis {
	var indices []vector
	for _, s := range p.thinned(MostFitted).spots {
		if index := times(&basis, s.q); index.Plus(-1, rounded(index)).Length() < 0.25 {
			indices = append(indices, rounded(index))
		}
	}
	for _, prime := range []int{2, 3, 5} {
		for code := range prime * prime * prime {
			// The sum of the rows by these factors, over the prime, may be a vector of the lattice too.
			factors := [3]float64{float64(code % prime), float64(code / prime % prime), float64(code / prime / prime)}
			by, whole, replaced := vector{X: factors[0], Y: factors[1], Z: factors[2]}, 0, slices.Index(factors[:], 1)
			for _, index := range indices {
				if int(index.Dot(by))%prime == 0 {
					whole++
				}
			}
			if replaced >= 0 && len(indices) >= 20 && 10*whole >= 9*len(indices) {
				columns := basis.Transposed()
				shorter := times(&columns, by).Scaled(1 / float64(prime))
				basis[replaced] = [3]float64{shorter.X, shorter.Y, shorter.Z}
				if basis = symmetry.Reduce(basis); row(&basis, 0).Length() < 2 {
					return basis // the spots lie in one plane
				}
				return smallest(basis, p)
			}
		}
	}
	return symmetry.Reduce(basis)
}
