// Package bitplanes moves elements to and from the bit planes that bitshuffle stores.
//
// A block of n elements of e bytes, n a multiple of 8, is 8e planes of n/8 bytes. Plane 8j+k holds
// bit k of byte j of each element, and element i is bit i%8 of the plane's byte i/8.
package bitplanes

import (
	"encoding/binary"

	"github.com/pixelbaton/baton/internal/isa"
)

//go:generate go run -C ../avogen . -pkg bitplanes -out ../bitplanes/generated_amd64.s -stubs ../bitplanes/generated_amd64.go bitplanes

// Join fills elements from the planes of a block, beginning with the block's element first.
// Both first and the number of elements are multiples of 8.
func Join(set isa.Set, elements, planes []byte, elementBytes, first int) {
	stride, count := len(planes)/elementBytes/8, len(elements)/elementBytes/8
	planes = planes[first/8:]
	done := joinVectors(set, elements, planes, elementBytes, stride)
	for j := range elementBytes {
		in := planes[8*j*stride:]
		for i := done / 8; i < count; i++ {
			var square uint64
			for k := range 8 {
				square |= uint64(in[k*stride+i]) << (8 * k)
			}
			square = transpose(square)
			out := elements[8*i*elementBytes+j:]
			for k := range 8 {
				out[k*elementBytes] = byte(square >> (8 * k))
			}
		}
	}
}

// Split fills the planes of a block from all its elements.
func Split(set isa.Set, planes, elements []byte, elementBytes int) {
	stride := len(planes) / elementBytes / 8
	done := splitVectors(set, planes, elements, elementBytes, stride)
	var bytes [8]byte
	for j := range elementBytes {
		for i := done / 8; i < stride; i++ {
			in := elements[8*i*elementBytes+j:]
			for k := range bytes {
				bytes[k] = in[k*elementBytes]
			}
			square := transpose(binary.LittleEndian.Uint64(bytes[:]))
			for k := range 8 {
				planes[(8*j+k)*stride+i] = byte(square >> (8 * k))
			}
		}
	}
}

// transpose mirrors a square of 8 by 8 bits, a byte a row, by swapping ever larger corners.
func transpose(square uint64) uint64 {
	swap := (square ^ square>>7) & 0x00aa00aa00aa00aa
	square ^= swap ^ swap<<7
	swap = (square ^ square>>14) & 0x0000cccc0000cccc
	square ^= swap ^ swap<<14
	swap = (square ^ square>>28) & 0x00000000f0f0f0f0
	return square ^ swap ^ swap<<28
}
