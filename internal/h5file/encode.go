package h5file

import (
	"reflect"
	"unsafe"
)

// referenceBytes is the size of what stands for a string: its length, and where the heap has it.
const referenceBytes = 16

// encode returns the type, the data space and the content of a value.
func (w *Writer) encode(value any) (element, space, data []byte) {
	v := reflect.ValueOf(value)
	if v.Kind() == reflect.Slice {
		return elementType(v.Type().Elem()), dataSpace([]uint64{uint64(v.Len())}, nil), w.bytesOf(v)
	}
	one := reflect.Append(reflect.MakeSlice(reflect.SliceOf(v.Type()), 0, 1), v)
	return elementType(v.Type()), dataSpace(nil, nil), w.bytesOf(one)
}

// bytesOf returns a slice's elements as they are stored. Baton runs only on little-endian processors.
func (w *Writer) bytesOf(slice reflect.Value) (data []byte) {
	if element := slice.Type().Elem(); element.Kind() != reflect.String {
		return unsafe.Slice((*byte)(slice.UnsafePointer()), slice.Len()*int(element.Size()))
	}
	for i := range slice.Len() {
		data = w.strings.appendReference(w, data, slice.Index(i).String())
	}
	return data
}

func elementBytes(t reflect.Type) int {
	if t.Kind() == reflect.String {
		return referenceBytes
	}
	return int(t.Size())
}

func elementType(t reflect.Type) []byte {
	const integer, float, variable = 0x10, 0x11, 0x19 // each class, in version 1
	const signed, impliedLeadingBit, text = 8, 0x20, 1
	size := byte(elementBytes(t))
	bits := 8 * size
	switch zero := reflect.Zero(t); {
	case t.Kind() == reflect.String:
		return append([]byte{variable, text, utf8Names, 0, size, 0, 0, 0}, elementType(reflect.TypeFor[uint8]())...)
	case zero.CanFloat():
		exponent := map[byte]byte{32: 8, 64: 11}[bits]
		mantissa := bits - 1 - exponent
		return le.AppendUint32([]byte{float, impliedLeadingBit, bits - 1, 0, size, 0, 0, 0, 0, 0, bits, 0, mantissa, exponent, 0, mantissa}, 1<<(exponent-1)-1)
	case zero.CanInt():
		return []byte{integer, signed, 0, 0, size, 0, 0, 0, 0, 0, bits, 0}
	case zero.CanUint():
		return []byte{integer, 0, 0, 0, size, 0, 0, 0, 0, 0, bits, 0}
	}
	panic("h5file: a file cannot hold a " + t.String())
}

// dataSpace is that of a scalar if there are no dimensions.
func dataSpace(dims, maxDims []uint64) []byte {
	const version = 2
	head := []byte{version, byte(len(dims)), byte(min(len(maxDims), 1)), byte(min(len(dims), 1))}
	return appendWords(appendWords(head, dims...), maxDims...)
}

// fill says when a data set gets its room, and what is read where nothing was written.
func fill(allocation byte, value []byte) []byte {
	const version, writtenIfSet, defined = 3, 2 << 2, 1 << 5
	if value == nil {
		return []byte{version, allocation}
	}
	return append(le.AppendUint32([]byte{version, allocation | writtenIfSet | defined}, uint32(len(value))), value...)
}
