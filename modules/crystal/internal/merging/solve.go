package merging

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A vector has room for the parameters of any fit here.
type vector [parameters]float64

// Normal equations are those of one step of a weighted least-squares fit.
type normal struct {
	upper [parameters * parameters]float64
	right vector
}

func (n *normal) add(gradient *vector, residual, weight float64) {
	for i, g := range gradient {
		g *= weight
		n.right[i] += g * residual
		row := (*vector)(n.upper[i*parameters:])
		for j := i; j < parameters; j++ {
			row[j] += g * gradient[j]
		}
	}
}

// restrain adds a prior on a parameter that lies some way from its mean.
func (n *normal) restrain(i int, away, variance float64) {
	n.upper[i*parameters+i] += 1 / variance
	n.right[i] -= away / variance
}

// solve returns the step, shortened until it is within the limits that are not 0, and the parameters' covariance.
func (n *normal) solve(limits *vector) (step vector, covariance [parameters]vector, ok bool) {
	// The parameters' sizes differ by many orders, which would look like ill conditioning.
	var unit vector
	for i := range unit {
		if n.upper[i*parameters+i] == 0 { // this fit has fewer
			n.restrain(i, 0, 1)
		}
		unit[i] = 1 / math.Sqrt(n.upper[i*parameters+i])
	}
	for i := range n.upper {
		n.upper[i] *= unit[i/parameters] * unit[i%parameters]
	}
	var factors mat.Cholesky
	var inverse mat.SymDense
	if !factors.Factorize(mat.NewSymDense(parameters, n.upper[:])) || factors.InverseTo(&inverse) != nil {
		return step, covariance, false
	}
	excess := 1.0
	for i := range step {
		for j := range step {
			covariance[i][j] = inverse.At(i, j) * unit[i] * unit[j]
			step[i] += covariance[i][j] * n.right[j]
		}
		if limits[i] > 0 {
			excess = max(excess, math.Abs(step[i])/limits[i])
		}
	}
	for i := range step {
		step[i] /= excess
	}
	return step, covariance, !floats.HasNaN(step[:])
}

// robust is Huber's weight for a residual of some variance.
func robust(residual, variance float64) float64 {
	const knee = 3
	if square := residual * residual; square > knee*knee*variance {
		return knee / math.Sqrt(square*variance)
	}
	return 1 / variance
}
