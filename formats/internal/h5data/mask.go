package h5data

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// AnyBit makes [Reader.AddMask] mask every pixel that is not zero.
const AnyBit = ^uint64(0)

// Most of a mask is zeros, which are passed over in stretches of this many bytes.
const stretch = 256

var zeros [stretch]byte

// AddMask sets, in a bit for each pixel, those of a plane that have any of the bits in reject.
func (r *Reader) AddMask(packed []byte, a *Array, plane, reject uint64) error {
	p, err := r.Plan(a, plane)
	if err != nil {
		return err
	}
	defer p.Release()
	if p.Type.Class == hdf5.Float {
		reject = AnyBit >> (65 - 8*p.Type.Bytes) // all but the sign
	}
	if stream := p.stream(); stream != nil {
		if err := packStream(packed, stream, p.Width*p.Height, p.Type.Bytes, reject); err != nil {
			return input.Damaged(p.File, fmt.Errorf("%s does not decode: %w", a.Path, err))
		}
		return nil
	}
	values := make([]byte, p.Width*p.Height*p.Type.Bytes)
	if err := p.Decode(values); err != nil {
		return err
	}
	Pack(packed, values, p.Type.Bytes, reject)
	return nil
}

// Pack sets a bit for each little-endian value that has any of the bits in reject.
func Pack(packed, values []byte, elementBytes int, reject uint64) {
	var padded [8]byte
	for first := 0; len(values) > 0; first += stretch / 8 {
		part := values[:min(len(values), stretch/8*elementBytes)]
		values = values[len(part):]
		if bytes.Equal(part, zeros[:len(part)]) {
			continue
		}
		for i := first; len(part) > 0; i, part = i+1, part[elementBytes:] {
			word := part
			if len(part) < 8 {
				copy(padded[:], part)
				word = padded[:]
			}
			if binary.LittleEndian.Uint64(word)&reject<<(64-8*elementBytes) != 0 {
				packed[i/8] |= 1 << (i % 8)
			}
		}
	}
}

// stream returns the plane as a stream if it is one chunk, plain or gzip, as large masks are.
// Packing them on the way saves touching 72 MB for a 16M detector.
func (p *Plan) stream() io.Reader {
	c := &p.pieces[0]
	if len(p.pieces) > 1 || c.source == nil || c.byLibrary() || !c.wholeChunk() || p.Type.BigEndian {
		return nil
	}
	stored := io.NewSectionReader(c.source.file, c.chunk.Offset, c.chunk.Size)
	if c.unfiltered() {
		return io.LimitReader(stored, int64(c.source.chunkBytes()))
	}
	if filter, only := c.onlyFilter(); only && filter.ID == hdf5.FilterDeflate {
		z := &sparseZlib{stored: bufio.NewReaderSize(stored, 1<<16), low: 1}
		_, _ = z.stored.Discard(2) // the header; if that fails, so does the first read
		z.plain = flate.NewReader(z.stored)
		return z
	}
	return nil
}

func packStream(packed []byte, stream io.Reader, pixels, elementBytes int, reject uint64) error {
	const window = 1 << 14
	buffer := make([]byte, window*elementBytes)
	for first := 0; first < pixels; first += window {
		values := buffer[:min(window, pixels-first)*elementBytes]
		if _, err := io.ReadFull(stream, values); err != nil {
			return err
		}
		Pack(packed[first/8:], values, elementBytes, reject)
	}
	return expectEnd(stream)
}

// A sparseZlib reads a zlib stream. Its Adler-32 takes a stretch of zeros in one step; the usual
// one costs more than inflating a mask does.
type sparseZlib struct {
	stored    *bufio.Reader
	plain     io.Reader
	low, high uint64
}

func (z *sparseZlib) Read(dst []byte) (int, error) {
	const modulus = 65521
	n, err := z.plain.Read(dst)
	low, high := z.low, z.high
	for part := range slices.Chunk(dst[:n], stretch) {
		if bytes.Equal(part, zeros[:len(part)]) {
			high += low * uint64(len(part))
			continue
		}
		for _, b := range part {
			low += uint64(b)
			high += low
		}
	}
	z.low, z.high = low%modulus, high%modulus
	if errors.Is(err, io.EOF) {
		if sum, _ := z.stored.Peek(4); len(sum) < 4 || uint64(binary.BigEndian.Uint32(sum)) != z.high<<16|z.low {
			err = errors.New("it fails its checksum")
		}
	}
	return n, err
}
