package tiff

import (
	"slices"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels"
)

// restore turns a block's stored rows into little-endian samples, in place.
func (l *Layout) restore(rows []byte) {
	if l.shuffled {
		l.unshuffle(rows)
		return
	}
	if l.swap {
		l.Swap(rows)
	}
	if !l.differenced {
		return
	}
	for row := range slices.Chunk(rows, l.pitch()) {
		switch l.Bytes {
		case 1:
			accumulate(row, l.samples())
		case 2:
			accumulate(kernels.View[uint16](row), l.samples())
		case 4:
			accumulate(kernels.View[uint32](row), l.samples())
		case 8:
			accumulate(kernels.View[uint64](row), l.samples())
		}
	}
}

func accumulate[T uint8 | uint16 | uint32 | uint64](row []T, distance int) {
	for i := distance; i < len(row); i++ {
		row[i] += row[i-distance]
	}
}

// unshuffle undoes the predictor of floats. In either byte order, a stored row is the differences between the
// bytes of a list: the highest byte of each sample, then the next of each, and so on.
func (l *Layout) unshuffle(rows []byte) {
	buffer := input.Borrow(l.pitch())
	defer input.Recycle(buffer)
	list, count := *buffer, l.blockWidth*l.samples()
	for row := range slices.Chunk(rows, len(list)) {
		copy(list, row)
		accumulate(list, l.samples())
		for rank := range l.Bytes {
			for i, b := range list[rank*count:][:count] {
				row[(i+1)*l.Bytes-1-rank] = b
			}
		}
	}
}
