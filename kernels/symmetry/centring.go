package symmetry

// A Centring is the letter of a lattice: P, A, B, C, I or F, or R for the obverse setting on hexagonal axes.
type Centring byte

// Primitive returns the matrix which, times a centred basis, gives a primitive one of the same hand.
func (c Centring) Primitive() Basis {
	const half, third = 1.0 / 2, 1.0 / 3
	switch c {
	case 'A':
		return Basis{{1, 0, 0}, {0, half, -half}, {0, half, half}}
	case 'B':
		return Basis{{half, 0, -half}, {0, 1, 0}, {half, 0, half}}
	case 'C':
		return Basis{{half, -half, 0}, {half, half, 0}, {0, 0, 1}}
	case 'I':
		return Basis{{-half, half, half}, {half, -half, half}, {half, half, -half}}
	case 'F':
		return Basis{{0, half, half}, {half, 0, half}, {half, half, 0}}
	case 'R':
		return Basis{{2 * third, third, third}, {-third, third, third}, {-third, -2 * third, third}}
	}
	return Basis{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}
}

// Allows reports whether indices are those of a point of the reciprocal lattice.
func (c Centring) Allows(m Miller) bool {
	h, k, l := m[0], m[1], m[2]
	switch c {
	case 'A':
		return (k+l)%2 == 0
	case 'B':
		return (h+l)%2 == 0
	case 'C':
		return (h+k)%2 == 0
	case 'I':
		return (h+k+l)%2 == 0
	case 'F':
		return (h+k)%2 == 0 && (k+l)%2 == 0
	case 'R':
		return (k+l-h)%3 == 0
	}
	return true
}
