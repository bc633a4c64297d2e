package input

import (
	"math/bits"

	"github.com/pixelbaton/baton/kernels"
)

// Swap reverses the byte order of values.
func (e Element) Swap(values []byte) {
	switch e.Bytes {
	case 2:
		all := kernels.View[uint16](values)
		for i, value := range all {
			all[i] = bits.ReverseBytes16(value)
		}
	case 4:
		all := kernels.View[uint32](values)
		for i, value := range all {
			all[i] = bits.ReverseBytes32(value)
		}
	case 8:
		all := kernels.View[uint64](values)
		for i, value := range all {
			all[i] = bits.ReverseBytes64(value)
		}
	}
}

// CopyStrided copies values that lie some number of values apart, on either side.
func (e Element) CopyStrided(dst []byte, dstStride int, src []byte, srcStride, count int) {
	switch {
	case dstStride == 1 && srcStride == 1:
		copy(dst[:count*e.Bytes], src)
	case e.Bytes == 1:
		copyStrided[uint8](dst, dstStride, src, srcStride, count)
	case e.Bytes == 2:
		copyStrided[uint16](dst, dstStride, src, srcStride, count)
	case e.Bytes == 4:
		copyStrided[uint32](dst, dstStride, src, srcStride, count)
	default:
		copyStrided[uint64](dst, dstStride, src, srcStride, count)
	}
}

func copyStrided[T any](dst []byte, dstStride int, src []byte, srcStride, count int) {
	to, from := kernels.View[T](dst), kernels.View[T](src)
	for i := range count {
		to[i*dstStride] = from[i*srcStride]
	}
}
