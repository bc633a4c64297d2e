package symmetry

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// GroupOf returns one of the 65 space groups without mirrors or inversion, by its symbol or its number.
// The empty name is P1. The group is in the cell's setting, and is refused if it does not fit the cell:
// lengths that should be equal may differ by 1%, and angles be out by 0.5°. The zero cell fits all.
func GroupOf(name string, cell Cell) (*Group, error) {
	found := entriesNamed(compact(name))
	if len(found) == 0 {
		return nil, fmt.Errorf("space group %.40q is unknown: only the 65 without mirrors or inversion are known, such as P212121 or 19", name)
	}
	if cell == (Cell{}) {
		return found[0].group().tabulate(), nil
	}
	if err := cell.Check(); err != nil {
		return nil, err
	}
	// An exact fit goes first, so that 90, 90, 90.3 shows c as the unique axis.
	for _, slack := range []float64{0, 1} {
		for _, e := range found {
			if g := e.group(); g.fits(cell, slack) {
				return g.tabulate(), nil
			}
		}
	}
	label, needs := compact(found[0].symbol), []string(nil)
	if len(found) > 1 {
		label = found[0].short()
	}
	for _, e := range found {
		needs = append(needs, e.group().rule().words)
	}
	return nil, fmt.Errorf("space group %s does not fit the cell %v: it needs %s", label, cell, strings.Join(needs, ", or "))
}

// compact leaves a symbol's letters and figures. No two of the table's become the same.
func compact(name string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r) || strings.ContainsRune(`_(){}:'"#`, r):
			return -1
		case r >= '₀' && r <= '₉':
			return r - '₀' + '0'
		}
		return unicode.ToUpper(r)
	}, name)
}

// entriesNamed returns the settings that a compact name may mean, the usual one first.
func entriesNamed(name string) (found []entry) {
	name = cmp.Or(name, "P1")
	if number, err := strconv.Atoi(name); err == nil && number > 0 {
		if at := slices.IndexFunc(entries, func(e entry) bool { return e.ccp4 == number }); at >= 0 {
			name = compact(entries[at].symbol)
			if number == entries[at].number {
				name = entries[at].short()
			}
		}
	}
	rhombohedralAxes := strings.HasSuffix(name, "R")
	if name[0] == 'R' || name[0] == 'H' { // programs disagree on these letters, so the cell decides
		name = "R" + strings.TrimRight(name[1:], "HR")
	}
	for _, e := range entries {
		if name == e.short() || name == compact(e.symbol) {
			found = append(found, e)
		}
	}
	if rhombohedralAxes {
		slices.Reverse(found)
	}
	return found
}

// short is the compact symbol that does not tell a monoclinic or rhombohedral group's axes.
func (e entry) short() string {
	if e.number >= 3 && e.number <= 5 {
		return compact(strings.ReplaceAll(e.symbol, " 1", ""))
	}
	return compact(strings.NewReplacer("H", "R", ":R", "").Replace(e.symbol))
}
