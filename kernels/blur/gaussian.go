package blur

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/pixel"
)

// Weights returns the taps of a Gaussian, out to three standard deviations.
func Weights(sigma float64) []float32 { return WeightsWithin(sigma, Reach(sigma)) }

// WeightsWithin returns the taps of a Gaussian, so many on each side of the middle one.
func WeightsWithin(sigma float64, reach int) []float32 {
	height := func(i int) float64 { return math.Exp(-float64((i-reach)*(i-reach)) / (2 * sigma * sigma)) }
	weights, total := make([]float32, 2*reach+1), 0.0
	for i := range weights {
		total += height(i)
	}
	for i := range weights {
		weights[i] = float32(height(i) / total)
	}
	return weights
}

// Reach returns how many of the [Weights] lie on each side of the middle one.
func Reach(sigma float64) int {
	return max(int(math.Ceil(3*sigma)), 1)
}

// A Gaussian is a blur of any width. It works on the means of square cells, a few to a standard
// deviation, so its cost does not grow with the width.
type Gaussian struct {
	cell  int
	sigma float64 // in cells
}

// NewGaussian returns the blur of a standard deviation, in pixels.
func NewGaussian(sigma float64) Gaussian {
	cell := int(sigma / 3)
	if cell <= 1 {
		return Gaussian{1, max(sigma, 0.1)}
	}
	// Averaging a cell and interpolating between cells add variances of 1/12 and 1/6.
	sigma /= float64(cell)
	return Gaussian{cell, math.Sqrt(sigma*sigma - 0.25)}
}

// Weights returns the taps that the kernels take.
func (g Gaussian) Weights() []float32 { return Weights(g.sigma) }

// Source returns the pixels that a region's blur is made of, some of which may be outside the picture.
func (g Gaussian) Source(region image.Rectangle) image.Rectangle {
	cells := g.cellsRound(region).Inset(-Reach(g.sigma))
	return image.Rectangle{Min: cells.Min.Mul(g.cell), Max: cells.Max.Mul(g.cell)}
}

// cellsRound returns the cells between whose centres a region lies.
func (g Gaussian) cellsRound(region image.Rectangle) image.Rectangle {
	return image.Rectangle{Min: region.Min.Div(g.cell), Max: region.Max.Sub(image.Pt(1, 1)).Div(g.cell).Add(image.Pt(1, 1))}.Inset(-1)
}

// Params returns the parameters of a launch.
func (g Gaussian) Params(geometry pixel.Geometry) *Params {
	reach := Reach(g.sigma)
	return &Params{
		Geometry: geometry, Cell: int32(g.cell), Reach: int32(reach),
		Cells: pixel.WindowOf(g.cellsRound(geometry.Out.Rectangle()).Inset(-reach)),
	}
}
