package h5file

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"runtime"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

var deflaters = sync.Pool{New: func() any {
	writer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return writer
}}

// A band is a part of one byte plane. Deflate streams that end on a flush can be joined, so each core takes some.
type band struct {
	deflated bytes.Buffer
	length   int
	adler    uint32
}

const bandPixels = 128 << 10

var planes = sync.Pool{New: func() any { return new([bandPixels]byte) }}

// Deflate returns a chunk that has been through the filters shuffle and deflate, which every reader has.
func Deflate[T int32 | uint32](pixels []T) []byte {
	parts := slices.Collect(slices.Chunk(pixels, bandPixels))
	bands := make([]band, 4*len(parts))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range bands {
		group.Go(func() error {
			plane, from, shift := planes.Get().(*[bandPixels]byte), parts[i%len(parts)], i/len(parts)*8&31
			defer planes.Put(plane)
			for j, pixel := range from {
				plane[j] = byte(pixel >> shift)
			}
			return bands[i].deflate(plane[:len(from)], i == len(bands)-1)
		})
	}
	_ = group.Wait() // writes to a buffer do not fail
	chunk, adler := []byte{0x78, 0x01}, adler32.Checksum(nil)
	for i := range bands {
		chunk, adler = append(chunk, bands[i].deflated.Bytes()...), bands[i].adlerAfter(adler)
	}
	return binary.BigEndian.AppendUint32(chunk, adler)
}

// Mask writes a detector's pixel mask, whose flags are row after row, as one deflated chunk.
func (w *Writer) Mask(path string, width, height int, flags []uint32) {
	shape := Shape{Element: uint32(0), Row: []uint64{uint64(width)}, ChunkRows: uint64(height), Filters: []int{hdf5.FilterShuffle, hdf5.FilterDeflate}}
	w.Table(path, shape).AppendChunk(Deflate(flags))
}

func (b *band) deflate(plane []byte, last bool) error {
	b.length, b.adler = len(plane), adler32.Checksum(plane)
	deflater := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(deflater)
	deflater.Reset(&b.deflated)
	if _, err := deflater.Write(plane); err != nil || !last {
		return deflater.Flush()
	}
	return deflater.Close()
}

// adlerAfter returns the checksum of some bytes and the band after them. Its low half is 1 and the sum of
// the bytes, and its high half the sum of the low one after each byte.
func (b *band) adlerAfter(before uint32) uint32 {
	const modulus = 65521
	sumBefore := uint64(before&0xFFFF) + modulus - 1
	low, high := sumBefore+uint64(b.adler&0xFFFF), uint64(before>>16)+uint64(b.adler>>16)+sumBefore*uint64(b.length)
	return uint32(high%modulus<<16 | low%modulus)
}
