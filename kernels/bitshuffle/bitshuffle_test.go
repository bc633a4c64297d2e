package bitshuffle_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

var codecs = []bitshuffle.Codec{bitshuffle.LZ4, bitshuffle.Zstd, bitshuffle.None}

// counts returns bytes that compress, as detector data does.
func counts(seed uint64, n int) []byte {
	random, content := rand.New(rand.NewPCG(seed, 0)), make([]byte, n)
	for i := range content {
		if random.IntN(8) == 0 {
			content[i] = byte(random.IntN(2 << random.IntN(8)))
		}
	}
	return content
}

// chunkOf frames blocks as both filters do.
func chunkOf(decodedBytes, blockBytes int, blocks ...[]byte) []byte {
	chunk := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, uint64(decodedBytes)), uint32(blockBytes))
	for _, block := range blocks {
		chunk = append(binary.BigEndian.AppendUint32(chunk, uint32(len(block))), block...)
	}
	return chunk
}

func TestCodecVectors(t *testing.T) {
	for _, file := range []string{"bitshuffle/regression_0.1.3.h5", "bitshuffle/regression_0.4.0.h5"} {
		var vectors map[string]struct {
			ElementBytes int    `json:"element_bytes"`
			CRC32        string `json:"raw_crc32"`
			Bytes        int
		}
		kerneltest.Expected(t, file, &vectors)
		if len(vectors) == 0 {
			t.Fatalf("the manifest has no vectors in %s", file)
		}
		content := kerneltest.Corpus(t, file)
		for name, vector := range vectors {
			codec, decoded := bitshuffle.LZ4, make([]byte, vector.Bytes)
			if strings.Contains(name, "zstd") {
				codec = bitshuffle.Zstd
			}
			// Vectors of one size have the same header. All have blocks of 64 elements.
			if !slices.ContainsFunc(kerneltest.FindChunks(content, vector.Bytes, 64*vector.ElementBytes), func(chunk []byte) bool {
				err := bitshuffle.Decode(decoded, chunk, vector.ElementBytes, codec, 0)
				return err == nil && fmt.Sprintf("%08x", crc32.ChecksumIEEE(decoded)) == vector.CRC32
			}) {
				t.Errorf("no chunk in %s decodes to %s", file, name)
			}
		}
	}
}

func TestLayoutByHand(t *testing.T) {
	elements := []byte{1, 0, 1, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x34, 0x12}
	planes := []byte{0b011, 0b100, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80}
	tail, literals := []byte{0x34, 0x12}, append([]byte{0xf0, 1}, planes...)
	for name, c := range map[string]struct {
		codec bitshuffle.Codec
		chunk []byte
	}{
		"no codec":     {bitshuffle.None, slices.Concat(planes, tail)},
		"LZ4":          {bitshuffle.LZ4, slices.Concat(chunkOf(18, 8192, literals), tail)},
		"block size 0": {bitshuffle.LZ4, slices.Concat(chunkOf(18, 0, literals), tail)},
	} {
		got := make([]byte, len(elements))
		if err := bitshuffle.Decode(got, c.chunk, 2, c.codec, 0); err != nil || !bytes.Equal(got, elements) {
			t.Errorf("%s: got %x and %v, want %x", name, got, err, elements)
		}
	}
}

