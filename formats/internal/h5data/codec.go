package h5data

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

func wrongSize(got, want int) error {
	return fmt.Errorf("the chunk decodes to %d bytes instead of %d", got, want)
}

var inflaters sync.Pool

func inflate(dst, src []byte, _ []uint32, _ int) (err error) {
	reader, _ := inflaters.Get().(io.ReadCloser)
	if resetter, ok := reader.(zlib.Resetter); ok {
		err = resetter.Reset(bytes.NewReader(src), nil)
	} else {
		reader, err = zlib.NewReader(bytes.NewReader(src))
	}
	if err == nil {
		defer inflaters.Put(reader)
		if _, err = io.ReadFull(reader, dst); err == nil {
			err = expectEnd(reader)
		}
	}
	if err != nil {
		return fmt.Errorf("the gzip chunk does not decode: %w", err)
	}
	return nil
}

// expectEnd reads on to the end of a stream, which is when its checksum is verified.
func expectEnd(reader io.Reader) error {
	n, err := io.CopyN(io.Discard, reader, 1)
	if n > 0 {
		return errors.New("it is too long")
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

func decodeZstd(dst, src []byte, _ []uint32, _ int) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	out, err := decoder.DecodeAll(src, dst[:0:len(dst)])
	if err != nil {
		return fmt.Errorf("the zstd chunk does not decode: %w", err)
	}
	if len(out) != len(dst) {
		return wrongSize(len(out), len(dst))
	}
	copy(dst, out)
	return nil
}

// unshuffle gathers each element from planes of first bytes, second bytes and so on.
func unshuffle(dst, src []byte, values []uint32, elementBytes int) error {
	if len(values) > 0 && values[0] > 0 {
		elementBytes = int(values[0])
	}
	if len(src) != len(dst) {
		return wrongSize(len(src), len(dst))
	}
	count := len(src) / elementBytes
	for plane := range min(elementBytes, len(src)) {
		for i, b := range src[plane*count:][:count] {
			dst[i*elementBytes+plane] = b
		}
	}
	copy(dst[count*elementBytes:], src[count*elementBytes:])
	return nil
}

func verifyFletcher32(dst, src []byte, _ []uint32, _ int) error {
	if len(src) != len(dst)+4 {
		return wrongSize(max(len(src)-4, 0), len(dst))
	}
	copy(dst, src)
	const modulus = 0xFFFF
	var low, high uint64
	for block := range slices.Chunk(dst, 1<<16) {
		for ; len(block) >= 2; block = block[2:] {
			low += uint64(binary.BigEndian.Uint16(block))
			high += low
		}
		if len(block) == 1 {
			low += uint64(block[0]) << 8
			high += low
		}
		low, high = low%modulus, high%modulus
	}
	stored := uint64(binary.LittleEndian.Uint32(src[len(dst):]))
	if stored&modulus%modulus != low || stored>>16%modulus != high {
		return errors.New("the chunk fails its Fletcher-32 checksum")
	}
	return nil
}

// decodeLZF undoes h5py's own filter. The top three bits of a control byte are 0 for a run of
// literals, or else give the length of a match, which a further byte extends if they are all set.
func decodeLZF(dst, src []byte, _ []uint32, _ int) error {
	broken := errors.New("the LZF chunk does not decode")
	at := 0
	for len(src) > 0 {
		length, low := int(src[0]>>5), int(src[0]&31)
		src = src[1:]
		if length == 0 {
			if low >= len(src) || low >= len(dst)-at {
				return broken
			}
			at += copy(dst[at:], src[:low+1])
			src = src[low+1:]
			continue
		}
		if length == 7 && len(src) > 0 {
			length, src = length+int(src[0]), src[1:]
		}
		if len(src) == 0 {
			return broken
		}
		from, end := at-(low<<8|int(src[0]))-1, at+length+2
		if src = src[1:]; from < 0 || end > len(dst) {
			return broken
		}
		for at < end {
			at += copy(dst[at:end], dst[from:at])
		}
	}
	if at != len(dst) {
		return wrongSize(at, len(dst))
	}
	return nil
}
