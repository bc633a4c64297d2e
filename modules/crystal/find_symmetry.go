package crystal

import (
	"cmp"
	"fmt"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/indexing"
)

// withSymmetry returns the lattice of highest symmetry that fits the sample nearly as well as one of none.
// With a space group, only its own lattice is tried, and more leniently.
func (s sample) withSymmetry(plain trial, spaceGroup string) (best trial, err error) {
	// Without its freedom a cell takes up less of a detector's faults. This loss, for each spot, is a scatter a quarter wider.
	const degrees = 3
	loss, given := 0.7, spaceGroup != ""
	if given {
		loss *= 3
	}
	primitive := plain.mean.Basis()
	settings := symmetry.SettingsOf(primitive, degrees)
	for _, setting := range settings {
		cell, symbol, fits := setting.Cell, cmp.Or(spaceGroup, setting.SpaceGroup), true
		if given {
			cell, fits = cellFor(spaceGroup, setting)
		}
		if !fits {
			continue
		}
		if group, _ := symmetry.GroupOf(symbol, cell); best.group != nil && len(group.Rotations) < len(best.group.Rotations) {
			break
		}
		if t := s.try(cell, symbol); t.evidence > max(plain.evidence-loss*float64(plain.spots), best.evidence) {
			best = t
		}
	}
	if best.group == nil {
		return best, fmt.Errorf("the lattice that was found has the reduced cell %v, which does not fit the space group %s", symmetry.Reduce(primitive).Cell(), cmp.Or(spaceGroup, "P1"))
	}
	return best, nil
}

// cellFor returns a lattice's cell on the shortest axes that suit a space group, which may be named in
// another setting than the usual, if the group is of that lattice's system.
func cellFor(spaceGroup string, setting symmetry.Setting) (best symmetry.Cell, ok bool) {
	usual, _ := symmetry.GroupOf(setting.SpaceGroup, setting.Cell)
	named, _ := symmetry.GroupOf(spaceGroup, symmetry.Cell{})
	if named.Bravais[0] != usual.Bravais[0] {
		return best, false
	}
	suits := func(change symmetry.Basis) bool {
		cell := change.Times(setting.Cell.Basis()).Cell()
		if ok && cell.A+cell.B+cell.C > best.A+best.B+best.C-1e-6 || usual.Bravais[0] == 'm' && min(cell.Alpha, cell.Beta, cell.Gamma) < 90-1e-6 {
			return false
		}
		group, err := symmetry.GroupOf(spaceGroup, cell)
		if err != nil || !indexing.Alike(group.Centring.Primitive().Times(change), usual.Centring.Primitive(), 1e-6) {
			return false
		}
		best, ok = cell, true
		return true
	}
	if suits(symmetry.Centring('P').Primitive()) {
		return best, true
	}
	for code := range 19683 { // every matrix of -1, 0 and 1
		var change symmetry.Basis
		for i := range 9 {
			change[i/3][i%3], code = float64(code%3-1), code/3
		}
		if change.Volume() == 1 {
			suits(change)
		}
	}
	return best, ok
}
