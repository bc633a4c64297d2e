package photo

import (
	"math"

	"github.com/pixelbaton/baton/kernels/pixel"
)

// A linearMap is a 3×3 matrix, by rows.
type linearMap [3][3]float64

func diagonal(a, b, c float64) linearMap {
	return linearMap{{0: a}, {1: b}, {2: c}}
}

func (m linearMap) apply(v [3]float64) (result [3]float64) {
	for i, row := range m {
		result[i] = row[0]*v[0] + row[1]*v[1] + row[2]*v[2]
	}
	return result
}

func (m linearMap) times(other linearMap) (product linearMap) {
	for i := range 27 {
		row, column, k := i/9, i/3%3, i%3
		product[row][column] += m[row][k] * other[k][column]
	}
	return product
}

func (m linearMap) cofactor(row, column int) float64 {
	r1, r2, c1, c2 := (row+1)%3, (row+2)%3, (column+1)%3, (column+2)%3
	return m[r1][c1]*m[r2][c2] - m[r1][c2]*m[r2][c1]
}

func (m linearMap) determinant() float64 {
	return m[0][0]*m.cofactor(0, 0) + m[0][1]*m.cofactor(0, 1) + m[0][2]*m.cofactor(0, 2)
}

func (m linearMap) invertible() bool {
	size := math.Abs(m.determinant())
	return size > 1e-6 && size < 1e6
}

func (m linearMap) inverse() (inverse linearMap) {
	determinant := m.determinant()
	for i := range 9 {
		inverse[i/3][i%3] = m.cofactor(i%3, i/3) / determinant
	}
	return inverse
}

// single returns the matrix in the kernels' precision.
func (m linearMap) single() pixel.Matrix {
	row := func(i int) pixel.RGB { return pixel.RGB{R: float32(m[i][0]), G: float32(m[i][1]), B: float32(m[i][2])} }
	return pixel.Matrix{R: row(0), G: row(1), B: row(2)}
}
