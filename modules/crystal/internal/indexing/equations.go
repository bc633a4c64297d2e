package indexing

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

// equations are the normal equations of a step. matrix is in the upper triangle.
type equations struct {
	size   int
	matrix [maxParameters * maxParameters]float64
	right  [maxParameters]float64
}

func (e *equations) add(slopes []vector, at *match, weight float64) {
	var along [maxParameters]float64
	for k, slope := range slopes {
		along[k] = slope.Dot(at.ray)
	}
	all, more := weight*at.acrossWeight, weight*(at.alongWeight-at.acrossWeight)
	for k, slope := range slopes {
		x, y, z, w := all*slope.X, all*slope.Y, all*slope.Z, more*along[k]
		e.right[k] += x*at.miss.X + y*at.miss.Y + z*at.miss.Z + w*at.along
		line := e.matrix[k*maxParameters:][:len(slopes)]
		for l := k; l < len(slopes); l++ {
			line[l] += x*slopes[l].X + y*slopes[l].Y + z*slopes[l].Z + w*along[l]
		}
	}
}

// solve leaves the solution in right, and the Cholesky factor in matrix.
func (e *equations) solve() bool {
	factor, ok := lapack64.Potrf(blas64.Symmetric{Uplo: blas.Upper, N: e.size, Stride: maxParameters, Data: e.matrix[:]})
	if ok {
		right := blas64.Vector{N: e.size, Inc: 1, Data: e.right[:]}
		blas64.Trsv(blas.Trans, factor, right)
		blas64.Trsv(blas.NoTrans, factor, right)
	}
	return ok
}

// deviations returns those of three parameters in a row, from the Cholesky factor that solve has left.
func (e *equations) deviations(first int) (three [3]float64) {
	factor := blas64.Triangular{Uplo: blas.Upper, Diag: blas.NonUnit, N: e.size, Stride: maxParameters, Data: e.matrix[:]}
	for axis := range three {
		clear(e.right[:])
		e.right[first+axis] = 1
		column := blas64.Vector{N: e.size, Inc: 1, Data: e.right[:]}
		blas64.Trsv(blas.Trans, factor, column)
		three[axis] = blas64.Nrm2(column)
	}
	return three
}
