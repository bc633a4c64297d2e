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

// An OffsetArrival is an [Arrival] for the compressed pixels of a CBF file.
type OffsetArrival struct {
	place           []byte
	written, pixels int

	// The walk has passed so many pixels, and noted where each block of them starts.
	passed int
	next   byteoffset.Place
	blocks []byteoffset.Place
}

// ArriveAsOffsets begins a frame of so many pixels that will fill a place. [Index.SetByteOffsets] ends it.
func ArriveAsOffsets(place []byte, pixels int) OffsetArrival {
	return OffsetArrival{place: place, pixels: pixels, blocks: make([]byteoffset.Place, kernels.GroupsFor(pixels, offsetPixels))}
}

// Add takes the frame's next bytes.
func (a *OffsetArrival) Add(piece []byte) {
	set, start := isa.Best(), a.written
	copyPastCache(a.place[start:][:len(piece)], piece)
	for a.written += len(piece); a.passed < a.pixels; {
		if a.passed%offsetPixels == 0 {
			a.blocks[a.passed/offsetPixels] = a.next
		}
		src, count := piece[max(a.next.Offset-start, 0):], min(offsetPixels-a.passed%offsetPixels, a.pixels-a.passed)
		if a.next.Offset < start { // this pixel began in an earlier piece
			src, count = a.place[a.next.Offset:a.written], 1
		}
		read, passed, sum := byteoffset.Skip(set, src, count)
		a.next, a.passed = byteoffset.Place{Offset: a.next.Offset + read, Before: a.next.Before + sum}, a.passed+passed
		if passed < count {
			return
		}
	}
}

// SetByteOffsets records that a frame has wholly arrived, at an offset in the data buffer. If its bytes
// hold too few pixels or too many, it says so and leaves the frame absent.
func (x *Index) SetByteOffsets(frame, offset int, a *OffsetArrival) error {
	switch left := a.place[a.next.Offset:]; {
	case a.passed < x.Pixels && len(left) > 0:
		return fmt.Errorf("its data ends inside pixel %d of %d", a.passed, x.Pixels)
	case a.passed < x.Pixels:
		return fmt.Errorf("its data ends after %d of %d pixels", a.passed, x.Pixels)
	default:
		if left = bytes.TrimRight(left, "\x00"); len(left) > 0 {
			return fmt.Errorf("%d bytes are left after its last pixel", len(left))
		}
	}
	x.Frames()[frame] = Frame{
		Encoding: ByteOffsets, Offset: uint32(offset), BlockPixels: offsetPixels, Starts: uint32(len(x.Words)), Blocks: uint32(len(a.blocks)),
	}
	x.Words = slices.Grow(x.Words, 2*len(a.blocks)+1)
	for _, block := range a.blocks {
		x.Words = append(x.Words, uint32(offset+block.Offset))
	}
	x.Words = append(x.Words, uint32(offset+a.next.Offset))
	for _, block := range a.blocks {
		x.Words = append(x.Words, block.Before)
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
