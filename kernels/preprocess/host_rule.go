package preprocess

import (
	"math"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels"
)

// A span is a run of pixels. Its mask is nil if there is none, and its pixels if none are wanted.
type span struct {
	count  int
	mask   []byte
	pixels []int32
}

// part returns the pixels in a range that starts at a multiple of 8.
func (s span) part(from, to int) span {
	s.count = to - from
	if s.mask != nil {
		s.mask = s.mask[from/8 : (to+7)/8]
	}
	if s.pixels != nil {
		s.pixels = s.pixels[from:to]
	}
	return s
}

// A rule is the pixel rule with the settings of one launch.
type rule struct {
	set    isa.Set
	stream bool // whether to write pixels past the cache

	pixelBytes int
	signed     bool

	// Values below floor count as masked.
	floor, marker, limit int64
}

func newRule(set isa.Set, params *Params, stream bool) rule {
	r := rule{
		set: set, stream: stream,
		pixelBytes: params.Index.PixelBytes, signed: params.Signed, floor: params.floor(), limit: int64(params.Limit),
	}
	if bits := 8 * r.pixelBytes; r.signed {
		r.marker = -1 << (bits - 1)
	} else {
		r.marker = 1<<bits - 1
	}
	return r
}

// apply preprocesses stored pixels and adds them to a record.
func (r *rule) apply(record *Record, s span, stored []byte) {
	stored = stored[:s.count*r.pixelBytes]
	done := r.applyVectors(record, s, stored)
	if done == s.count {
		return
	}
	s, stored = s.part(done, s.count), stored[done*r.pixelBytes:]
	switch {
	case r.pixelBytes == 1 && r.signed:
		applyTo(r, record, s, kernels.View[int8](stored))
	case r.pixelBytes == 1:
		applyTo(r, record, s, stored)
	case r.pixelBytes == 2 && r.signed:
		applyTo(r, record, s, kernels.View[int16](stored))
	case r.pixelBytes == 2:
		applyTo(r, record, s, kernels.View[uint16](stored))
	case r.signed:
		applyTo(r, record, s, kernels.View[int32](stored))
	default:
		applyTo(r, record, s, kernels.View[uint32](stored))
	}
}

func applyTo[T int8 | uint8 | int16 | uint16 | int32 | uint32](r *rule, record *Record, s span, stored []T) {
	var sum int64
	least, greatest := int32(math.MaxInt32), int32(math.MinInt32)
	for i, element := range stored {
		value, pixel := int64(element), int32(element)
		switch {
		case s.mask != nil && s.mask[i>>3]>>(i&7)&1 != 0 || value < r.floor:
			pixel = Bad
			record.Masked++
		case value == r.marker:
			pixel = Bad
			record.Error++
		case value >= r.limit:
			pixel = Saturated
			record.Saturated++
		default:
			sum += value
			least, greatest = min(least, pixel), max(greatest, pixel)
		}
		if s.pixels != nil {
			s.pixels[i] = pixel
		}
	}
	record.merge(Record{Sum: sum, NotMin: ^Ordered(least), Max: Ordered(greatest)})
}

func fillBad(pixels []int32) {
	for i := range pixels {
		pixels[i] = Bad
	}
}
