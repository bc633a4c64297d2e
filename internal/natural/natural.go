// Package natural orders the names of files as people number them.
package natural

import (
	"cmp"
	"strings"
)

const digits = "0123456789"

// Compare orders runs of digits by value, so that frame_2 comes before frame_10.
func Compare(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		restX, restY := strings.TrimLeft(x, digits), strings.TrimLeft(y, digits)
		if restX == x || restY == y {
			if x[0] != y[0] {
				return cmp.Compare(x[0], y[0])
			}
			restX, restY = x[1:], y[1:]
		} else {
			m, n := strings.TrimLeft(x[:len(x)-len(restX)], "0"), strings.TrimLeft(y[:len(y)-len(restY)], "0")
			if order := cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n)); order != 0 {
				return order
			}
		}
		if x, y = restX, restY; (x == "") != (y == "") {
			return cmp.Compare(len(x), len(y))
		}
	}
	return cmp.Compare(a, b)
}
