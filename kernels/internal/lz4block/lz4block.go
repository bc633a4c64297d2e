// Package lz4block decodes the LZ4 blocks that hold bit planes.
package lz4block

import (
	"unsafe"

	"github.com/pierrec/lz4/v4"

	"github.com/pixelbaton/baton/internal/isa"
)

//go:generate go run -C ../avogen . -pkg lz4block -out ../lz4block/generated_amd64.s -stubs ../lz4block/generated_amd64.go lz4block

// The assembly reads up to inSlack bytes past a block, and writes up to outSlack past its output.
const (
	inSlack  = 64
	outSlack = 256
)

const cacheLine = 64

// A Decoder owns the memory that blocks decode into. The zero value is ready to use.
type Decoder struct {
	out []byte
}

// Decode returns the size bytes that the first length bytes of in decode to, aligned to a cache
// line and valid until the next call. ok is false if they are not a sound block of that size.
// It is faster if it may read further in in; those bytes have no effect on the result.
func (d *Decoder) Decode(set isa.Set, in []byte, length, size int) (out []byte, ok bool) {
	if len(d.out) < size+outSlack {
		d.out = make([]byte, size+outSlack+cacheLine)
		d.out = d.out[-uintptr(unsafe.Pointer(&d.out[0]))%cacheLine:]
	}
	out = d.out[:size:size]
	// The library has the last word on what the assembly refuses, so every set accepts the same blocks.
	return out, len(in) >= length+inSlack && decodeVectors(set, d.out, size, in, length) || Into(out, in[:length])
}

// Into decodes a block, touching no memory outside the two slices. It reports whether the block
// is sound and fills out exactly.
func Into(out, block []byte) bool {
	n, err := lz4.UncompressBlock(block, out)
	return err == nil && n == len(out)
}
