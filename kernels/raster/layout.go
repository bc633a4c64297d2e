// Package raster lets one kernel take pictures of any type of sample, with any number of channels and frames.
// Users need it for a kernel of their own that does.
//
// A kernel reads and writes samples as floats, or as keys: int32s that are in the order of the samples and
// lose nothing. raster.cuh has the same for a GPU, which gives the same bits.
package raster

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
)

// A Sample is a type of one channel of a pixel, numbered as in package messages.
type Sample int32

// The types. Marked is int32 whose least value reads as NaN, and whose greatest as +Inf.
const (
	Uint8 Sample = iota + 1
	Int8
	Uint16
	Int16
	Uint32
	Int32
	Float32
	Marked
)

// Bytes returns the size of one sample.
func (s Sample) Bytes() int { return [...]int{0, 1, 1, 2, 2, 4, 4, 4, 4}[s] }

// wide reports whether a float cannot hold every sample.
func (s Sample) wide() bool { return s == Uint32 || s == Int32 || s == Marked }

// Range returns the least and the greatest sample.
func (s Sample) Range() (least, greatest float64) {
	switch count := float64(int64(1) << (8 * s.Bytes())); s {
	case Float32:
		return math.Inf(-1), math.Inf(1)
	case Uint8, Uint16, Uint32:
		return 0, count - 1
	default:
		return -count / 2, count/2 - 1
	}
}

// round returns the nearest sample, the even one of two. An integer has 0 for NaN.
func (s Sample) round(value float64) float64 {
	if s == Float32 {
		return float64(float32(value))
	} else if math.IsNaN(value) {
		return 0
	}
	least, greatest := s.Range()
	return min(max(math.RoundToEven(value), least), greatest) + 0 // and never -0
}

// Key returns that of the nearest sample. NaN has the least of all.
func (s Sample) Key(value float64) int32 {
	switch value = s.round(value); {
	case s == Uint32:
		return int32(int64(value) + math.MinInt32)
	case s.wide():
		return int32(value)
	}
	return floatKey(float32(value))
}

// Value returns the sample that has a key.
func (s Sample) Value(key int32) float64 {
	switch {
	case s == Uint32:
		return float64(key) - math.MinInt32
	case s == Marked && key == math.MinInt32:
		return math.NaN()
	case s == Marked && key == math.MaxInt32:
		return math.Inf(1)
	case s.wide():
		return float64(key)
	}
	return float64(keyFloat(key))
}

// Values is [Sample.Value] for a row.
func (s Sample) Values(values []float64, keys []int32) {
	if values = values[:len(keys)]; s.wide() {
		for i, key := range keys {
			values[i] = s.Value(key)
		}
		return
	}
	for i, key := range keys {
		values[i] = float64(keyFloat(key))
	}
}

// KeyBelow returns the key of the greatest sample that is not above a level, or else the least key.
func (s Sample) KeyBelow(level float64) int32 {
	if s.wide() {
		return s.Key(math.Floor(level))
	}
	nearest := float32(level + 0) // and never -0
	if float64(nearest) > level {
		return floatKey(nearest) - 1
	}
	return floatKey(nearest)
}

// floatKey is [Sample.Key] for a sample of any type but the integers of 32 bits.
func floatKey(value float32) int32 {
	if value != value {
		return math.MinInt32
	}
	bits := int32(math.Float32bits(value))
	return bits ^ bits>>31&math.MaxInt32
}

func keyFloat(key int32) float32 { return math.Float32frombits(uint32(key ^ key>>31&math.MaxInt32)) }

// A Layout says how a buffer holds a picture. A GPU takes it as it is.
type Layout struct {
	// X, Y, Width and Height give the part of the picture that is held.
	X, Y, Width, Height     int32
	WholeWidth, WholeHeight int32
	Channels                int32
	Sample                  Sample

	// Stride is the distance between frames in bytes. It is 0 for a single one, which so serves all frames.
	Stride int64
}

