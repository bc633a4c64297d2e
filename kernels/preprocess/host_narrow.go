package preprocess

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pixelbaton/baton/internal/isa"
)

// Photon counts are nearly always small, and the high bit planes then hold only error markers.
// So a block is taken in groups of as many pixels as a register has bits. In a narrow group, where
// each pixel is bad or a valid count below 255, the rule is applied to the planes and only the low
// 8 are transposed. Any other group goes the general way.

const (
	wordPixels = 64 // the size of a group in plain Go
	callGroups = 64 // the most groups in one call, which reports on each with a bit
)

// runNarrow preprocesses the pixels of a block that fill whole groups, and returns their number.
func (w *worker) runNarrow(r *rule, block span, planes []byte) int {
	if r.limit < 1 || r.floor > 0 {
		return 0
	}
	group := max(8*r.set.VectorBytes(), wordPixels)
	whole := block.count &^ (group - 1)
	for from := 0; from < whole; from += callGroups * group {
		var skipped uint64
		if part := block.part(from, min(from+callGroups*group, whole)); r.set == isa.Portable {
			skipped = r.narrowWords(&w.record, part, planes[from/8:], block.count/8)
		} else {
			skipped = r.narrowVectors(&w.record, part, planes[from/8:], block.count/8)
		}
		for skipped != 0 {
			first := bits.TrailingZeros64(skipped)
			end := first + bits.TrailingZeros64(^(skipped >> first))
			w.runJoined(r, block, planes, from+first*group, from+end*group)
			skipped &= math.MaxUint64 << end
		}
	}
	return whole
}

// markerBits has every bit set if a pixel with every bit set is the error marker, and else none.
func (r *rule) markerBits() uint64 {
	if r.signed {
		return 0
	}
	return math.MaxUint64
}

// ceiling is the least value that is not narrow.
func (r *rule) ceiling() int32 {
	return int32(min(r.limit, math.MaxUint8))
}

// narrowWords preprocesses the narrow groups of a span, and returns a bit for each other group.
func (r *rule) narrowWords(record *Record, s span, planes []byte, stride int) (skipped uint64) {
	for group := range s.count / wordPixels {
		var low lowPlanes
		var masked uint64
		if s.mask != nil {
			masked = binary.LittleEndian.Uint64(s.mask[8*group:])
		}
		full, large := low.load(planes[8*group:], stride, 8*r.pixelBytes)
		bad := masked | full&r.markerBits()
		greatest := low.greatest(^bad, 0)
		if large&^bad != 0 || greatest >= r.ceiling() {
			skipped |= 1 << group
			continue
		}
		found := Record{Masked: uint32(bits.OnesCount64(masked)), Error: uint32(bits.OnesCount64(bad &^ masked))}
		if ^bad != 0 {
			least := math.MaxUint8 - low.greatest(^bad, math.MaxUint64)
			found.Sum, found.NotMin, found.Max = low.sum(^bad), ^Ordered(least), Ordered(greatest)
		}
		record.merge(found)
		if s.pixels != nil {
			low.write((*[wordPixels]int32)(s.pixels[group*wordPixels:]), bad)
		}
	}
	return skipped
}

// lowPlanes holds the low 8 bits of a group of pixels, a word a bit.
type lowPlanes [8]uint64

// load reads a group's planes. It returns which pixels have every bit set, and which any high bit.
func (p *lowPlanes) load(planes []byte, stride, count int) (full, large uint64) {
	full = math.MaxUint64
	for k := range p {
		p[k] = binary.LittleEndian.Uint64(planes[k*stride:])
		full &= p[k]
	}
	for k := len(p); k < count; k++ {
		plane := binary.LittleEndian.Uint64(planes[k*stride:])
		full, large = full&plane, large|plane
	}
	return full, large
}

// greatest returns the greatest of some pixels, after their bits are flipped where invert is set.
func (p *lowPlanes) greatest(among, invert uint64) (value int32) {
	for k := len(p) - 1; k >= 0; k-- {
		value <<= 1
		if set := among & (p[k] ^ invert); set != 0 {
			among, value = set, value|1
		}
	}
	return value
}

func (p *lowPlanes) sum(among uint64) (sum int64) {
	for k, plane := range p {
		sum += int64(bits.OnesCount64(plane&among)) << k
	}
	return sum
}

// write transposes the planes, which it destroys, into pixels.
func (p *lowPlanes) write(pixels *[wordPixels]int32, bad uint64) {
	for i := range 4 { // after three rounds of swaps, byte g of word k is pixel 8g+k
		swapBits(&p[i], &p[i+4], 4, 0x0f0f0f0f0f0f0f0f)
	}
	for i := 0; i < 8; i += 4 {
		swapBits(&p[i], &p[i+2], 2, 0x3333333333333333)
		swapBits(&p[i+1], &p[i+3], 2, 0x3333333333333333)
		swapBits(&p[i], &p[i+1], 1, 0x5555555555555555)
		swapBits(&p[i+2], &p[i+3], 1, 0x5555555555555555)
	}
	for k, word := range p {
		pixels[k], pixels[k+8] = int32(byte(word)), int32(byte(word>>8))
		pixels[k+16], pixels[k+24] = int32(byte(word>>16)), int32(byte(word>>24))
		pixels[k+32], pixels[k+40] = int32(byte(word>>32)), int32(byte(word>>40))
		pixels[k+48], pixels[k+56] = int32(byte(word>>48)), int32(byte(word>>56))
	}
	for ; bad != 0; bad &= bad - 1 {
		pixels[bits.TrailingZeros64(bad)] = Bad
	}
}

// swapBits exchanges the chosen bits of b with those a distance higher in a.
func swapBits(a, b *uint64, distance uint, chosen uint64) {
	swap := (*a>>distance ^ *b) & chosen
	*a, *b = *a^swap<<distance, *b^swap
}
