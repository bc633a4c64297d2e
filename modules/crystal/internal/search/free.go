package search

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/pixelbaton/baton/kernels/geometry"
)

// MaxFreeSpots is the most that [FreeEdges] takes.
const MaxFreeSpots = maxTerms

// FreeEdges returns so many vectors, of any direction and up to a length, that make the spots nearly whole
// numbers, the best first. It runs on the CPU alone, since a run needs it for a few frames only.
func FreeEdges(spots []geometry.Vector, longest float64, count int) []geometry.Vector {
	const step, patch = 0.2, 4 * lanes
	moments := mat.NewSymDense(3, nil)
	for _, q := range spots {
		moments.SymRankOne(moments, 1/float64(len(spots)), mat.NewVecDense(3, []float64{q.X, q.Y, q.Z}))
	}
	// A still's spots lie almost in a plane, so a vector's part along the beam needs few samples.
	usual := math.Sqrt(moments.Trace())
	perVolume := max(math.Sqrt(max(mat.Det(moments), 0)), usual*usual*usual/200) / (step * step * step)

	type scored struct {
		edge  geometry.Vector
		score uint16
	}
	var all []scored
	directions, terms, next := table().directions[:], make([]term, len(spots)), 0
	gap := step / usual / 2
	for length := 1 / usual; length < longest; length += gap {
		for i, q := range spots {
			v := q.Scaled(length * turn / unit)
			terms[i] = termOf(int16(fixed(v.X, 0)), int16(fixed(v.Y, 0)), int16(fixed(v.Z, 0)), firstReach)
		}
		// Each shell goes on in the table where the last has stopped, and so fills that one's gaps.
		for range int(2*math.Pi*length*length*gap*perVolume)/patch + 1 {
			score, position := best(directions[next/lanes:][:patch/lanes], terms)
			x, y, z := at(directions, next+int(position))
			edge := geometry.Vector{X: float64(x), Y: float64(y), Z: float64(z)}.Scaled(length / unit)
			if next = (next + patch) % maxDirections; spansOrders(edge, spots) {
				all = append(all, scored{edge, score})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	edges := make([]geometry.Vector, min(count, len(all)))
	for i := range edges {
		edges[i] = all[i].edge
	}
	return edges
}

// spansOrders reports whether a vector gives enough spots an index other than 0, which any short one gives them all.
func spansOrders(edge geometry.Vector, spots []geometry.Vector) bool {
	needed := len(spots) / 3
	for _, q := range slices.Backward(spots) {
		if math.Abs(edge.Dot(q)) > 0.7 {
			if needed--; needed < 0 {
				return true
			}
		}
	}
	return false
}
