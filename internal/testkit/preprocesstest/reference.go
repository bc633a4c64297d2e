// Package preprocesstest holds a reference for the pixel rule and generators of input, for the
// tests of every form of the kernel. It works a pixel and a bit at a time, and shares no
// arithmetic with the forms that it checks.
//
// It imports preprocess, so tests that use it are in package preprocess_test.
package preprocesstest

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/kernels/preprocess"
)

// A Type is the type of a stored pixel.
type Type struct {
	Bytes  int
	Signed bool
}

// Types lists the six types.
var Types = []Type{{1, false}, {1, true}, {2, false}, {2, true}, {4, false}, {4, true}}

func (t Type) String() string {
	if t.Signed {
		return fmt.Sprint("int", 8*t.Bytes)
	}
	return fmt.Sprint("uint", 8*t.Bytes)
}

// Min returns the type's least value.
func (t Type) Min() int64 {
	if t.Signed {
		return -(1 << (8*t.Bytes - 1))
	}
	return 0
}

// Max returns the type's greatest value.
func (t Type) Max() int64 {
	return t.Min() + 1<<(8*t.Bytes) - 1
}

// Marker returns the value that marks an error.
func (t Type) Marker() int64 {
	if t.Signed {
		return t.Min()
	}
	return t.Max()
}

// NoLimit returns the limit of a frame that states none.
func (t Type) NoLimit() int32 {
	return int32(min(t.Max(), math.MaxInt32))
}

// Store returns values as little-endian pixels.
func (t Type) Store(values []int64) []byte {
	stored := make([]byte, 0, len(values)*t.Bytes)
	for _, value := range values {
		for b := range t.Bytes {
			stored = append(stored, byte(value>>(8*b)))
		}
	}
	return stored
}

// Load is the inverse of Store.
func (t Type) Load(stored []byte) []int64 {
	values := make([]int64, len(stored)/t.Bytes)
	for i := range values {
		for b := range t.Bytes {
			values[i] |= int64(stored[i*t.Bytes+b]) << (8 * b)
		}
		if values[i] > t.Max() {
			values[i] -= 1 << (8 * t.Bytes)
		}
	}
	return values
}

// A Rule holds the settings of the pixel rule.
type Rule struct {
	Type         Type
	Limit        int32
	MaskNegative bool
	Underload    int32

	// Masked has an entry a pixel, or is nil for no mask.
	Masked []bool
}

// Apply returns the right pixels and record for a frame's values.
func (r Rule) Apply(values []int64) ([]int32, preprocess.Record) {
	var record preprocess.Record
	pixels := make([]int32, len(values))
	for i, value := range values {
		switch {
		case r.Masked != nil && r.Masked[i], r.MaskNegative && value < 0, r.Underload != 0 && value < int64(r.Underload):
			pixels[i] = math.MinInt32
			record.Masked++
		case value == r.Type.Marker():
			pixels[i] = math.MinInt32
			record.Error++
		case value >= int64(r.Limit):
			pixels[i] = math.MaxInt32
			record.Saturated++
		default:
			pixels[i] = int32(value)
			record.Sum += value
			record.Max = max(record.Max, uint32(value-math.MinInt32))
			record.NotMin = max(record.NotMin, uint32(math.MaxInt32-value))
		}
	}
	return pixels, record
}

// PackMask returns a mask as kernels read it. Nil gives one that masks nothing.
func PackMask(masked []bool, pixels int) []byte {
	mask := make([]byte, preprocess.MaskBytes(pixels))
	for i, set := range masked {
		if set {
			mask[i/8] |= 1 << (i % 8)
		}
	}
	return mask
}
