package bitshuffle

import (
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// A coder compresses and expands single blocks, and keeps its memory between chunks.
type coder struct {
	planes, block []byte

	// Each is made on first use, since their tables are large.
	zstdDecoder *zstd.Decoder
	zstdEncoder *zstd.Encoder
}

var coders = sync.Pool{New: func() any { return new(coder) }}

// planesOf returns room for the planes of a block, valid until the next call.
func (c *coder) planesOf(bytes int) []byte {
	c.planes = slices.Grow(c.planes[:0], bytes)
	return c.planes[:bytes]
}

// decode reports whether the block is sound and fills planes exactly.
func (c *coder) decode(planes, block []byte, codec Codec) bool {
	if codec == LZ4 {
		return decodeLZ4Block(planes, block)
	}
	if c.zstdDecoder == nil {
		// The limit keeps a frame that claims a huge size from taking memory.
		c.zstdDecoder = must(zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)))
	}
	decoded, err := c.zstdDecoder.DecodeAll(block, planes[:0:len(planes)])
	return err == nil && copy(planes, decoded) == len(planes) && len(decoded) == len(planes)
}

func decodeLZ4Block(plain, block []byte) bool {
	n, err := lz4.UncompressBlock(block, plain)
	return err == nil && n == len(plain)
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
