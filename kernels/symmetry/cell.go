// Package symmetry describes crystals: their cells, lattices and space groups.
// Users need it to name a cell, or to relate reflections in a module of their own.
package symmetry

import "math"

// A Cell has its lengths in ångström and its angles in degrees.
type Cell struct{ A, B, C, Alpha, Beta, Gamma float64 }

// A Basis has the rows a, b and c, in ångström. Times a scattering vector, it gives that one's indices.
type Basis [3][3]float64

// A Miller holds the indices h, k and l.
type Miller [3]int32

// Numbers returns the lengths and then the angles.
func (c Cell) Numbers() [6]float64 { return [6]float64{c.A, c.B, c.C, c.Alpha, c.Beta, c.Gamma} }

// Basis puts a along x, and b in the plane of x and y.
func (c Cell) Basis() Basis {
	const degree = math.Pi / 180
	cosAlpha, cosBeta := math.Cos(c.Alpha*degree), math.Cos(c.Beta*degree)
	sinGamma, cosGamma := math.Sincos(c.Gamma * degree)
	across := (cosAlpha - cosBeta*cosGamma) / sinGamma
	return Basis{
		{c.A, 0, 0},
		{c.B * cosGamma, c.B * sinGamma, 0},
		{c.C * cosBeta, c.C * across, c.C * math.Sqrt(1-cosBeta*cosBeta-across*across)},
	}
}

// Cell returns the lengths of the rows and the angles between them.
func (b Basis) Cell() Cell {
	g := b.Times(b.Transposed())
	angle := func(i, j int) float64 { return math.Acos(g[i][j]/math.Sqrt(g[i][i]*g[j][j])) * 180 / math.Pi }
	return Cell{math.Sqrt(g[0][0]), math.Sqrt(g[1][1]), math.Sqrt(g[2][2]), angle(1, 2), angle(0, 2), angle(0, 1)}
}

// Volume is the determinant, which is negative for a left-handed basis.
func (b Basis) Volume() float64 {
	return b[0][0]*b.cofactor(0, 0) + b[0][1]*b.cofactor(0, 1) + b[0][2]*b.cofactor(0, 2)
}

func (b *Basis) cofactor(row, column int) float64 {
	u, v, i, j := &b[(row+1)%3], &b[(row+2)%3], (column+1)%3, (column+2)%3
	return u[i]*v[j] - u[j]*v[i]
}

// Reciprocal has the rows a*, b* and c*. It is the transpose of the inverse.
func (b Basis) Reciprocal() (reciprocal Basis) {
	volume := b.Volume()
	for i := range 3 {
		for j := range 3 {
			reciprocal[i][j] = b.cofactor(i, j) / volume
		}
	}
	return reciprocal
}

// Times returns the product of the matrices.
func (b Basis) Times(right Basis) (product Basis) {
	for i := range 3 {
		for j := range 3 {
			product[i][j] = b[i][0]*right[0][j] + b[i][1]*right[1][j] + b[i][2]*right[2][j]
		}
	}
	return product
}

// Transposed has the columns for its rows.
func (b Basis) Transposed() Basis {
	return Basis{{b[0][0], b[1][0], b[2][0]}, {b[0][1], b[1][1], b[2][1]}, {b[0][2], b[1][2], b[2][2]}}
}
