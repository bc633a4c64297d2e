package calibrate

import (
	"slices"

	"gonum.org/v1/gonum/mat"
)

// squares are the normal equations of a linear fit by weighted least squares.
type squares struct {
	// matrix is filled above its diagonal.
	matrix, right []float64
}

func newSquares(unknowns int) squares {
	return squares{make([]float64, unknowns*unknowns), make([]float64, unknowns)}
}

// add takes an observation of the unknowns' sum, each times its term.
func (s squares) add(terms []float64, value, weight float64) {
	n := len(s.right)
	for i, term := range terms[:n] {
		weighted, row := weight*term, s.matrix[i*n:][:n]
		s.right[i] += weighted * value
		for j := i; j < n; j++ {
			row[j] += weighted * terms[j]
		}
	}
}

// expect takes what is known beforehand of one unknown.
func (s squares) expect(unknown int, value, sigma float64) {
	s.matrix[unknown*len(s.right)+unknown] += 1 / (sigma * sigma)
	s.right[unknown] += value / (sigma * sigma)
}

// solve returns the unknowns and their covariance, or nil if the observations do not fix them.
func (s squares) solve() ([]float64, *mat.SymDense) {
	n := len(s.right)
	var factors mat.Cholesky
	var covariance mat.SymDense
	if !factors.Factorize(mat.NewSymDense(n, s.matrix)) || factors.InverseTo(&covariance) != nil {
		return nil, nil
	}
	var solution mat.VecDense
	solution.MulVec(&covariance, mat.NewVecDense(n, s.right))
	return solution.RawVector().Data, &covariance
}

// varianceOf returns that of the unknowns' sum, each times its term.
func varianceOf(terms []float64, covariance *mat.SymDense) (variance float64) {
	raw := covariance.RawSymmetric()
	for i := range raw.N {
		variance += terms[i] * terms[i] * raw.Data[i*raw.Stride+i]
		for j := i + 1; j < raw.N; j++ {
			variance += 2 * terms[i] * terms[j] * raw.Data[i*raw.Stride+j]
		}
	}
	return variance
}

// median sorts the values. It is 0 if there are none.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func square(x float64) float64 { return x * x }
