package bitshuffle

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels/internal/lz4block"
)

// A coder compresses and expands single blocks, and keeps its memory between chunks.
type coder struct {
	planes, block []byte
	lz4Decoder    lz4block.Decoder

	// Each is made on first use, since their tables are large.
	zstdDecoder *zstd.Decoder
	zstdEncoder *zstd.Encoder
}

// zstdSlack is spare room after a block, with which the zstd decoder uses its faster copies.
const zstdSlack = 64

var coders = sync.Pool{New: func() any { return new(coder) }}

// planesOf returns room for the planes of a block, valid until the next call.
func (c *coder) planesOf(bytes int) []byte {
	c.planes = slices.Grow(c.planes[:0], bytes)
	return c.planes[:bytes]
}

// decode returns the planes of the block that is the first length bytes of in, valid until the
// next call. ok is false unless the block is sound and holds exactly size bytes.
func (c *coder) decode(in []byte, length, size int, codec Codec) (planes []byte, ok bool) {
	if codec == LZ4 {
		return c.lz4Decoder.Decode(isa.Best(), in, length, size)
	}
	if c.zstdDecoder == nil {
		// The limit keeps a frame that claims a huge size from taking memory.
		c.zstdDecoder = must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)))
	}
	planes, err := c.zstdDecoder.DecodeAll(in[:length], c.planesOf(size + zstdSlack)[:0])
	return planes, err == nil && len(planes) == size
}

// encode returns planes as a block, valid until the next call.
func (c *coder) encode(planes []byte, codec Codec) []byte {
	switch codec {
	case LZ4:
		bound := lz4.CompressBlockBound(len(planes))
		c.block = slices.Grow(c.block[:0], bound)[:bound]
		return c.block[:must(lz4.CompressBlock(planes, c.block, nil))]
	case Zstd:
		if c.zstdEncoder == nil {
			c.zstdEncoder = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest)))
		}
		c.block = c.zstdEncoder.EncodeAll(planes, c.block[:0])
		return c.block
	default:
		return planes
	}
}

// must is for calls that fail only on wrong options or too little room, which no input can cause.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
