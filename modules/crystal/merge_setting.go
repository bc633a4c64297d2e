package crystal

import (
	"math"
	"sync"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// axisOrders are the 24 ways to permute and reverse axes that keep the hand, the identity first.
var axisOrders = sync.OnceValue(func() (turns []symmetry.Operator) {
	for _, order := range [...][3]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		for signs := range int32(8) {
			var turn symmetry.Operator
			for row, column := range order {
				turn[row][column] = 1 - 2*(signs>>row&1)
			}
			if turn.Matrix().Volume() > 0 {
				turns = append(turns, turn)
			}
		}
	}
	return turns
})

// settingOf returns the order of a basis's axes that makes it the merge's cell. Another order than its own
// must fit clearly better, and keep the centring.
func (m *Merger) settingOf(basis symmetry.Basis, keepsCentring func(symmetry.Operator) bool) (best symmetry.Operator, fits bool) {
	turns := axisOrders()
	best, least := turns[0], m.cellMisfit(basis)
	if least < 0.2 {
		return best, true
	}
	bar := least / 2
	if least > 1 {
		bar = least
	}
	for _, turn := range turns[1:] {
		if misfit := m.cellMisfit(turn.Matrix().Times(basis)); misfit < bar && keepsCentring(turn) {
			best, least, bar = turn, misfit, misfit*0.999
		}
	}
	// A crystal that was indexed at the edge of the tolerance may be just past it once it has been stored.
	return best, least <= 1.001
}

// cellMisfit returns the greatest difference from the merge's cell, in tolerances, or NaN.
func (m *Merger) cellMisfit(basis symmetry.Basis) (misfit float64) {
	o := &m.options
	got, want := basis.Cell().Numbers(), o.Cell.Numbers()
	for i := range 3 {
		misfit = max(misfit, 100*math.Abs(got[i]/want[i]-1)/o.LengthTolerance, math.Abs(got[3+i]-want[3+i])/o.AngleTolerance)
	}
	return misfit
}
