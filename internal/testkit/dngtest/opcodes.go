package dngtest

import (
	"encoding/binary"
	"slices"

	"github.com/pixelbaton/baton/internal/ifd"
)

// The tags of the opcode lists.
const (
	List1 = 51008
	List2 = 51009
	List3 = 51022
)

// The opcodes.
const (
	WarpRectilinear      = 1
	FixVignetteRadial    = 3
	FixBadPixelsConstant = 4
	FixBadPixelsList     = 5
	GainMap              = 9
)

// Opcode encodes one that is not optional. A field is a number of fixed size, a slice of those, or an int for 32 bits.
func Opcode(id int, fields ...any) []byte {
	body := encode(fields...)
	return append(encode(id, 0x01030000, 0, len(body)), body...)
}

// Opcodes returns a list of them.
func Opcodes(opcodes ...[]byte) ifd.Field {
	return ifd.Blob(append(encode(len(opcodes)), slices.Concat(opcodes...)...))
}

func encode(fields ...any) (data []byte) {
	for _, field := range fields {
		if number, ok := field.(int); ok {
			field = uint32(number)
		}
		var err error
		if data, err = binary.Append(data, binary.BigEndian, field); err != nil {
			panic(err)
		}
	}
	return data
}
