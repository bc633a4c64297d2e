// Package bitshuffle decodes and encodes the chunks of HDF5 filter 32008, bitshuffle, and decodes
// those of filter 32004, LZ4. Every function may be called from many goroutines at once.
// Users need it only to make or read such chunks themselves.
//
// Neither format has a checksum: damage that leaves the lengths and offsets plausible decodes to
// wrong pixels.
package bitshuffle

import (
	"errors"
	"fmt"
)

// A Codec compresses the blocks of a chunk. Its values are those of the filter's fifth parameter.
type Codec int

// The codecs.
const (
	None Codec = 0
	LZ4  Codec = 2
	Zstd Codec = 3
)

// ErrDamaged is wrapped by the error for a chunk that does not decode.
var ErrDamaged = errors.New("damaged chunk")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// check refuses settings that no chunk can have.
func check(bytes, elementBytes int, codec Codec, blockElements int) error {
	switch {
	case codec != None && codec != LZ4 && codec != Zstd:
		return fmt.Errorf("bitshuffle codec %d is unknown", codec)
	case elementBytes < 1 || bytes%elementBytes != 0:
		return fmt.Errorf("%d bytes are no whole number of bitshuffle elements of %d bytes", bytes, elementBytes)
	case blockElements < 0 || blockElements%8 != 0:
		return fmt.Errorf("bitshuffle blocks of %d elements are no multiple of 8", blockElements)
	}
	return nil
}

// blockBytesFor returns the size of a block, which by the format's default is about 8 KiB.
func blockBytesFor(elementBytes, blockElements int) int {
	if blockElements == 0 {
		blockElements = max(8192/elementBytes&^7, 128)
	}
	return blockElements * elementBytes
}

// shuffledBytes returns how many bytes lie in blocks. Up to 7 elements follow them verbatim.
func shuffledBytes(bytes, elementBytes int) int {
	return (bytes / elementBytes) &^ 7 * elementBytes
}
