// Package messages is Baton's protocol: keys, image descriptions, leases and every message that
// its actors exchange. It holds data only. Pixels never travel in a message; leases do.
// Users need its [Batch], [Image] and [Table], to write a source or a module. The messages are the engine's own.
package messages

import (
	"fmt"
	"image"
	"reflect"
)

// A Sample is the type of one channel of a pixel.
type Sample uint8

// The sample types. The zero value marks an image with no pixel grid.
const (
	Uint8 Sample = iota + 1
	Int8
	Uint16
	Int16
	Uint32
	Int32
	Float32
)

// Bytes returns the size of one sample.
func (s Sample) Bytes() int {
	return [...]int{0, 1, 1, 2, 2, 4, 4, 4}[s]
}

// Signed reports whether a sample can be negative.
func (s Sample) Signed() bool {
	return s == Int8 || s == Int16 || s == Int32 || s == Float32
}

func (s Sample) String() string {
	return [...]string{"none", "uint8", "int8", "uint16", "int16", "uint32", "int32", "float32"}[s]
}

// A Space says what the channels of a pixel mean.
type Space uint8

// The colour spaces. Two RGB images may differ in profile, which their Meta holds.
const (
	NoSpace Space = iota
	Raw
	RGB
	Lab
)

func (s Space) String() string {
	return [...]string{"none", "raw", "RGB", "Lab"}[s]
}

// FrameAlignment divides the distance between the frames of a batch, in bytes.
const FrameAlignment = 256

// An Image describes the content of a buffer: frames of rows of interleaved channels, with no
// padding between rows. The zero Image describes no buffer at all.
type Image struct {
	Sample   Sample
	Channels int
	Space    Space

	// Width and Height give the whole picture, and Region the part of it that the buffer holds.
	Width, Height int
	Region        image.Rectangle

	// Frames counts the frames of a batch. It is at least 1.
	Frames int

	// Packed is the size of a buffer that is no grid of pixels, such as compressed frames or a list.
	Packed int64

	// Record, in a list, is a zero value of the type of its records. The buffer then begins with a
	// uint32 for each frame, which counts the records up to its end. They follow from ListHeader on.
	Record any

	// Meta holds what modules need to know besides, such as a mask or a camera's matrix.
	Meta any
}

// Bounds returns the whole picture.
func (m Image) Bounds() image.Rectangle {
	return image.Rect(0, 0, m.Width, m.Height)
}

// PixelBytes returns the size of one pixel.
func (m Image) PixelBytes() int {
	return m.Channels * m.Sample.Bytes()
}

// RowBytes returns the size of one row of the region.
func (m Image) RowBytes() int64 {
	return int64(m.Region.Dx()) * int64(m.PixelBytes())
}

// FrameBytes returns the size of one frame's region.
func (m Image) FrameBytes() int64 {
	return m.RowBytes() * int64(m.Region.Dy())
}

// FrameStride returns the distance from one frame to the next, in bytes.
func (m Image) FrameStride() int64 {
	return (m.FrameBytes() + FrameAlignment - 1) / FrameAlignment * FrameAlignment
}

// Bytes returns the size of the buffer.
func (m Image) Bytes() int64 {
	if m.Packed > 0 {
		return m.Packed
	}
	return m.FrameStride()*int64(max(m.Frames-1, 0)) + m.FrameBytes()
}

// ListHeader returns where the records of a list begin, in bytes.
func (m Image) ListHeader() int64 {
	return int64(max(m.Frames, 1)+3) / 4 * 16
}

// RecordBytes returns the size of one record of a list.
func (m Image) RecordBytes() int64 {
	return int64(reflect.TypeOf(m.Record).Size())
}

func (m Image) String() string {
	switch {
	case m.Bytes() == 0:
		return "none"
	case m.Record != nil:
		return fmt.Sprintf("a list of %T in %d bytes", m.Record, m.Packed)
	}
	text := fmt.Sprintf("%dx%dx%d %v", m.Width, m.Height, m.Channels, m.Sample)
	if m.Space != NoSpace {
		text += " " + m.Space.String()
	}
	if m.Region != m.Bounds() {
		text += " at " + m.Region.String()
	}
	if m.Frames > 1 {
		text += fmt.Sprintf(", %d frames", m.Frames)
	}
	if m.Packed > 0 {
		text += fmt.Sprintf(", packed in %d bytes", m.Packed)
	}
	return text
}
