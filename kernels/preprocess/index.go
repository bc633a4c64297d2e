package preprocess

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/kernels"
)

// An Encoding is the form in which a frame reaches the kernel.
type Encoding uint32

// The encodings.
const (
	Absent        Encoding = iota // no data: every pixel becomes Bad, and the record stays zero
	Plain                         // little-endian pixels, at a multiple of the pixel size
	BitshuffleLZ4                 // a chunk of HDF5 filter 32008, at any offset
	ByteOffsets                   // the compressed pixels of a CBF file, at any offset
)

// A Frame says where one frame lies in the data buffer.
type Frame struct {
	Encoding Encoding

	// Offset is where plain pixels or byte offsets start, or a chunk's verbatim tail of Pixels%8 pixels.
	Offset uint32

	// BlockPixels is the size of each block but the last.
	BlockPixels uint32

	// Starts is the position in Index.Words of the frame's Blocks+1 offsets into the data buffer.
	// Block i is the LZ4 bytes from offset i, plus 4 for the length word, up to offset i+1.
	// Byte offsets have no length word, and the value of the pixel before each block follows the offsets.
	Starts, Blocks uint32

	_ [3]uint32
}

const (
	frameWords  = 8
	headerBytes = 12
	lengthBytes = 4

	// defaultBlockBytes is what a block size of 0 means, for pixels of up to 8 bytes.
	defaultBlockBytes = 8192
)

// An Index locates the frames of a batch and their blocks. Block lengths form a chain that only a
// serial walk can follow, so a source walks it on the host while the chunk is still in cache.
type Index struct {
	Pixels     int // in one frame
	PixelBytes int
	Count      int // of frames

	// Words holds a Frame for each frame, and then the offsets of their blocks.
	Words []uint32
}

// Reset makes the index describe count absent frames, and keeps its memory.
func (x *Index) Reset(count, pixels, pixelBytes int) {
	x.Count, x.Pixels, x.PixelBytes = count, pixels, pixelBytes
	x.Words = append(x.Words[:0], make([]uint32, count*frameWords)...)
}

// Frames returns the place of each frame.
func (x *Index) Frames() []Frame {
	return kernels.View[Frame](kernels.AsBytes(x.Words[:x.Count*frameWords]))
}

// Bytes returns the index as kernels read it.
func (x *Index) Bytes() []byte {
	return kernels.AsBytes(x.Words)
}

// Outline returns a value that is equal for indexes that are launched alike. A launch takes where
// frames and blocks lie from [BufferIndex] alone.
func (x *Index) Outline() any {
	type outline struct {
		pixels, pixelBytes, count, words int
		plain, byteOffsets               bool
		blockPixels                      uint32
	}
	o := outline{pixels: x.Pixels, pixelBytes: x.PixelBytes, count: x.Count, words: len(x.Words)}
	for _, frame := range x.Frames() {
		switch {
		case frame.Encoding == ByteOffsets:
			o.byteOffsets = true
		case frame.Encoding != BitshuffleLZ4:
			o.plain = true
		case o.blockPixels == 0:
			o.blockPixels = frame.BlockPixels
		case o.blockPixels != frame.BlockPixels:
			return new(o) // like no other
		}
	}
	return o
}

// SetPlain records that a frame lies uncompressed at an offset in the data buffer.
func (x *Index) SetPlain(frame, offset int) {
	x.Frames()[frame] = Frame{Encoding: Plain, Offset: uint32(offset)}
}

// SetChunk records that a frame is the given bitshuffle-LZ4 chunk, which lies at an offset in the
// data buffer. If the chunk's framing is broken, it says how and leaves the frame absent.
func (x *Index) SetChunk(frame, offset int, chunk []byte) error {
	return x.setChunk(frame, offset, chunk, nil)
}

func (x *Index) setChunk(frame, offset int, chunk []byte, lengths *lookahead) error {
	blockPixels, err := x.blockPixels(chunk)
	if err != nil {
		return err
	}
	blocks := kernels.GroupsFor(x.Pixels&^7, blockPixels)
	if blocks > len(chunk)/lengthBytes {
		return fmt.Errorf("the chunk is cut short: %d bytes cannot hold %d blocks", len(chunk), blocks)
	}
	if lengths == nil {
		lengths = newLookahead(chunk, blocks)
		defer lengths.release()
	}
	starts, at := len(x.Words), headerBytes
	words := append(slices.Grow(x.Words, blocks+1), uint32(offset+at))
	for block := 0; block < blocks; block = len(words) - starts - 1 {
		if trail := lengths.trailFrom(at); trail != nil {
			for _, next := range trail[1:min(len(trail), blocks-block+1)] {
				words, at = append(words, uint32(offset)+next), int(next)
			}
			continue
		}
		if at += lengthBytes; at <= len(chunk) {
			at += int(binary.BigEndian.Uint32(chunk[at-lengthBytes:]))
		}
		if at > len(chunk) {
			return fmt.Errorf("the chunk is cut short in block %d of %d", block, blocks)
		}
		words = append(words, uint32(offset+at))
	}
	if tail := x.Pixels % 8 * x.PixelBytes; len(chunk)-at < tail {
		return fmt.Errorf("the chunk is cut short in its last %d bytes", tail)
	}
	x.Words = words
	x.Frames()[frame] = Frame{
		Encoding: BitshuffleLZ4, Offset: uint32(offset + at),
		BlockPixels: uint32(blockPixels), Starts: uint32(starts), Blocks: uint32(blocks),
	}
	return nil
}

// blockPixels checks a chunk's header and returns its block size, clipped to the frame.
func (x *Index) blockPixels(chunk []byte) (int, error) {
	if len(chunk) < headerBytes {
		return 0, fmt.Errorf("the chunk is cut short: %d bytes hold no header", len(chunk))
	}
	if claimed, want := binary.BigEndian.Uint64(chunk), uint64(x.Pixels*x.PixelBytes); claimed != want {
		return 0, fmt.Errorf("the chunk claims to hold %d bytes, but the frame has %d", claimed, want)
	}
	blockBytes := cmp.Or(int(binary.BigEndian.Uint32(chunk[8:])), defaultBlockBytes)
	if blockBytes%(8*x.PixelBytes) != 0 {
		return 0, fmt.Errorf("the chunk's blocks of %d bytes are no multiple of 8 pixels", blockBytes)
	}
	return min(blockBytes/x.PixelBytes, max(x.Pixels&^7, 8)), nil
}
