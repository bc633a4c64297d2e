package stream

import (
	"errors"
	"fmt"
	"image"

	"github.com/pierrec/lz4/v4"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// A compression is the form of an array's bytes.
type compression uint8

const (
	uncompressed compression = iota
	bitshuffleLZ4
	bitshuffleZstd
	framedLZ4 // as HDF5 filter 32004
	bareLZ4   // one block with no header
)

// An array is a picture as a message holds it. Its data lies in that message.
type array struct {
	size        image.Point
	sample      messages.Sample
	compression compression
	data        []byte
}

func (a array) pixels() int { return a.size.X * a.size.Y }
func (a array) bytes() int  { return a.pixels() * a.sample.Bytes() }

func checkSize(size image.Point) error {
	if size.X <= 0 || size.Y <= 0 || size.X > frame.MaxPixels/size.Y {
		return fmt.Errorf("a frame of %d × %d pixels is not between 1 and %d pixels", size.X, size.Y, frame.MaxPixels)
	}
	return nil
}

// check refuses what would otherwise be found only once memory is allocated for it.
func (a array) check() error {
	if err := checkSize(a.size); err != nil {
		return err
	}
	if len(a.data) == 0 || a.compression == uncompressed && len(a.data) != a.bytes() {
		return fmt.Errorf("%d bytes are not %d × %d pixels of %v", len(a.data), a.size.X, a.size.Y, a.sample)
	}
	return nil
}

// storedBytes returns the room that the array takes in a batch's buffer.
func (a array) storedBytes() int {
	if a.compression == bitshuffleLZ4 {
		return len(a.data)
	}
	return a.bytes()
}

// store puts the array into a batch's buffer. Devices decode bitshuffle-LZ4 themselves.
func (a array) store(buffer []byte, offset int, index *preprocess.Index, position int) error {
	room := buffer[offset : offset+a.storedBytes()]
	if a.compression == bitshuffleLZ4 {
		copy(room, a.data)
		return index.SetChunk(position, offset, room)
	}
	if err := a.decode(room); err != nil {
		return err
	}
	index.SetPlain(position, offset)
	return nil
}

func (a array) decode(pixels []byte) error {
	switch a.compression {
	case bitshuffleLZ4:
		return bitshuffle.Decode(pixels, a.data, a.sample.Bytes(), bitshuffle.LZ4, 0)
	case bitshuffleZstd:
		return bitshuffle.Decode(pixels, a.data, a.sample.Bytes(), bitshuffle.Zstd, 0)
	case framedLZ4:
		return bitshuffle.DecodeLZ4(pixels, a.data)
	case bareLZ4:
		if n, err := lz4.UncompressBlock(a.data, pixels); err != nil || n != len(pixels) {
			return errors.New("the LZ4 block does not decode to a whole frame")
		}
	default:
		copy(pixels, a.data)
	}
	return nil
}

// mask reads the array as a pixel mask, which rejects a pixel by its low 16 bits, as in NXmx.
func (a array) mask() (*frame.Mask, error) {
	flags := a.data
	if a.compression != uncompressed {
		flags = make([]byte, a.bytes())
		if err := a.decode(flags); err != nil {
			return nil, err
		}
	}
	bits := make([]byte, preprocess.MaskBytes(a.pixels()))
	stride := a.sample.Bytes()
	second := min(stride-1, 1)
	for i := range a.pixels() {
		if flags[i*stride]|flags[i*stride+second] != 0 {
			bits[i/8] |= 1 << (i % 8)
		}
	}
	return frame.MaskOfBits(a.size.X, a.size.Y, bits), nil
}
