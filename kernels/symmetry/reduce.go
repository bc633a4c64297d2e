package symmetry

import "math"

// Reduce returns Niggli's reduced basis of the same lattice, right-handed and in the same axes.
// A basis that is flat or not finite comes back as it is.
func Reduce(primitive Basis) Basis {
	if primitive.flat() {
		return primitive
	}
	return reduction(primitive).Times(primitive)
}

// flat reports whether a basis spans no lattice that floating point can reduce.
func (b Basis) flat() bool {
	return !(math.Abs(b.Volume()) > 1e-12*math.Sqrt(dot(b[0], b[0])*dot(b[1], b[1])*dot(b[2], b[2])))
}

// reduction returns the matrix of integers that reduces a basis. The steps are those of Křivý and Gruber (1976),
// with the tolerance of Grosse-Kunstleve, Sauter and Adams (2004).
func reduction(b Basis) Basis {
	change := identity.Matrix()
	epsilon := 1e-5 * math.Pow(math.Abs(b.Volume()), 2.0/3)
	// Noise as large as epsilon can make the steps go round, among bases that are all as short.
	for range 500 {
		if !improve(&change, b, epsilon) {
			break
		}
	}
	return rightHanded(change, b)
}

// rightHanded negates all of a change or none of it, which keeps the cell.
func rightHanded(change, b Basis) Basis {
	if change.Volume()*b.Volume() < 0 {
		return Basis{negated(change[0]), negated(change[1]), negated(change[2])}
	}
	return change
}

// improve takes the first step that applies, and reports whether there was one.
func improve(change *Basis, from Basis, epsilon float64) bool {
	v := change.Times(from)
	aa, bb, cc := dot(v[0], v[0]), dot(v[1], v[1]), dot(v[2], v[2])
	bc, ac, ab := 2*dot(v[1], v[2]), 2*dot(v[0], v[2]), 2*dot(v[0], v[1])
	// over compares x with y, and if they tie, u with w.
	over := func(x, y, u, w float64) bool { return x > y+epsilon || x >= y-epsilon && u > w+epsilon }
	alike := func(x, y, z float64) bool { return min(x, y, z) > epsilon || max(x, y, z) <= epsilon }
	shorten := func(row, by int, product, square float64) {
		times := math.Copysign(max(1, math.Round(math.Abs(product)/square/2)), product)
		change[row] = plus(change[row], -times, change[by])
	}
	switch {
	case over(aa, bb, math.Abs(bc), math.Abs(ac)):
		change[0], change[1] = change[1], change[0]
	case over(bb, cc, math.Abs(ac), math.Abs(ab)):
		change[1], change[2] = change[2], change[1]
	case !alike(bc, ac, ab):
		row := 2
		if alike(bc, -ac, -ab) {
			row = 0
		} else if alike(-bc, ac, -ab) {
			row = 1
		}
		change[row] = negated(change[row])
	case over(ab, aa, ac, 2*bc) || over(-ab, aa, 0, ac):
		shorten(1, 0, ab, aa)
	case over(bc, bb, ab, 2*ac) || over(-bc, bb, 0, ab):
		shorten(2, 1, bc, bb)
	case over(ac, aa, ab, 2*bc) || over(-ac, aa, 0, ab):
		shorten(2, 0, ac, aa)
	case over(0, aa+bb+bc+ac+ab, 2*(aa+ac)+ab, 0):
		change[2] = plus(plus(change[2], 1, change[1]), 1, change[0])
	default:
		return false
	}
	return true
}
