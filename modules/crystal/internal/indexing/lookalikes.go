package indexing

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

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
	// Under the symmetry's constraints, a lattice that is a few degrees beyond the tolerance can end within it.
	const beyond = 3
	cells := []symmetry.Cell{t.edges.Cell()}
	for _, a := range rows[0] {
		for _, b := range rows[1] {
			for _, c := range rows[2] {
				change := rowsOf(a, b, c)
				if change.Volume() != 1 {
					continue
				}
				cell := change.Times(t.edges).Cell()
				if within(cell, cells[0], t.lengthShare, t.degrees+beyond) && !slices.ContainsFunc(cells, func(known symmetry.Cell) bool { return within(cell, known, 1e-3, 0.05) }) {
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
