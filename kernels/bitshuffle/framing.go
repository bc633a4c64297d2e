package bitshuffle

import "encoding/binary"

// Both filters open a chunk with its decoded size and its block size, and a block with its length.
const (
	headerBytes = 12
	lengthBytes = 4
)

// cutHeader checks that a chunk decodes to the wanted size, and returns its block size and blocks.
func cutHeader(chunk []byte, want int) (blockBytes int, rest []byte, err error) {
	if len(chunk) < headerBytes {
		return 0, nil, damaged("%d bytes hold no header", len(chunk))
	}
	if claimed := binary.BigEndian.Uint64(chunk); claimed != uint64(want) {
		return 0, nil, damaged("it claims to hold %d bytes, but %d are expected", claimed, want)
	}
	return int(binary.BigEndian.Uint32(chunk[8:])), chunk[headerBytes:], nil
}

// cutBlock splits the next block from the bytes after it. ok is false if they end too soon.
func cutBlock(blocks []byte) (block, rest []byte, ok bool) {
	if len(blocks) < lengthBytes {
		return nil, nil, false
	}
	length, blocks := int(binary.BigEndian.Uint32(blocks)), blocks[lengthBytes:]
	if length > len(blocks) {
		return nil, nil, false
	}
	return blocks[:length], blocks[length:], true
}
