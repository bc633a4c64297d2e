package indexing

import (
	"cmp"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/search"
)

// Guesses returns reduced bases that fit a pattern, with no cell to go by. Any may be wrong.
func Guesses(p Pattern) (bases []symmetry.Basis) {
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
			bases = append(bases, symmetry.Reduce(basis))
		}
	}
	return bases
}

// An edge is a vector that may be of the lattice. fits has for each spot 1 at a whole index, down to 0 at a quarter off.
type edge struct {
	vector
	fits  []float64
	score float64
}

// edgesOf returns the distinct vectors that fit best.
func edgesOf(spots []vector, longest float64) (edges []edge) {
	var all []edge
	for _, v := range search.FreeEdges(spots, longest, int(T("free", 400))) {
		all = append(all, fitEdge(v, spots))
	}
	slices.SortStableFunc(all, func(a, b edge) int { return cmp.Compare(b.score, a.score) })
	for _, e := range all {
		same := func(known edge) bool {
			return min(e.Plus(-1, known.vector).Length(), e.Plus(1, known.vector).Length()) < 0.08*e.Length()
		}
		if len(edges) < int(T("edges", 30)) && !slices.ContainsFunc(edges, same) {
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
				if math.Abs(t.basis.Volume()) < T("flat", 0.3)*a.Length()*b.Length()*c.Length() {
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
		if t.score > T("about", 0.75)*top && (!ok || math.Abs(t.basis.Volume()) < 0.9*math.Abs(best.Volume())) {
			best, ok = t.basis, true
		}
	}
	return best, ok
}
