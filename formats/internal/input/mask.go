package input

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// MaskBits is a mask that is being read.
type MaskBits struct {
	width, height int

	mutex sync.Mutex
	bits  []byte
}

// NewMaskBits starts with no pixel masked.
func NewMaskBits(width, height int) *MaskBits {
	return &MaskBits{width: width, height: height, bits: make([]byte, preprocess.MaskBytes(width*height))}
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

// Most of a mask is zeros or the gaps between modules, which are passed so many elements at a time.
const stretch = 32

var zeros [8 * stretch]byte

// Add masks those pixels, from the first on, whose little-endian values have any of the bits in reject.
// It is safe for concurrent use.
func (m *MaskBits) Add(first int, values []byte, elementBytes int, reject uint64) {
	for part := range slices.Chunk(values, stretch*elementBytes) {
		if !bytes.Equal(part, zeros[:len(part)]) {
			m.set(first, rejected(part, elementBytes, reject))
		}
		first += stretch
	}
}

// rejected returns a bit for each element of a stretch.
func rejected(part []byte, elementBytes int, reject uint64) (bits uint64) {
	var padded [8*stretch + 8]byte
	copy(padded[:], part)
	count, unused := len(part)/elementBytes, 64-8*elementBytes
	bit := func(i int) uint64 { return min(binary.LittleEndian.Uint64(padded[i*elementBytes:])&reject<<unused, 1) }
	if allAlike := bytes.HasPrefix(part, part[elementBytes:]); allAlike {
		return bit(0) * (1<<count - 1)
	}
	for i := range count {
		bits |= bit(i) << i
	}
	return bits
}

// set may touch eight bytes, for which the padding of a mask leaves room.
func (m *MaskBits) set(first int, bits uint64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	word := m.bits[first/8:]
	binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|bits<<(first%8))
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
