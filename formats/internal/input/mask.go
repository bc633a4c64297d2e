package input

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// MaskBits is a mask that is being read.
type MaskBits struct {
	width, height int
	bits          []byte
}

// NewMaskBits starts with no pixel masked.
func NewMaskBits(width, height int) *MaskBits {
	return &MaskBits{width, height, make([]byte, preprocess.MaskBytes(width*height))}
}

// Mask ends the reading.
func (m *MaskBits) Mask() *frame.Mask { return frame.MaskOfBits(m.width, m.height, m.bits) }

// NonZero returns the bits of a little-endian element that make it other than zero.
func NonZero(elementBytes int, float bool) uint64 {
	if float {
		return math.MaxUint64 >> (65 - 8*elementBytes) // all but the sign
	}
	return math.MaxUint64
}

// Most of a mask is zeros, which are passed over so many elements at a time.
const stretch = 32

var zeros [8 * stretch]byte

// Add masks those pixels, from the first on, whose little-endian values have any of the bits in reject.
func (m *MaskBits) Add(first int, values []byte, elementBytes int, reject uint64) {
	var padded [8]byte
	for ; len(values) > 0; first += stretch {
		part := values[:min(len(values), stretch*elementBytes)]
		values = values[len(part):]
		if bytes.Equal(part, zeros[:len(part)]) {
			continue
		}
		for i := uint(first); len(part) > 0; i, part = i+1, part[elementBytes:] {
			word := part
			if len(part) < 8 {
				copy(padded[:], part)
				word = padded[:]
			}
			if binary.LittleEndian.Uint64(word)&reject<<(64-8*elementBytes) != 0 {
				m.bits[i/8] |= 1 << (i % 8)
			}
		}
	}
}

// CheckMask refuses a mask that does not fit the frames of a file.
func CheckMask(mask *frame.Mask, from, file string, width, height int) error {
	columns, rows := mask.Size()
	if columns == width && rows == height {
		return nil
	}
	var hint string
	if columns == height && rows == width {
		hint = "; is it transposed?"
	}
	return fmt.Errorf("%s has the shape (%d, %d), but the frames of %s have (%d, %d)%s",
		strings.TrimSpace("the mask "+from), rows, columns, file, height, width, hint)
}
