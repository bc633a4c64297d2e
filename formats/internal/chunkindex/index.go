package chunkindex

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

// A Chunk is a place in a file. The zero Chunk was never written.
type Chunk struct {
	Offset, Size int64

	// Skipped has a bit set for each filter of the pipeline that the chunk did not go through.
	Skipped uint32
}

// cachedBlocks is how many blocks an index keeps: a few paths from its root to a leaf.
const cachedBlocks = 32

var errBroken = errors.New("a block is broken")

// An Index looks up chunks in logarithmic time and constant memory. One goroutine may use it.
type Index struct {
	file
	layout *Layout
	blocks map[blockKey][]byte
}

type blockKey struct {
	address, size uint64
}

// Index returns the index of the data set, read through r.
func (l *Layout) Index(r io.ReaderAt) *Index {
	return &Index{file: file{r, &l.super}, layout: l, blocks: map[blockKey][]byte{}}
}

// Find returns the chunk at a position, which is counted in chunks.
func (x *Index) Find(position []uint64) (chunk Chunk, err error) {
	l := x.layout
	if l.address == undefined {
		return Chunk{}, nil
	}
	switch l.kind {
	case single:
		chunk = l.only
		chunk.Offset = x.offset(l.address)
	case implicit:
		chunk = Chunk{Offset: x.offset(l.address + x.number(position)*l.chunkBytes), Size: int64(l.chunkBytes)}
	case btree1:
		chunk, err = x.findInBTree1(position)
	case fixedArray:
		chunk, err = x.findInFixedArray(x.number(position))
	case extensibleArray:
		chunk, err = x.findInExtensibleArray(x.number(position))
	case btree2:
		chunk, err = x.findInBTree2(position)
	}
	if err == nil && (chunk.Offset < 0 || chunk.Size < 0 || chunk.Offset|chunk.Size > math.MaxInt64/2) {
		err = errBroken
	}
	if err != nil {
		return Chunk{}, fmt.Errorf("cannot read the chunk index: %w", err)
	}
	return chunk, nil
}

func (x *Index) offset(address uint64) int64 {
	return x.super.Base + int64(address)
}

// number returns the place of a chunk in an array: row-major over the greatest extent, with an
// unlimited dimension taken first.
func (x *Index) number(position []uint64) uint64 {
	l := x.layout
	var number uint64
	unlimited := slices.Index(l.maxDims, math.MaxUint64)
	if unlimited >= 0 {
		number = position[unlimited]
	}
	for i, dim := range l.maxDims {
		if i != unlimited {
			number = number*((dim+l.Chunk[i]-1)/l.Chunk[i]) + position[i]
		}
	}
	return number
}

// block returns a block with a checksum, and plainBlock one without.
func (x *Index) block(address, size uint64, magic string) ([]byte, error) {
	return x.cached(blockKey{address, size}, func() ([]byte, error) { return x.readChecked(address, size, magic) })
}

func (x *Index) plainBlock(address, size uint64) ([]byte, error) {
	return x.cached(blockKey{address, size}, func() ([]byte, error) { return x.read(address, size) })
}

func (x *Index) cached(key blockKey, read func() ([]byte, error)) ([]byte, error) {
	if data, ok := x.blocks[key]; ok {
		return data, nil
	}
	data, err := read()
	if err != nil {
		return nil, err
	}
	if len(x.blocks) == cachedBlocks {
		clear(x.blocks)
	}
	x.blocks[key] = data
	return data, nil
}

// entry decodes an address that is followed, if the data set has filters, by a size and a mask.
func (x *Index) entry(data []byte, at, size uint64) (Chunk, error) {
	c := x.cursor(data)
	c.skip(int(at))
	address, chunk := c.address(), Chunk{Size: int64(x.layout.chunkBytes)}
	if rest := int(size) - x.super.offsetBytes; rest != 0 {
		chunk.Size, chunk.Skipped = int64(c.uint(rest-4)), uint32(c.uint(4))
	}
	if c.short {
		return Chunk{}, errBroken
	}
	if address == undefined {
		return Chunk{}, nil
	}
	chunk.Offset = x.offset(address)
	return chunk, nil
}

// addressAt decodes the address at an offset in a block.
func (x *Index) addressAt(data []byte, at uint64) (uint64, error) {
	c := x.cursor(data)
	c.skip(int(at))
	address := c.address()
	if c.short {
		return 0, errBroken
	}
	return address, nil
}
