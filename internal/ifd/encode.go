package ifd

import (
	"maps"
	"slices"
)

// A Form is classic TIFF or BigTIFF, by the size of its offsets.
type Form int

// The forms.
const (
	Classic Form = 4
	Big     Form = 8
)

// Header returns the start of a file whose first directory lies at an offset.
func (f Form) Header(first int64) []byte {
	if f == Big {
		return f.appendWord([]byte("II\x2b\x00\x08\x00\x00\x00"), first)
	}
	return f.appendWord([]byte("II\x2a\x00"), first)
}

func (f Form) appendWord(data []byte, value int64) []byte {
	return order.AppendUint64(data, uint64(value))[:len(data)+int(f)]
}

func (f Form) words(values []int64) Field {
	field := Field{kind: typeLong, count: len(values)}
	if f == Big {
		field.kind = typeLong8
	}
	for _, value := range values {
		field.data = f.appendWord(field.data, value)
	}
	return field
}

// Encode returns a directory with all that it points to, to be stored at an even offset. With more,
// another directory follows it directly. The length is even, and does not depend on the values of numbers.
func (f Form) Encode(d Directory, at int64, more bool) []byte {
	word, table := int(f), order.AppendUint16(nil, uint16(len(d)))
	if f == Big {
		table = f.appendWord(nil, int64(len(d)))
	}
	var values []byte
	valuesAt := at + int64(len(table)+len(d)*(4+2*word)+word)
	for _, tag := range slices.Sorted(maps.Keys(d)) {
		field, here := d[tag], valuesAt+int64(len(values))
		if field.child != nil {
			if field.data = f.Encode(field.child, here, false); f == Big {
				field.kind = typeIFD8
			}
		}
		table = f.appendWord(order.AppendUint16(order.AppendUint16(table, tag), field.kind), int64(field.count))
		if len(field.data) > word {
			table, values = f.appendWord(table, here), append(append(values, field.data...), make([]byte, len(field.data)%2)...)
		} else {
			table = append(append(table, field.data...), make([]byte, word-len(field.data))...)
		}
	}
	var next int64
	if more {
		next = valuesAt + int64(len(values))
	}
	return append(f.appendWord(table, next), values...)
}

// Encode returns a classic header and the directory.
func (d Directory) Encode() []byte {
	const headerBytes = 8
	return append(Classic.Header(headerBytes), Classic.Encode(d, headerBytes, false)...)
}
