package stream

import (
	"errors"
	"fmt"
	"image"

	"github.com/pierrec/lz4/v4"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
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
	element     input.Element   // as sent
	sample      messages.Sample // in a batch
	compression compression
	data        []byte
}

// newArray returns one with no sample if frames cannot have the element.
func newArray(size image.Point, element input.Element) array {
	sample, _ := element.Sample()
	return array{size: size, element: element, sample: sample}
}

func (a array) pixels() int { return a.size.X * a.size.Y }
func (a array) bytes() int  { return a.pixels() * a.element.Bytes }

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
		return fmt.Errorf("%d bytes are not %d × %d pixels of %v", len(a.data), a.size.X, a.size.Y, a.element)
	}
	return nil
}

// staysChunk reports whether devices decode the array themselves.
func (a array) staysChunk() bool { return a.compression == bitshuffleLZ4 && !a.element.Converted() }

// storedBytes returns the room that the array takes in a batch's buffer.
func (a array) storedBytes() int {
	if a.staysChunk() {
		return len(a.data)
	}
	return a.pixels() * a.sample.Bytes()
}

// store puts the array into a batch's buffer.
func (a array) store(buffer []byte, offset int, index *preprocess.Index, position int) error {
	room := buffer[offset : offset+a.storedBytes()]
	if a.staysChunk() {
		arrival := preprocess.Arrive(room)
		arrival.Add(a.data)
		return index.SetArrived(position, offset, &arrival)
	}
	if err := a.element.ReadSamples(room, a.decode); err != nil {
		return err
	}
	index.SetPlain(position, offset)
	return nil
}

func (a array) decode(pixels []byte) error {
	switch a.compression {
	case bitshuffleLZ4:
		return bitshuffle.Decode(pixels, a.data, a.element.Bytes, bitshuffle.LZ4, 0)
	case bitshuffleZstd:
		return bitshuffle.Decode(pixels, a.data, a.element.Bytes, bitshuffle.Zstd, 0)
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

// mask reads the array as a pixel mask, which rejects a pixel by its low 16 bits, as in NXmx, or by a float other than 0.
func (a array) mask() (*frame.Mask, error) {
	flags := a.data
	if a.compression != uncompressed {
		flags = make([]byte, a.bytes())
		if err := a.decode(flags); err != nil {
			return nil, err
		}
	}
	bits, reject := input.NewMaskBits(a.size.X, a.size.Y), uint64(0xFFFF)
	if a.element.Float {
		reject = input.NonZero(a.element.Bytes, true)
	}
	bits.Add(0, flags, a.element.Bytes, reject)
	return bits.Mask(), nil
}
