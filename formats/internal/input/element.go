package input

import (
	"encoding/binary"
	"math"

	"github.com/x448/float16"
)

// An Element is the type of a stored value: an integer of 1 to 8 bytes, or an IEEE float of 2, 4 or 8.
type Element struct {
	Bytes         int
	Signed, Float bool
}

// Number returns the little-endian value that some bytes start with.
func (e Element) Number(data []byte) float64 {
	bits, unused := e.bits(data), 64-8*e.Bytes
	switch {
	case e.Float && e.Bytes == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case e.Float && e.Bytes == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case e.Float:
		return math.Float64frombits(bits)
	case e.Signed:
		return float64(int64(bits) << unused >> unused)
	}
	return float64(bits)
}

// IsMarker reports whether that value is an integer type's mark of an error: its greatest if it is
// unsigned, and else its least.
func (e Element) IsMarker(data []byte) bool {
	if e.Signed {
		return !e.Float && e.bits(data) == 1<<(8*e.Bytes-1)
	}
	return !e.Float && e.bits(data) == math.MaxUint64>>(64-8*e.Bytes)
}

func (e Element) bits(data []byte) uint64 {
	if len(data) < 8 {
		var padded [8]byte
		copy(padded[:], data)
		data = padded[:]
	}
	return binary.LittleEndian.Uint64(data) & (math.MaxUint64 >> (64 - 8*e.Bytes))
}