// Region returns the part of the picture that is held.
func (l *Layout) Region() image.Rectangle {
	return image.Rect(int(l.X), int(l.Y), int(l.X+l.Width), int(l.Y+l.Height))
}

// From returns the bytes of a buffer from a pixel on.
func (l *Layout) From(buffer []byte, frame, x, y int) []byte {
	return buffer[frame*int(l.Stride)+((y-int(l.Y))*int(l.Width)+x-int(l.X))*int(l.Channels)*l.Sample.Bytes():]
}

// A Pair is the input and the output of a kernel, and how many frames that has.
type Pair struct {
	In, Out Layout
	Frames  int64
}

// A Number is a sample as a float, or as a key.
type Number interface{ float32 | int32 }

func isKey[T Number]() bool { return T(1)/2 == 0 }

// Read fills a row with the samples at the start of some bytes.
func Read[T Number](row []T, from []byte, s Sample) {
	floats, keys := kernels.View[float32](kernels.AsBytes(row)), kernels.View[int32](kernels.AsBytes(row))
	if isKey[T]() && s.wide() {
		copyKeys(keys, kernels.View[int32](from)[:len(row)], s)
		return
	}
	switch done := widen(floats, from, s); s {
	case Uint8:
		toFloats[uint8](floats, from, done)
	case Int8:
		toFloats[int8](floats, from, done)
	case Uint16:
		toFloats[uint16](floats, from, done)
	case Int16:
		toFloats[int16](floats, from, done)
	case Uint32:
		toFloats[uint32](floats, from, done)
	case Int32:
		toFloats[int32](floats, from, done)
	case Float32:
		copy(floats, kernels.View[float32](from)[:len(row)])
	case Marked:
		for i, sample := range kernels.View[int32](from)[:len(row)] {
			floats[i] = float32(Marked.Value(sample))
		}
	}
	// The bits of a float that is not negative are its key.
	if isKey[T]() && s != Uint8 && s != Uint16 {
		for i, value := range floats {
			keys[i] = floatKey(value)
		}
	}
}

func copyKeys(to, from []int32, s Sample) {
	if copy(to, from); s == Uint32 {
		for i := range from {
			to[i] ^= math.MinInt32
		}
	}
}

type integer interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32
}

func toFloats[T integer](row []float32, from []byte, done int) {
	row = row[done:]
	for i, sample := range kernels.View[T](from)[done:][:len(row)] {
		row[i] = float32(sample)
	}
}

// Write stores a row at the start of some bytes, as [Sample.Round] has it. It may change the row.
func Write[T Number](to []byte, row []T, s Sample) {
	floats, keys := kernels.View[float32](kernels.AsBytes(row)), kernels.View[int32](kernels.AsBytes(row))
	if isKey[T]() && s.wide() {
		copyKeys(kernels.View[int32](to)[:len(row)], keys, s)
		return
	}
	if isKey[T]() && s != Uint8 && s != Uint16 {
		for i, key := range keys {
			floats[i] = keyFloat(key)
		}
	}
	switch done := narrow(to, floats, s); s {
	case Uint8:
		fromFloats[uint8](to, floats, done, s)
	case Int8:
		fromFloats[int8](to, floats, done, s)
	case Uint16:
		fromFloats[uint16](to, floats, done, s)
	case Int16:
		fromFloats[int16](to, floats, done, s)
	case Uint32:
		fromFloats[uint32](to, floats, done, s)
	case Int32, Marked:
		fromFloats[int32](to, floats, done, s)
	case Float32:
		copy(kernels.View[float32](to)[:len(row)], floats)
	}
}

func fromFloats[T integer](to []byte, row []float32, done int, s Sample) {
	least, greatest := s.Range()
	samples := kernels.View[T](to)[done:len(row)]
	for i, value := range row[done:] {
		switch v := float64(value); {
		case v >= greatest:
			samples[i] = T(greatest)
		case v > least:
			samples[i] = T(math.RoundToEven(v))
		case v <= least:
			samples[i] = T(least)
		default:
			samples[i] = 0
		}
	}
}
