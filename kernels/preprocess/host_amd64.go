//go:build !noasm

package preprocess

import (
	"math/bits"
	"unsafe"

	"github.com/pixelbaton/baton/internal/isa"
)

// callPixels is the most that one call of the assembly takes, which keeps its sums in 32 bits.
const callPixels = 1 << 15

// noMask stands in for an absent mask. Nothing writes to it.
var noMask [callPixels / 8]byte

type ruleRoutine func(stored *byte, vectors int, mask *byte, pixels *int32, stream bool, marker, limit int32) (
	masked, bad, valid, sum uint32, sumHigh, least, notGreatest int32)

// ruleRoutines has the unsigned and the signed routine for each set and pixel size.
var ruleRoutines = [...][5][2]ruleRoutine{
	isa.AVX2: {
		1: {ruleUint8AVX2, ruleInt8AVX2}, 2: {ruleUint16AVX2, ruleInt16AVX2}, 4: {ruleUint32AVX2, ruleInt32AVX2},
	},
	isa.AVX512: {
		1: {ruleUint8AVX512, ruleInt8AVX512}, 2: {ruleUint16AVX512, ruleInt16AVX512}, 4: {ruleUint32AVX512, ruleInt32AVX512},
	},
}

// pointers returns a span as the assembly takes it. Only aligned stores can stream.
func (r *rule) pointers(s span) (mask *byte, pixels *int32, stream bool) {
	mask, pixels = &noMask[0], unsafe.SliceData(s.pixels)
	if s.mask != nil {
		mask = &s.mask[0]
	}
	return mask, pixels, r.stream && uintptr(unsafe.Pointer(pixels))%64 == 0
}

// applyVectors preprocesses the stored pixels that fill whole vectors, and returns their number.
func (r *rule) applyVectors(record *Record, s span, stored []byte) int {
	if r.set == isa.Portable || !r.signed && r.floor > 0 { // the unsigned routines have no floor
		return 0
	}
	routine, marker := ruleRoutines[r.set][r.pixelBytes][0], int32(r.marker)
	if r.signed { // these routines take all values below their marker for errors
		routine, marker = ruleRoutines[r.set][r.pixelBytes][1], int32(max(r.marker+1, r.floor))
	}
	vector := r.set.VectorBytes() / 4
	whole := s.count &^ (vector - 1)
	for from := 0; from < whole; from += callPixels {
		part := s.part(from, min(from+callPixels, whole))
		mask, pixels, stream := r.pointers(part)
		masked, bad, valid, sum, sumHigh, least, notGreatest := routine(
			&stored[from*r.pixelBytes], part.count/vector, mask, pixels, stream, marker, int32(r.limit))
		if r.floor > r.marker { // the marker is masked too
			masked = bad
		}
		record.merge(Record{
			Sum:    int64(sumHigh)<<16 + int64(sum-uint32(sumHigh)<<16),
			Masked: masked, Error: bad - masked, Saturated: uint32(part.count) - bad - valid,
			NotMin: ^Ordered(least), Max: Ordered(^notGreatest),
		})
	}
	return whole
}

// narrowVectors is narrowWords in assembly.
func (r *rule) narrowVectors(record *Record, s span, planes []byte, stride int) (skipped uint64) {
	routine := narrowAVX2
	if r.set == isa.AVX512 {
		routine = narrowAVX512
	}
	group := 8 * r.set.VectorBytes()
	mask, pixels, stream := r.pointers(s)
	skipped, masked, bad, sumPlus1, least, greatestPlus1 := routine(
		&planes[0], stride, 8*r.pixelBytes-8, s.count/group, mask, pixels, stream, uint32(r.markerBits()), uint32(r.ceiling())*0x01010101)

	found := Record{Masked: uint32(masked), Error: uint32(bad - masked)}
	if valid := s.count - bits.OnesCount64(skipped)*group - int(bad); valid > 0 {
		found.Sum = int64(sumPlus1) - int64(valid)
		found.NotMin, found.Max = ^Ordered(int32(least)), Ordered(int32(greatestPlus1)-1)
	}
	record.merge(found)
	return skipped
}

// finish makes the pixels that this core has written visible to the others.
func (r *rule) finish() {
	if r.stream && r.set != isa.Portable {
		fence()
	}
}

func copyPastCache(to, from []byte) {
	const line = 64
	head := int(-uintptr(unsafe.Pointer(unsafe.SliceData(to))) % line)
	lines := (len(to) - head) / line
	if isa.Best() == isa.Portable || lines < 1 {
		copy(to, from)
		return
	}
	end := head + lines*line
	copy(to[:head], from)
	copyLines(&to[head], &from[head:end][0], lines)
	copy(to[end:], from[end:])
}
