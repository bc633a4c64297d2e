package bitshuffle

import (
	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels/internal/bitplanes"
	"github.com/pixelbaton/baton/kernels/internal/lz4block"
)

// Decode fills dst, which has exactly the decoded size, from a chunk of filter 32008.
// blockElements matters only for [None], whose chunks have no header; 0 is the default size.
func Decode(dst, chunk []byte, elementBytes int, codec Codec, blockElements int) error {
	if codec != None {
		blockElements = 0
	}
	if err := check(len(dst), elementBytes, codec, blockElements); err != nil {
		return err
	}
	if codec == None {
		return unshuffle(dst, chunk, elementBytes, blockBytesFor(elementBytes, blockElements))
	}
	return decompress(dst, chunk, elementBytes, codec)
}

func unshuffle(dst, chunk []byte, elementBytes, blockBytes int) error {
	if len(chunk) != len(dst) {
		return damaged("it holds %d bytes, but %d are expected", len(chunk), len(dst))
	}
	shuffled := shuffledBytes(len(dst), elementBytes)
	for from := 0; from < shuffled; from += blockBytes {
		to := min(from+blockBytes, shuffled)
		bitplanes.Join(isa.Best(), dst[from:to], chunk[from:to], elementBytes, 0)
	}
	copy(dst[shuffled:], chunk[shuffled:])
	return nil
}

func decompress(dst, chunk []byte, elementBytes int, codec Codec) error {
	blockBytes, rest, err := cutHeader(chunk, len(dst))
	if err != nil {
		return err
	}
	if blockBytes == 0 { // the filter itself reads this as the default
		blockBytes = blockBytesFor(elementBytes, 0)
	}
	if blockBytes%(8*elementBytes) != 0 {
		return damaged("its blocks of %d bytes are no multiple of 8 elements", blockBytes)
	}
	coder := coders.Get().(*coder)
	defer coders.Put(coder)

	shuffled := shuffledBytes(len(dst), elementBytes)
	for from := 0; from < shuffled; from += blockBytes {
		block, after, ok := cutBlock(rest)
		if !ok {
			return damaged("it is cut short in block %d", from/blockBytes)
		}
		to := min(from+blockBytes, shuffled)
		planes, ok := coder.decode(rest[lengthBytes:], len(block), to-from, codec)
		if !ok {
			return damaged("block %d does not decode to %d bytes", from/blockBytes, to-from)
		}
		bitplanes.Join(isa.Best(), dst[from:to], planes, elementBytes, 0)
		rest = after
	}
	if tail := dst[shuffled:]; copy(tail, rest) < len(tail) {
		return damaged("it is cut short in its last %d bytes", len(tail))
	}
	return nil
}

// DecodeLZ4 fills dst, which has exactly the decoded size, from a chunk of filter 32004.
func DecodeLZ4(dst, chunk []byte) error {
	blockBytes, rest, err := cutHeader(chunk, len(dst))
	if err != nil {
		return err
	}
	if blockBytes == 0 && len(dst) > 0 {
		return damaged("it claims blocks of 0 bytes")
	}
	for from := 0; from < len(dst); from += blockBytes {
		block, after, ok := cutBlock(rest)
		if !ok {
			return damaged("it is cut short in block %d", from/blockBytes)
		}
		plain := dst[from:min(from+blockBytes, len(dst))]
		if len(block) == len(plain) { // this filter stores a block that does not shrink as it is
			copy(plain, block)
		} else if !lz4block.Into(plain, block) {
			return damaged("block %d does not decode to %d bytes", from/blockBytes, len(plain))
		}
		rest = after
	}
	return nil
}
