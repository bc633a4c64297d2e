//go:build !noasm

package byteoffset

import (
	"unsafe"

	"github.com/pixelbaton/baton/internal/isa"
)

// sumShort adds up the whole vectors of one-byte differences that src starts with.
func sumShort(set isa.Set, src []byte) (done int, sum uint32) {
	if set == isa.Portable {
		return 0, 0
	}
	return sumShortAVX2(unsafe.SliceData(src), len(src))
}

// addShort decodes those, into as many pixels as src has bytes at most.
func addShort(set isa.Set, pixels []uint32, src []byte, before uint32) (done int) {
	if set == isa.Portable {
		return 0
	}
	return addShortAVX2(unsafe.SliceData(pixels), unsafe.SliceData(src), len(src), before)
}
