package preprocesstest

import (
	"encoding/binary"
	"math/rand/v2"

	"github.com/pierrec/lz4/v4"
)

// A Compressor turns the bit planes of the numbered block into an LZ4 block.
type Compressor func(block int, planes []byte) []byte

// Chunk returns stored pixels as a bitshuffle-LZ4 chunk.
func Chunk(stored []byte, pixelBytes, blockPixels int, compress Compressor) []byte {
	chunk := binary.BigEndian.AppendUint64(nil, uint64(len(stored)))
	chunk = binary.BigEndian.AppendUint32(chunk, uint32(blockPixels*pixelBytes))
	for number := 0; len(stored) >= 8*pixelBytes; number++ {
		size := min(blockPixels, len(stored)/pixelBytes/8*8) * pixelBytes
		block := compress(number, Planes(stored[:size], pixelBytes))
		chunk = append(binary.BigEndian.AppendUint32(chunk, uint32(len(block))), block...)
		stored = stored[size:]
	}
	return append(chunk, stored...)
}

// Planes returns the bit planes of one block of stored pixels.
func Planes(stored []byte, pixelBytes int) []byte {
	planes, pixels := make([]byte, len(stored)), len(stored)/pixelBytes
	for pixel := range pixels {
		for j, value := range stored[pixel*pixelBytes:][:pixelBytes] {
			for k := 0; value != 0; k, value = k+1, value>>1 {
				bit := (8*j+k)*pixels + pixel
				planes[bit/8] |= value & 1 << (bit % 8)
			}
		}
	}
	return planes
}

// Ordinary is a [Compressor] that writes blocks as a library does.
func Ordinary(_ int, planes []byte) []byte {
	block := make([]byte, lz4.CompressBlockBound(len(planes)))
	n, err := lz4.CompressBlock(planes, block, nil)
	if err != nil {
		panic(err)
	}
	return block[:n]
}

// Erratic returns a [Compressor] whose blocks are valid, but have offsets and lengths of all kinds
// that libraries seldom choose.
func Erratic(random *rand.Rand) Compressor {
	return func(_ int, planes []byte) []byte {
		// The format wants the last match to start 12 bytes before the end, and to end 5 before it.
		var block []byte
		written := 0
		for at := 1; at <= len(planes)-12; {
			offset := 1 + random.IntN(min(at, 1<<random.IntN(17), 65535))
			length, longest := 0, min(4+random.IntN(1<<random.IntN(14)), len(planes)-5-at)
			for length < longest && planes[at+length] == planes[at+length-offset] {
				length++
			}
			if length < 4 {
				at++
				continue
			}
			block = AppendSequence(block, planes[written:at], offset, length)
			at += length
			written = at
		}
		return AppendSequence(block, planes[written:], 0, 0)
	}
}

// AppendSequence adds literals and a match to an LZ4 block. A length of 0, for no match, ends it.
func AppendSequence(block, literals []byte, offset, length int) []byte {
	block = append(block, byte(min(len(literals), 15)<<4|min(max(length-4, 0), 15)))
	block = append(appendLength(block, len(literals)), literals...)
	if length == 0 {
		return block
	}
	return appendLength(binary.LittleEndian.AppendUint16(block, uint16(offset)), length-4)
}

func appendLength(block []byte, length int) []byte {
	if length < 15 {
		return block
	}
	for length -= 15; length >= 255; length -= 255 {
		block = append(block, 255)
	}
	return append(block, byte(length))
}
