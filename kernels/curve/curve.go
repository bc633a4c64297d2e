// Package curve tabulates functions of light. Every device interpolates the same table, which is
// quicker than pow or cbrt and gives them all the same answer.
// It is a part of the photo modules, and users do not need it.
package curve

import (
	"math"

	"github.com/pixelbaton/baton/kernels"
)

// The knots are spaced as floats are, so that the bits of x + offset find them. curve_at in
// grid.cuh has the same numbers.
const (
	offset       = 0x1p-10
	offsetBits   = (127 - 10) << 23
	octaves      = 24
	fractionBits = 16
	knots        = octaves<<(23-fractionBits) + 1
)

// Bytes is the size of a [Table].
const Bytes = 4 * knots

// A Table is a function from 0 to about 16384, level beyond both ends.
type Table [knots]float32

// Tabulate returns the bytes of a function's table.
func Tabulate(function func(float64) float64) []byte {
	table := new(Table)
	for i := range table {
		table[i] = float32(function(float64(math.Float32frombits(uint32(offsetBits+i<<fractionBits))) - offset))
	}
	return kernels.BytesOf(table)
}

// View returns the table in a buffer.
func View(buffer []byte) *Table {
	return (*Table)(kernels.View[float32](buffer))
}

// At evaluates the function. The result is finite whatever x is.
func (t *Table) At(x float32) float32 {
	position := min(max(int(int32(math.Float32bits(x+offset)))-offsetBits, 0), octaves<<23-1)
	below := t[position>>fractionBits]
	return below + float32((t[position>>fractionBits+1]-below)*(float32(uint16(position))*0x1p-16))
}
