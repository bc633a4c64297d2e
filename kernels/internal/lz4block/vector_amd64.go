//go:build !purego

package lz4block

import "github.com/pixelbaton/baton/kernels/internal/isa"

func decodeVectors(set isa.Set, out []byte, size int, in []byte, length int) bool {
	switch set {
	case isa.AVX512:
		return decodeAVX512(&out[0], size, &in[0], length)
	case isa.AVX2:
		return decodeAVX2(&out[0], size, &in[0], length)
	default:
		return false
	}
}
