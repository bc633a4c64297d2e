package symmetry

import "math"

// An Operator acts on indices as a column: hkl' = Op·hkl. The same matrix changes a basis: Basis' = Op·Basis.
type Operator [3][3]int32

var identity = Operator{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}

// Apply returns the indices that the operator makes of m.
func (o Operator) Apply(m Miller) Miller { return Miller{dot(o[0], m), dot(o[1], m), dot(o[2], m)} }

// Matrix returns the operator in the form that multiplies a basis.
func (o Operator) Matrix() (matrix Basis) {
	for i, row := range o {
		matrix[i] = [3]float64{float64(row[0]), float64(row[1]), float64(row[2])}
	}
	return matrix
}

func (o Operator) times(right Operator) Operator {
	columns := right.transposed()
	return Operator{columns.Apply(o[0]), columns.Apply(o[1]), columns.Apply(o[2])}
}

func (o Operator) transposed() Operator {
	return Operator{{o[0][0], o[1][0], o[2][0]}, {o[0][1], o[1][1], o[2][1]}, {o[0][2], o[1][2], o[2][2]}}
}

// order is how many turns make a whole one. A rotation's trace, 1 + 2 cos φ, tells it.
func (o Operator) order() int { return [...]int{2, 3, 4, 6, 1}[o[0][0]+o[1][1]+o[2][2]+1] }

// axis returns the shortest lattice vector that a rotation leaves alone.
// That of the transpose is the normal of the lattice planes across it.
func (o Operator) axis() (axis Miller) {
	for i := range 3 {
		o[i][i]--
	}
	columns := o.transposed()
	for i := 0; i < 3 && axis == (Miller{}); i++ {
		axis = cross(columns[i], columns[(i+1)%3])
	}
	divisor := gcd(gcd(axis[0], axis[1]), axis[2])
	return Miller{axis[0] / divisor, axis[1] / divisor, axis[2] / divisor}
}

// whole rounds a matrix, and reports whether it was one of integers.
func whole(matrix Basis) (o Operator, ok bool) {
	for i, row := range matrix {
		for j, value := range row {
			if o[i][j] = int32(math.Round(value)); math.Abs(value-float64(o[i][j])) > 1e-6 {
				return Operator{}, false
			}
		}
	}
	return o, true
}

func dot[T int32 | float64](u, v [3]T) T { return u[0]*v[0] + u[1]*v[1] + u[2]*v[2] }

func cross[T int32 | float64](u, v [3]T) [3]T {
	return [3]T{u[1]*v[2] - u[2]*v[1], u[2]*v[0] - u[0]*v[2], u[0]*v[1] - u[1]*v[0]}
}

// plus returns u + times·v.
func plus[T int32 | float64](u [3]T, times T, v [3]T) [3]T {
	return [3]T{u[0] + times*v[0], u[1] + times*v[1], u[2] + times*v[2]}
}

func negated[T int32 | float64](v [3]T) [3]T { return plus([3]T{}, -1, v) } // with no -0

func gcd(a, b int32) int32 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
