package picture

import (
	"bytes"
	"context"
	"hash/adler32"
	"hash/crc32"
	"io"
	"slices"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"
)

// encodePNG deflates each band on its own and ends it on a byte, so that the bands join into one zlib stream.
func (p *Picture) encodePNG(ctx context.Context, w io.Writer) error {
	const zlibHeader = "\x78\x01"
	profiled := p.isPhoto()
	p, err := p.plain()
	if err != nil {
		return err
	}
	if _, err := w.Write(append(p.pngHeader(profiled), pngChunk("IDAT", []byte(zlibHeader))...)); err != nil {
		return err
	}
	rows := p.bandRows()
	sums := make([]adlerSum, (p.height()+rows-1)/rows)
	err = p.writeBands(ctx, w, rows, func(top, bottom int) []byte {
		filtered := p.filter(top, bottom)
		sums[top/rows] = adlerSum{adler32.Checksum(filtered), len(filtered)}
		return pngChunk("IDAT", deflate(filtered))
	})
	if err != nil {
		return err
	}
	const lastBlock = "\x03\x00" // empty, and marked as final
	end := big.AppendUint32([]byte(lastBlock), joinSums(sums))
	_, err = w.Write(append(pngChunk("IDAT", end), pngChunk("IEND", nil)...))
	return err
}

const pngMagic = "\x89PNG\r\n\x1a\n"

// pngColourTypes is by the number of channels.
var pngColourTypes = [...]byte{1: 0, 2: 4, 3: 2, 4: 6}

func (p *Picture) pngHeader(profiled bool) []byte {
	size := big.AppendUint32(big.AppendUint32(nil, uint32(p.width())), uint32(p.height()))
	header := append([]byte(pngMagic), pngChunk("IHDR", append(size, byte(p.bits()), pngColourTypes[p.Image.Channels], 0, 0, 0))...)
	if profiled {
		icc := bytes.NewBufferString("ICC profile\x00\x00")
		compressor := zlib.NewWriter(icc)
		_, _ = compressor.Write(p.profile()) // a buffer takes every write
		_ = compressor.Close()
		header = append(header, pngChunk("iCCP", icc.Bytes())...)
	}
	if !p.Untagged {
		header = append(header, pngChunk("eXIf", p.exifFields(PNG).Encode())...)
	}
	return header
}

func pngChunk(kind string, data []byte) []byte {
	chunk := big.AppendUint32(make([]byte, 0, len(data)+12), uint32(len(data)))
	chunk = append(append(chunk, kind...), data...)
	return big.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

// filter predicts each byte as the mean of those to its left and above, which suits noisy photos and has no branches.
func (p *Picture) filter(top, bottom int) []byte {
	const average = 3
	size, step := int(p.Image.RowBytes()), p.Image.PixelBytes()
	above := make([]byte, size)
	if top > 0 {
		above = p.bigEndianRows(top-1, top)
	}
	filtered := make([]byte, (bottom-top)*(1+size))
	to := filtered
	for row := range slices.Chunk(p.bigEndianRows(top, bottom), size) {
		to[0], to = average, to[1:]
		for i := range step {
			to[i] = row[i] - above[i]/2
		}
		for i := step; i < size; i++ {
			to[i] = row[i] - byte((uint(row[i-step])+uint(above[i]))/2)
		}
		above, to = row, to[size:]
	}
	return filtered
}

func deflate(data []byte) []byte {
	var packed bytes.Buffer
	compressor, _ := flate.NewWriter(&packed, flate.BestSpeed) // the level is valid
	_, _ = compressor.Write(data)                              // a buffer takes every write
	_ = compressor.Flush()
	return packed.Bytes()
}

type adlerSum struct {
	value  uint32
	length int
}

// joinSums returns the Adler-32 of consecutive parts. Its low half is 1 plus all the bytes, and its
// high half adds up the low half after each byte, so each part's start from 1 has to be undone.
func joinSums(parts []adlerSum) uint32 {
	const prime = 65521
	low, high := 1, 0
	for _, part := range parts {
		carried := low + prime - 1
		high = (high + int(part.value>>16) + carried*part.length) % prime
		low = (carried + int(part.value&0xffff)) % prime
	}
	return uint32(high<<16 | low)
}
