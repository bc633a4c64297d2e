package input

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/pixelbaton/baton/messages"
)

// Samples words the types of pixel that frames may have.
const Samples = "integers of 8, 16 or 32 bits and floats of 16, 32 or 64"

// Sample returns the type in which stored pixels reach a pipeline, or refuses one that cannot be processed.
func (e Element) Sample() (messages.Sample, error) {
	if e.Float && (e.Bytes == 2 || e.Bytes == 4 || e.Bytes == 8) {
		return messages.Float32, nil
	}
	for sample := messages.Uint8; sample <= messages.Int32; sample++ {
		if !e.Float && e.Bytes == sample.Bytes() && e.Signed == sample.Signed() {
			return sample, nil
		}
	}
	return 0, fmt.Errorf("the pixels are %v, and only %s can be processed", e, Samples)
}

// String spells the type as NumPy does.
func (e Element) String() string {
	kind := "uint"
	if e.Float {
		kind = "float"
	} else if e.Signed {
		kind = "int"
	}
	return fmt.Sprintf("%s%d", kind, 8*e.Bytes)
}

// Converted reports whether the host must convert stored pixels to their Sample.
func (e Element) Converted() bool { return e.Float && e.Bytes != 4 }

// SampleBytes returns the size of a pixel once it is converted.
func (e Element) SampleBytes() int {
	if e.Float {
		return 4
	}
	return e.Bytes
}

// ReadSamples fills dst with the pixels that decode gives, converted.
func (e Element) ReadSamples(dst []byte, decode func(stored []byte) error) error {
	if !e.Converted() {
		return decode(dst)
	}
	buffer := Borrow(len(dst) / 4 * e.Bytes)
	defer Recycle(buffer)
	if err := decode(*buffer); err != nil {
		return err
	}
	e.ToFloat32(dst, *buffer)
	return nil
}

// ToFloat32 fills dst with stored values. One past the range of 32 bits becomes infinite.
func (e Element) ToFloat32(dst, stored []byte) {
	put := func(i int, value float64) { binary.LittleEndian.PutUint32(dst[4*i:], math.Float32bits(float32(value))) }
	for i := range len(dst) / 4 {
		if e.Bytes == 8 { // the usual case, without a call
			put(i, math.Float64frombits(binary.LittleEndian.Uint64(stored[8*i:])))
		} else {
			put(i, e.Number(stored[i*e.Bytes:]))
		}
	}
}
