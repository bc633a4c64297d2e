package h5data

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
)

// A sparseZlib reads a zlib stream. Its Adler-32 takes a stretch of zeros in one step; the usual
// one costs more than inflating a mask does.
type sparseZlib struct {
	stored    bufio.Reader
	plain     io.Reader
	low, high uint64
}

func (z *sparseZlib) reset(stored io.Reader) {
	z.stored.Reset(stored)
	z.low, z.high = 1, 0
	_, _ = z.stored.Discard(2) // the header; if that fails, so does the first read
	if z.plain == nil {
		z.plain = flate.NewReader(&z.stored)
	} else {
		_ = z.plain.(flate.Resetter).Reset(&z.stored, nil) // which cannot fail
	}
}

var zeros [256]byte

func (z *sparseZlib) Read(dst []byte) (int, error) {
	const modulus = 65521
	n, err := z.plain.Read(dst)
	low, high := z.low, z.high
	for part := range slices.Chunk(dst[:n], len(zeros)) {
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
