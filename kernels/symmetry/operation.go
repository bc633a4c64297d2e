package symmetry

import (
	"fmt"
	"slices"
	"strings"
)

// twelfths is the unit of translations, which are halves, thirds, quarters and sixths of the cell.
const twelfths = 12

// An operation moves a point x to rotation·x + shift. The rotation's transpose acts on indices.
type operation struct {
	rotation Operator
	shift    Miller
}

// parseOperation reads a triplet of the table, such as -y,x-y,z+1/3 or -l,k,h.
func parseOperation(triplet string) (o operation) {
	for i, sum := range strings.Split(triplet, ",") {
		sign := int32(1)
		for at, letter := range sum {
			if j := strings.IndexRune("xyzhkl", letter); j >= 0 {
				o.rotation[i][j%3], sign = sign, 1
			} else if letter == '-' {
				sign = -1
			} else if letter == '/' {
				o.shift[i] = twelfths * int32(sum[at-1]-'0') / int32(sum[at+1]-'0')
			}
		}
	}
	return o
}

func (o operation) triplet() string {
	var sums [3]string
	for i, row := range o.rotation {
		for j, factor := range row {
			if factor != 0 {
				sums[i] += fmt.Sprintf("%c%c", "- +"[factor+1], 'X'+j)
			}
		}
		if shift := (o.shift[i]%twelfths + twelfths) % twelfths; shift != 0 {
			divisor := gcd(shift, twelfths)
			sums[i] += fmt.Sprintf("+%d/%d", shift/divisor, twelfths/divisor)
		}
		sums[i] = strings.TrimPrefix(sums[i], "+")
	}
	return strings.Join(sums[:], ",")
}

// maxRotations is the number that a cube has, and no lattice has more.
const maxRotations = 24

// generate returns one operation for each rotation of the group, the identity first, or nil if they never end.
func generate(generators []operation) []operation {
	group := []operation{{rotation: identity}}
	for i := 0; i < len(group); i++ {
		for _, g := range generators {
			next := operation{g.rotation.times(group[i].rotation), plus(g.shift, 1, g.rotation.Apply(group[i].shift))}
			if slices.ContainsFunc(group, func(o operation) bool { return o.rotation == next.rotation }) {
				continue
			}
			if group = append(group, next); len(group) > maxRotations {
				return nil
			}
		}
	}
	return group
}

// shifts returns the translations that centre a cell, in twelfths, with zero first.
func (c Centring) shifts() []Miller {
	return append([]Miller{{}}, map[Centring][]Miller{
		'A': {{0, 6, 6}}, 'B': {{6, 0, 6}}, 'C': {{6, 6, 0}}, 'I': {{6, 6, 6}},
		'F': {{0, 6, 6}, {6, 0, 6}, {6, 6, 0}}, 'R': {{8, 4, 4}, {4, 8, 8}},
	}[c]...)
}
