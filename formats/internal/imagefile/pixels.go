package imagefile

import (
	"cmp"
	"io"
	"math"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels"
)

// storedAt says that the pixels lie uncompressed, row after row, from an offset on.
func (image *Image) storedAt(start int64, bigEndian bool) {
	image.end = start + int64(image.Size())
	image.decode = func(dst []byte, content io.ReaderAt) error {
		if err := input.ReadAt(content, dst, start); err != nil {
			return err
		}
		if bigEndian {
			image.Swap(dst)
		}
		return nil
	}
}

func replaceEach[T uint8 | uint16 | uint32](data []byte, replace func(T) T) {
	pixels := kernels.View[T](data)
	for i, pixel := range pixels {
		pixels[i] = replace(pixel)
	}
}

// setFloatDummy gives floats a dummy, which the pixel rule masks, unless they have one.
func (h *Header) setFloatDummy(dummy frame.Dummy) {
	if h.Float {
		h.Series.Dummy = cmp.Or(h.Series.Dummy, dummy)
	}
}

// A dummy is the value, give or take a margin, that a file of integers puts where it has no count. One that
// includes 0 means that there is none.
type dummy struct{ value, margin float64 }

// dummies returns the range of the values that must become the type's error marker, if any must.
func (image *Image) dummies() (low, high, marker float64, found bool) {
	if image.Float || image.Bytes > 4 || math.Abs(image.dummy.value) <= image.dummy.margin {
		return 0, 0, 0, false
	}
	least, greatest := 0.0, math.Ldexp(1, 8*image.Bytes)-1
	marker = greatest
	if image.Signed {
		least, greatest = -(greatest+1)/2, (greatest-1)/2
		marker = least
	}
	low, high = max(math.Ceil(image.dummy.value-image.dummy.margin), least), min(math.Floor(image.dummy.value+image.dummy.margin), greatest)
	return low, high, marker, low <= high && (high >= 0 || !image.Series.MaskNegative)
}

// markDummies turns dummies into the type's error marker, which the pixel rule leaves out of every figure.
func (image *Image) markDummies(pixels []byte) {
	low, high, marker, found := image.dummies()
	if !found {
		return
	}
	switch image.Bytes {
	case 1:
		replaceRange[uint8](pixels, int64(low), int64(high), int64(marker))
	case 2:
		replaceRange[uint16](pixels, int64(low), int64(high), int64(marker))
	case 4:
		replaceRange[uint32](pixels, int64(low), int64(high), int64(marker))
	}
}

// replaceRange serves signed pixels too, since their differences wrap round alike.
func replaceRange[T uint8 | uint16 | uint32](data []byte, low, high, with int64) {
	replaceEach(data, func(pixel T) T {
		if pixel-T(low) <= T(high-low) {
			return T(with)
		}
		return pixel
	})
}
