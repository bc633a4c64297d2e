// Package byteoffset undoes the byte-offset compression of CBF. Each pixel is the one before plus a
// difference of 1, 2, 4 or 8 bytes, where the least value of one width announces the next.
package byteoffset

import (
	"encoding/binary"
	"math"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels"
)

//go:generate go run -C ../avogen . -pkg byteoffset -out ../byteoffset/generated_amd64.s -stubs ../byteoffset/generated_amd64.go byteoffset

// stepPixels is how many pixels are taken one by one where vectors stop.
const stepPixels = 32

// A Place lies between two pixels. Before is the value of the first of them, modulo 2³².
type Place struct {
	Offset int
	Before uint32
}

// Skip passes over so many pixels, or over all whole ones if src has fewer. It returns the bytes that
// they take, and the sum of their differences.
func Skip(set isa.Set, src []byte, pixels int) (at, passed int, sum uint32) {
	for passed < pixels && at < len(src) {
		read, done, part := skipShort(set, src[at:], pixels-passed)
		at, passed, sum = at+read, passed+done, sum+part
		for end := min(passed+stepPixels, pixels); passed < end && at < len(src); passed++ {
			difference, next := int32(int8(src[at])), at+1
			if difference == math.MinInt8 {
				if difference, next = wideDifference(src, next); next > len(src) {
					return at, passed, sum
				}
			}
			at, sum = next, sum+uint32(difference)
		}
	}
	return at, passed, sum
}

// Decode fills dst with the pixels of 1, 2 or 4 bytes that follow a place. [Skip] must have passed them.
func Decode(set isa.Set, dst []byte, pixelBytes int, src []byte, from Place) {
	switch {
	case pixelBytes == 1:
		addEach(dst, src, from)
	case pixelBytes == 2:
		addEach(kernels.View[uint16](dst), src, from)
	case set == isa.Portable:
		addEach(kernels.View[uint32](dst), src, from)
	default:
		for pixels := kernels.View[uint32](dst); len(pixels) > 0; {
			done := addShort(pixels, src[from.Offset:][:len(pixels)], from.Before)
			if done > 0 {
				from = Place{from.Offset + done, pixels[done-1]}
			}
			end := min(done+stepPixels, len(pixels))
			from, pixels = addEach(pixels[done:end], src, from), pixels[end:]
		}
	}
}

// skipWords is skipShort for the whole words of one-byte differences that src starts with.
func skipWords(src []byte, most int) (read, passed int, sum uint32) {
	const ones, pairs, evenBytes = 0x0101010101010101, 0x0001000100010001, 0x00ff00ff00ff00ff
	for src = src[:min(most, len(src))]; read+8 <= len(src); read += 8 {
		raised := binary.LittleEndian.Uint64(src[read:]) ^ 0x80*ones // by 128, so that an escape is 0
		if (raised-ones)&^raised&(0x80*ones) != 0 {
			break
		}
		sum += uint32((raised&evenBytes + raised>>8&evenBytes) * pairs >> 48)
	}
	return read, read, sum - 128*uint32(read)
}

func addEach[T uint8 | uint16 | uint32](pixels []T, src []byte, from Place) Place {
	at, value := from.Offset, from.Before
	for i := range pixels {
		difference := int32(int8(src[at]))
		if at++; difference == math.MinInt8 {
			difference, at = wideDifference(src, at)
		}
		value += uint32(difference)
		pixels[i] = T(value)
	}
	return Place{at, value}
}

// wideDifference returns the low bits of the difference after an escape, and its end, which may be beyond that of src.
func wideDifference(src []byte, at int) (difference int32, end int) {
	const longest = 2 + 4 + 8
	if src = src[at:]; len(src) < longest {
		var padded [longest]byte
		copy(padded[:], src)
		src = padded[:]
	}
	if short := int16(binary.LittleEndian.Uint16(src)); short != math.MinInt16 {
		return int32(short), at + 2
	}
	if long := int32(binary.LittleEndian.Uint32(src[2:])); long != math.MinInt32 {
		return long, at + 6
	}
	return int32(binary.LittleEndian.Uint32(src[6:])), at + longest
}
