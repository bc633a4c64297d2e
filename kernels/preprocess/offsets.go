package preprocess

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/byteoffset"
)

// offsetPixels is the size of the blocks into which the index cuts a frame of byte offsets.
const offsetPixels = joinPixels

// SetByteOffsets records that a frame is the given pixels of a CBF file, which lie at an offset in the
// data buffer. If they are too few or too many, it says so and leaves the frame absent.
func (x *Index) SetByteOffsets(frame, offset int, stored []byte) error {
	set, starts, blocks := isa.Best(), len(x.Words), kernels.GroupsFor(x.Pixels, offsetPixels)
	words := slices.Grow(x.Words, 2*blocks+1)[:starts+2*blocks+1]
	var place byteoffset.Place
	for block := range blocks {
		words[starts+block], words[starts+blocks+1+block] = uint32(offset+place.Offset), place.Before
		first := block * offsetPixels
		count := min(offsetPixels, x.Pixels-first)
		next, passed := byteoffset.Skip(set, stored, place, count)
		switch place = next; {
		case place.Offset > len(stored):
			return fmt.Errorf("its data ends inside pixel %d of %d", first+passed, x.Pixels)
		case passed < count:
			return fmt.Errorf("its data ends after %d of %d pixels", first+passed, x.Pixels)
		}
	}
	if left := bytes.TrimRight(stored[place.Offset:], "\x00"); len(left) > 0 {
		return fmt.Errorf("%d bytes are left after its last pixel", len(left))
	}
	words[starts+blocks] = uint32(offset + place.Offset)
	x.Words = words
	x.Frames()[frame] = Frame{
		Encoding: ByteOffsets, Offset: uint32(offset), BlockPixels: offsetPixels, Starts: uint32(starts), Blocks: uint32(blocks),
	}
	return nil
}

// offsetBlock returns where a block of a frame of byte offsets starts.
func (f *Frame) offsetBlock(words []uint32, block int) byteoffset.Place {
	own := words[int(f.Starts)+block:]
	return byteoffset.Place{Offset: int(own[0]), Before: own[f.Blocks+1]}
}

// Unpack returns the plain pixels of a frame of [ByteOffsets], in dst if that has the capacity. It uses
// all cores for a large frame.
func (x *Index) Unpack(dst []byte, frame int, data []byte) []byte {
	const leastBlocks = 128 // that are worth a goroutine
	set, place, size := isa.Best(), x.Frames()[frame], x.Pixels*x.PixelBytes
	dst = slices.Grow(dst[:0], size)[:size]
	blocks := max(kernels.GroupsFor(int(place.Blocks), runtime.GOMAXPROCS(0)), leastBlocks)
	var parts sync.WaitGroup
	block := 0
	for part := range slices.Chunk(dst, blocks*offsetPixels*x.PixelBytes) {
		from := place.offsetBlock(x.Words, block)
		parts.Go(func() { byteoffset.Decode(set, part, x.PixelBytes, data, from) })
		block += blocks
	}
	parts.Wait()
	return dst
}
