package bitshuffle_test

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

func BenchmarkCodecs(b *testing.B) {
	kerneltest.EachWorkload(b, func(b *testing.B, name string) {
		stored := kerneltest.Read(b, name+".bslz4")
		pixels := make([]byte, binary.BigEndian.Uint64(stored))
		size := len(pixels) / len(kerneltest.Read(b, name+".mask"))
		if err := bitshuffle.Decode(pixels, stored, size, bitshuffle.LZ4, 0); err != nil {
			b.Fatal(err)
		}
		b.Run("lz4", func(b *testing.B) { timeCodec(b, pixels, size, bitshuffle.LZ4) })
		b.Run("zstd", func(b *testing.B) { timeCodec(b, pixels, size, bitshuffle.Zstd) })
	})
}

func timeCodec(b *testing.B, pixels []byte, size int, codec bitshuffle.Codec) {
	b.Run("encode", func(b *testing.B) {
		b.SetBytes(int64(len(pixels)))
		for b.Loop() {
			bitshuffle.Encode(pixels, size, codec, 0)
		}
	})
	b.Run("decode", func(b *testing.B) {
		chunk, decoded := bitshuffle.Encode(pixels, size, codec, 0), make([]byte, len(pixels))
		b.SetBytes(int64(len(pixels)))
		for b.Loop() {
			if err := bitshuffle.Decode(decoded, chunk, size, codec, 0); err != nil {
				b.Fatal(err)
			}
		}
		if !bytes.Equal(decoded, pixels) {
			b.Fatal("the pixels differ")
		}
	})
}
