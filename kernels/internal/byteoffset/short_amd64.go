//go:build !noasm

package byteoffset

import (
	"unsafe"

	"github.com/pixelbaton/baton/internal/isa"
)

// skipShort passes over some of the short differences that src starts with, and adds them up.
func skipShort(set isa.Set, src []byte, most int) (read, passed int, sum uint32) {
	if set == isa.Portable {
		return skipWords(src, most)
	}
	read, passed, sum, beyond := skipShortAVX2(unsafe.SliceData(src), len(src), most)
	for ; beyond != 0; beyond >>= 1 { // the assembly has corrected for these bytes, as for all others
		read, passed, sum = read+1, passed+1, sum+uint32(int8(src[read]))
	}
	return read, passed, sum
}

// addShort decodes the whole vectors of one-byte differences that src starts with.
func addShort(pixels []uint32, src []byte, before uint32) (done int) {
	return addShortAVX2(unsafe.SliceData(pixels), unsafe.SliceData(src), len(src), before)
}