func TestDefaultBlockSize(t *testing.T) {
	for elementBytes, want := range map[int]uint32{1: 8192, 4: 8192, 3: 2728 * 3, 100: 128 * 100} {
		if got := binary.BigEndian.Uint32(bitshuffle.Encode(nil, elementBytes, bitshuffle.LZ4, 0)[8:]); got != want {
			t.Errorf("elements of %d bytes get blocks of %d, want %d", elementBytes, got, want)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	kerneltest.Check(t, func(t *rapid.T) {
		size := rapid.SampledFrom([]int{1, 2, 4, 3, 8, 10}).Draw(t, "element bytes")
		block := rapid.SampledFrom([]int{0, 8, 520, 4096, 1 << 20}).Draw(t, "block elements")
		count := 2048*rapid.IntRange(0, 9).Draw(t, "blocks") + rapid.IntRange(0, 17).Draw(t, "more")
		elements := counts(rapid.Uint64().Draw(t, "seed"), count*size)
		for _, codec := range codecs {
			chunk := kerneltest.Guarded(t, bitshuffle.Encode(elements, size, codec, block))
			got := kerneltest.Guarded(t, bytes.Repeat([]byte{0x5a}, len(elements)))
			if err := bitshuffle.Decode(got, chunk, size, codec, block); err != nil || !bytes.Equal(got, elements) {
				t.Fatalf("codec %d: error %v; equal: %t", codec, err, bytes.Equal(got, elements))
			}
		}
	})
}

func TestEveryCutIsDamage(t *testing.T) {
	elements := counts(1, 2*301)
	for _, codec := range codecs {
		chunk := bitshuffle.Encode(elements, 2, codec, 128)
		for length := range len(chunk) {
			err := bitshuffle.Decode(make([]byte, len(elements)), kerneltest.Guarded(t, chunk[:length]), 2, codec, 128)
			if !errors.Is(err, bitshuffle.ErrDamaged) {
				t.Fatalf("codec %d, %d of %d bytes: got %v", codec, length, len(chunk), err)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	zstdBlock := func(size int) []byte { return bitshuffle.Encode(make([]byte, size), 1, bitshuffle.Zstd, size)[16:] }
	for _, c := range []struct {
		codec bitshuffle.Codec
		chunk []byte
		want  string
	}{
		{bitshuffle.LZ4, chunkOf(1<<60, 16), "claims to hold 1152921504606846976 bytes"},
		{bitshuffle.LZ4, chunkOf(16, 6), "no multiple of 8"},
		{bitshuffle.LZ4, chunkOf(16, 16, []byte{0x16, 7, 2, 0, 0x50, 1, 2, 3, 4, 5}), "block 0"},
		{bitshuffle.Zstd, chunkOf(16, 16, zstdBlock(8)), "block 0"},
		{bitshuffle.Zstd, chunkOf(16, 16, zstdBlock(24)), "block 0"},
		{bitshuffle.Zstd, chunkOf(16, 16, zstdBlock(1<<22)), "block 0"},
		{bitshuffle.None, make([]byte, 17), "17 bytes"},
	} {
		err := bitshuffle.Decode(make([]byte, 16), c.chunk, 2, c.codec, 0)
		if !errors.Is(err, bitshuffle.ErrDamaged) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want damage with %q", err, c.want)
		}
	}
}

func TestImpossibleSettingsAreNotDamage(t *testing.T) {
	buffer := make([]byte, 16)
	for name, err := range map[string]error{
		"codec":         bitshuffle.Decode(buffer, buffer, 2, 1, 0),
		"empty element": bitshuffle.Decode(buffer, buffer, 0, bitshuffle.None, 0),
		"part element":  bitshuffle.Decode(buffer, buffer, 3, bitshuffle.None, 0),
		"block":         bitshuffle.Decode(buffer, buffer, 2, bitshuffle.None, 12),
	} {
		if err == nil || errors.Is(err, bitshuffle.ErrDamaged) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// lz4Chunk has a compressed block, a stored one, and a short last one that is longer compressed.
var lz4Chunk = chunkOf(43, 20, []byte("\x1aa\x01\x00\x50bcdef"), []byte("0123456789ABCDEFGHIJ"), []byte("\x30xyz"))

func TestDecodeLZ4(t *testing.T) {
	const want = "aaaaaaaaaaaaaaabcdef0123456789ABCDEFGHIJxyz"
	got := kerneltest.Guarded(t, make([]byte, len(want)))
	if err := bitshuffle.DecodeLZ4(got, kerneltest.Guarded(t, lz4Chunk)); err != nil || string(got) != want {
		t.Errorf("got %q and %v", got, err)
	}
	if err := bitshuffle.DecodeLZ4(got, chunkOf(43, 1<<30, []byte(want))); err != nil {
		t.Errorf("a block size beyond the chunk: %v", err)
	}
	damaged := [][]byte{chunkOf(43, 0, nil), chunkOf(44, 44, []byte(want)), chunkOf(43, 43, []byte("\x30xyz"))}
	for length := range len(lz4Chunk) {
		damaged = append(damaged, lz4Chunk[:length])
	}
	for _, chunk := range damaged {
		if err := bitshuffle.DecodeLZ4(got, kerneltest.Guarded(t, chunk)); !errors.Is(err, bitshuffle.ErrDamaged) {
			t.Errorf("%q: got %v", chunk, err)
		}
	}
}
