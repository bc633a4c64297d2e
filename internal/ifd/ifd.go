// Package ifd writes the little-endian directories of tagged fields that TIFF, EXIF and DNG share.
package ifd

import (
	"encoding/binary"
	"math"
)

// The field types of TIFF 6.0.
const (
	typeByte      = 1
	typeASCII     = 2
	typeShort     = 3
	typeLong      = 4
	typeRational  = 5
	typeUndefined = 7
	typeSRational = 10

	// BigTIFF adds these.
	typeLong8 = 16
	typeIFD8  = 18
)

var order = binary.LittleEndian

// A Directory holds fields by tag.
type Directory map[uint16]Field

// A Field is a typed list of values.
type Field struct {
	kind  uint16
	count int
	data  []byte
	child Directory
}

// Bytes returns a field of 8-bit numbers.
func Bytes(values ...byte) Field {
	return Field{kind: typeByte, count: len(values), data: values}
}

// Blob returns a field of opaque data.
func Blob(data []byte) Field {
	return Field{kind: typeUndefined, count: len(data), data: data}
}

// Text returns a field of one string.
func Text(text string) Field {
	return Field{kind: typeASCII, count: len(text) + 1, data: []byte(text + "\x00")}
}

// Shorts returns a field of 16-bit numbers.
func Shorts(values ...int) Field {
	field := Field{kind: typeShort, count: len(values)}
	for _, value := range values {
		field.data = order.AppendUint16(field.data, uint16(value))
	}
	return field
}

// Long returns a field of one 32-bit number.
func Long(value int) Field {
	return Field{kind: typeLong, count: 1, data: order.AppendUint32(nil, uint32(value))}
}

// Rationals returns a field of fractions, signed if any is negative.
func Rationals(values ...float64) Field {
	signed, pairs := false, make([][2]int64, len(values))
	for i, value := range values {
		signed, pairs[i] = signed || value < 0, Fraction(value)
	}
	return Fractions(signed, pairs...)
}

// Fractions returns a field of numerators and denominators.
func Fractions(signed bool, pairs ...[2]int64) Field {
	field := Field{kind: typeRational, count: len(pairs)}
	if signed {
		field.kind = typeSRational
	}
	for _, pair := range pairs {
		field.data = order.AppendUint32(order.AppendUint32(field.data, uint32(pair[0])), uint32(pair[1]))
	}
	return field
}

// Fraction writes a value as a photographer would: 1/250, 28/10.
func Fraction(value float64) [2]int64 {
	const tolerance = 1e-6 // what a float32 keeps
	if inverse := math.Round(1 / value); value > 1e-9 && math.Abs(inverse*value-1) < tolerance {
		return [2]int64{1, int64(inverse)}
	}
	scale := 1.0
	for scale < 1e9 && math.Abs(math.Round(value*scale)/(value*scale)-1) > tolerance {
		scale *= 10
	}
	return [2]int64{int64(math.Round(value * scale)), int64(scale)}
}

// Size returns the bytes of the field's values.
func (f Field) Size() int { return len(f.data) }

// Child returns a field that points to another directory.
func Child(directory Directory) Field {
	return Field{kind: typeLong, count: 1, child: directory}
}
