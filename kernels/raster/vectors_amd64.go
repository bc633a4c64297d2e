//go:build !noasm

package raster

import "github.com/pixelbaton/baton/internal/isa"

// Each function here returns how much it has done.

func widen(row []float32, from []byte, s Sample) int {
	n := isa.Groups(len(row), 8)
	switch {
	case n > 0 && s == Uint8:
		widenBytesAVX2(n, &row[0], &from[:8*n][0])
	case n > 0 && s == Uint16:
		widenWordsAVX2(n, &row[0], &from[:16*n][0])
	default:
		return 0
	}
	return 8 * n
}

func narrow(to []byte, row []float32, s Sample) int {
	n := isa.Groups(len(row), 16)
	switch {
	case n > 0 && s == Uint8:
		narrowBytesAVX2(n, &to[:16*n][0], &row[0])
	case n > 0 && s == Uint16:
		narrowWordsAVX2(n, &to[:32*n][0], &row[0])
	default:
		return 0
	}
	return 16 * n
}

// weigh ends with a group that overlaps the one before.
func weigh(out []float32, rows [][]float32, weights []float32) int {
	if isa.Groups(len(out), 32) == 0 || len(weights) == 0 {
		return 0
	}
	weighAVX2(out, rows, weights)
	return len(out)
}
