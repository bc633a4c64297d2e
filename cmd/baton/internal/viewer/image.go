package viewer

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules/detector"
)

// An Image is a preprocessed frame, or a part of one. Those of floats are held as integers in the same order,
// so that bad, saturated and greatest mean the same for both kinds.
type Image struct {
	Pixels []int32
	Size   image.Point
	Float  bool
}

// FloatImage takes pixels of which a bad one is NaN and a saturated one +Inf.
func FloatImage(pixels []float32, size image.Point) Image {
	ordered := make([]int32, len(pixels))
	for i, value := range pixels {
		switch {
		case value > math.MaxFloat32:
			ordered[i] = detector.SaturatedPixel
		case value >= -math.MaxFloat32:
			ordered[i] = reorder(int32(math.Float32bits(value)))
		default:
			ordered[i] = detector.BadPixel
		}
	}
	return Image{ordered, size, true}
}

// reorder turns the bits of a float into an integer that sorts as it does, and back.
func reorder(bits int32) int32 { return bits ^ bits>>31&math.MaxInt32 }

// Value returns that of a pixel which is neither bad nor saturated.
func (m Image) Value(pixel int32) float64 {
	if m.Float {
		return float64(math.Float32frombits(uint32(reorder(pixel))))
	}
	return float64(pixel)
}

// Bin is the function [Bin] for an image.
func (m Image) Bin(window image.Rectangle, bin int) Image {
	m.Pixels, m.Size = Bin(m.Pixels, m.Size, window, bin)
	return m
}

// Bytes returns the pixels as preprocessing gives them. They must not be changed.
func (m Image) Bytes() []byte {
	if !m.Float {
		return kernels.AsBytes(m.Pixels)
	}
	values := make([]float32, len(m.Pixels))
	for i, pixel := range m.Pixels {
		switch pixel {
		case detector.BadPixel:
			values[i] = float32(math.NaN())
		case detector.SaturatedPixel:
			values[i] = float32(math.Inf(1))
		default:
			values[i] = float32(m.Value(pixel))
		}
	}
	return kernels.AsBytes(values)
}
