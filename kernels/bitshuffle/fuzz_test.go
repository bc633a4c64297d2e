package bitshuffle_test

import (
	"bytes"
	"errors"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

// checkDecoder checks that a decoder either reports damage or sets every byte from the chunk alone.
func checkDecoder(t *testing.T, chunk []byte, size int, decode func(dst, chunk []byte) error) {
	zeros, ones := kerneltest.Guarded(t, make([]byte, size)), bytes.Repeat([]byte{255}, size)
	if err := decode(zeros, kerneltest.Guarded(t, chunk)); err != nil {
		if !errors.Is(err, bitshuffle.ErrDamaged) {
			t.Fatal(err)
		}
		return
	}
	if err := decode(ones, chunk); err != nil || !bytes.Equal(zeros, ones) {
		t.Fatalf("a second decoding differs; its error is %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for i, codec := range codecs {
		for size := range 4 {
			f.Add(bitshuffle.Encode(counts(1, 1101*(size+1)), size+1, codec, 512), uint16(1101), uint8(size), uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, chunk []byte, count uint16, size, codec uint8) {
		elementBytes := int(size)%10 + 1
		checkDecoder(t, chunk, int(count)*elementBytes, func(dst, chunk []byte) error {
			return bitshuffle.Decode(dst, chunk, elementBytes, codecs[int(codec)%len(codecs)], 512)
		})
	})
}

func FuzzDecodeLZ4(f *testing.F) {
	f.Add(lz4Chunk, uint16(43))
	f.Fuzz(func(t *testing.T, chunk []byte, size uint16) {
		checkDecoder(t, chunk, int(size), bitshuffle.DecodeLZ4)
	})
}
