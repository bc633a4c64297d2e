package moduletest

import (
	"math/rand/v2"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
)

func noise(sample messages.Sample) func([]byte) {
	return func(buffer []byte) {
		random := rand.PCG{}
		if sample != messages.Float32 {
			for i := range buffer {
				buffer[i] = byte(random.Uint64())
			}
			return
		}
		floats := kernels.View[float32](buffer)
		for i := range floats {
			floats[i] = float32(random.Uint64()>>40) / (1 << 24)
		}
	}
}

// samplesOf returns a picture's samples. What a packed one holds is its module's own affair.
func samplesOf(picture modules.Image, data []byte) []float64 {
	if picture.Packed > 0 || len(data) == 0 {
		return nil
	}
	return map[messages.Sample]func([]byte) []float64{
		messages.Uint8: widen[uint8], messages.Int8: widen[int8], messages.Uint16: widen[uint16], messages.Int16: widen[int16],
		messages.Uint32: widen[uint32], messages.Int32: widen[int32], messages.Float32: widen[float32],
	}[picture.Sample](data)
}

func widen[T filter.Sample](data []byte) (wide []float64) {
	for _, sample := range kernels.View[T](data) {
		wide = append(wide, float64(sample))
	}
	return wide
}
