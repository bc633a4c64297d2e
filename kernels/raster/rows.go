package raster

import (
	"image"
	"math"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/kernels"
)

// An Edge says what lies beyond a picture. A GPU takes it as it is.
type Edge struct {
	Mode EdgeMode

	// Fill is the sample there in the mode Constant, and FillKey its key.
	Fill    float32
	FillKey int32
	_       int32
}

// An EdgeMode is a way to go on beyond a b c d.
type EdgeMode int32

// The modes, as scipy.ndimage names them.
const (
	Nearest  EdgeMode = iota // a a | a b c d | d d
	Reflect                  // b a | a b c d | d c
	Mirror                   // c b | a b c d | c b
	Constant                 // k k | a b c d | k k
)

// Inside returns the column or row that stands for one, in a picture of so many, or -1 for the constant.
func (e Edge) Inside(at, size int) int {
	switch {
	case at >= 0 && at < size:
		return at
	case e.Mode == Constant:
		return -1
	case e.Mode == Nearest || size == 1:
		return min(max(at, 0), size-1)
	case e.Mode == Reflect:
		at = max(at, -1-at) % (2 * size)
		return min(at, 2*size-1-at)
	}
	at = max(at, -at) % (2*size - 2)
	return min(at, 2*size-2-at)
}

// A Block is a part of one frame that a thread works on.
type Block struct {
	image.Rectangle
	Frame int

	memory []int32
	used   int
}

var blocks = sync.Pool{New: func() any { return new(Block) }}

// BlockSize returns that of blocks whose rows stay in the cache, and which are large beside the reach of a neighbourhood.
func BlockSize(reach int) image.Point { return image.Pt(max(768, 4*reach), max(64, 8*reach)) }

// Blocks works on an area of each frame in parallel, in blocks of at most a size.
func Blocks(call kernels.Call, area image.Rectangle, frames int, size image.Point, work func(*Block)) {
	across, down := kernels.GroupsFor(area.Dx(), size.X), kernels.GroupsFor(area.Dy(), size.Y)
	call.Parallel(frames*across*down, func(from, to int) {
		b := blocks.Get().(*Block)
		defer blocks.Put(b)
		for i := from; i < to; i++ {
			corner := area.Min.Add(image.Pt(i%across*size.X, i/across%down*size.Y))
			b.Rectangle, b.Frame, b.used = image.Rectangle{Min: corner, Max: corner.Add(size)}.Intersect(area), i/(across*down), 0
			work(b)
		}
	})
}

// Reuse ends the life of the block's rows so far, whose memory then serves the next.
func (b *Block) Reuse() { b.used = 0 }

// Row returns so many numbers of undefined value, which last while the block is worked on.
func Row[T Number](b *Block, count int) []T {
	const line = 16
	size := kernels.GroupsFor(count, line) * line
	if b.used += size; b.used > len(b.memory) {
		b.memory = make([]int32, 2*b.used)
	}
	return kernels.View[T](kernels.AsBytes(b.memory[b.used-size:][:count]))
}

// Rows reads some columns of a picture, and keeps the last few rows, since a neighbourhood needs each several times.
type Rows[T Number] struct {
	layout      *Layout
	buffer      []byte
	edge        Edge
	frame, left int
	inPlace     bool // the buffer has the rows as they are wanted

	length, pitch int
	kept          []T
	numbers       []int32 // of the rows that are kept
}

// NewRows returns the rows of a block's frame from column left up to right, which may lie beyond the picture.
// A row lasts until one that is so many away from it is asked for.
func NewRows[T Number](b *Block, l *Layout, buffer []byte, edge Edge, left, right, keep int) Rows[T] {
	r := Rows[T]{layout: l, buffer: buffer, edge: edge, frame: b.Frame, left: left, length: (right - left) * int(l.Channels)}
	r.inPlace = l.Sample == Float32 && !isKey[T]() && left >= 0 && right <= int(l.WholeWidth)
	r.pitch = r.length&^15 + 16
	r.kept, r.numbers = Row[T](b, keep*r.pitch), Row[int32](b, keep)
	for i := range r.numbers {
		r.numbers[i] = math.MinInt32
	}
	return r
}

// At returns a row, which must not be changed.
func (r *Rows[T]) At(y int) []T {
	if l := r.layout; r.inPlace && y >= 0 && y < int(l.WholeHeight) {
		return kernels.View[T](l.From(r.buffer, r.frame, r.left, y))[:r.length:r.length]
	}
	place := (y%len(r.numbers) + len(r.numbers)) % len(r.numbers)
	row := r.kept[place*r.pitch:][:r.length]
	if r.numbers[place] != int32(y) {
		r.numbers[place] = int32(y)
		r.read(row, r.edge.Inside(y, int(r.layout.WholeHeight)))
	}
	return slices.Clip(row)
}

func (r *Rows[T]) read(row []T, y int) {
	l, fill := r.layout, T(r.edge.FillKey)
	if !isKey[T]() {
		fill = T(r.edge.Fill)
	}
	for x, channels := r.left, int(l.Channels); len(row) > 0; {
		from, pixels := r.edge.Inside(x, int(l.WholeWidth)), 1
		if from == x && x >= 0 {
			pixels = min(len(row)/channels, int(l.WholeWidth)-x)
		}
		if part := row[:pixels*channels]; from >= 0 && y >= 0 {
			Read(part, l.From(r.buffer, r.frame, from, y), l.Sample)
		} else {
			for i := range part {
				part[i] = fill
			}
		}
		x, row = x+pixels, row[pixels*channels:]
	}
}
