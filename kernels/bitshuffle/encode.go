package bitshuffle

import (
	"encoding/binary"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels/internal/bitplanes"
)

// Encode returns pixels as a chunk of filter 32008. blockElements is a multiple of 8, or 0 for the
// default size. Encode panics on settings that no chunk can have.
func Encode(pixels []byte, elementBytes int, codec Codec, blockElements int) []byte {
	if err := check(len(pixels), elementBytes, codec, blockElements); err != nil {
		panic(err)
	}
	coder := coders.Get().(*coder)
	defer coders.Put(coder)

	var chunk []byte
	blockBytes := blockBytesFor(elementBytes, blockElements)
	if codec != None {
		chunk = binary.BigEndian.AppendUint64(chunk, uint64(len(pixels)))
		chunk = binary.BigEndian.AppendUint32(chunk, uint32(blockBytes))
	}
	shuffled := shuffledBytes(len(pixels), elementBytes)
	for from := 0; from < shuffled; from += blockBytes {
		elements := pixels[from:min(from+blockBytes, shuffled)]
		planes := coder.planesOf(len(elements))
		bitplanes.Split(isa.Best(), planes, elements, elementBytes)
		block := coder.encode(planes, codec)
		if codec != None {
			chunk = binary.BigEndian.AppendUint32(chunk, uint32(len(block)))
		}
		chunk = append(chunk, block...)
	}
	return append(chunk, pixels[shuffled:]...)
}
