//go:build !noasm

package lz4block

import "github.com/pixelbaton/baton/internal/isa"

func decodeVectors(set isa.Set, out []byte, size int, in []byte, length int) bool {
	return set >= isa.AVX2 && decodeAVX2(&out[0], size, &in[0], length)
}
