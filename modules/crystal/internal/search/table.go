package search

import (
	"math"
	"sync"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// The table's sizes and its unit of length, as in search.cu.
const (
	maxDirections, maxTurns = 1 << 18, 1 << 12

	unitBits = 10
	unit     = 1 << unitBits
)

// samples are sequences of which every start is evenly spread, so that one table serves every fineness.
type samples struct {
	// directions cover the half of a sphere. turns are (1, cos, sin).
	directions [maxDirections / lanes]block
	turns      [maxTurns / lanes]block
}

var table = sync.OnceValue(func() *samples {
	const plastic = 1.324717957244746 // does for a plane what the golden ratio does for a line
	s := new(samples)
	for i := range maxDirections {
		z := fraction(i, 1/plastic)
		sin, cos := math.Sincos(2 * math.Pi * fraction(i, 1/(plastic*plastic)))
		put(s.directions[:], i, cos*math.Sqrt(1-z*z), sin*math.Sqrt(1-z*z), z)
	}
	for i := range maxTurns {
		sin, cos := math.Sincos(2 * math.Pi * fraction(i, 1/math.Phi))
		put(s.turns[:], i, 1, cos, sin)
	}
	return s
})

// Table is the kernel's second buffer.
var Table = messages.LazyTable(messages.KeyOf([]byte("search")), int64(unsafe.Sizeof(samples{})), func() []byte { return kernels.BytesOf(table()) })

func fraction(i int, step float64) float64 {
	_, part := math.Modf(float64(i) * step)
	return part
}

func put(blocks []block, i int, vector ...float64) {
	for axis, value := range vector {
		blocks[i/lanes][axis][i%lanes] = int16(math.Round(unit * value))
	}
}
