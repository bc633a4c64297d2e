// Package vector does arithmetic on rows of floats.
package vector

import "github.com/pixelbaton/baton/kernels/pixel"

// Convolve sets out[i] to the sum, in order, of in[i + k×step] × weights[k].
func Convolve(out, in []float32, step int, weights []float32) {
	clear(out)
	for k, weight := range weights {
		for i, sample := range in[k*step:][:len(out)] {
			out[i] += sample * weight
		}
	}
}

// Clamp applies [pixel.Clamp] to a row.
func Clamp(row []float32, low, high float32) {
	for i, sample := range row {
		row[i] = pixel.Clamp(sample, low, high)
	}
}

// Extend repeats the first and last of count samples, which begin at from, to the ends of the row.
func Extend(row []float32, from, count int) {
	for i := range from {
		row[i] = row[from]
	}
	for i := from + count; i < len(row); i++ {
		row[i] = row[from+count-1]
	}
}
