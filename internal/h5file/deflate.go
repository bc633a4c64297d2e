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
)

var deflaters = sync.Pool{New: func() any {
	writer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return writer
}}

var shuffles = sync.Pool{New: func() any { return new([]byte) }}

// Deflate returns a chunk that has been through the filters shuffle and deflate, which every reader has.
func Deflate[T int32 | uint32](pixels []T) []byte {
	// Deflate streams that end on a flush can be joined, so each core takes bands of byte planes.
	const band = 1 << 20
	kept := shuffles.Get().(*[]byte)
	defer shuffles.Put(kept)
	*kept = slices.Grow((*kept)[:0], 4*len(pixels))
	shuffled := (*kept)[:4*len(pixels)]
	bands := (len(pixels) + band - 1) / band
	parts := make([]bytes.Buffer, 4*bands)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range parts {
		group.Go(func() error {
			plane, first := i/bands, i%bands*band
			from := pixels[first:min(first+band, len(pixels))]
			to := shuffled[plane*len(pixels)+first:][:len(from)]
			for j, pixel := range from {
				to[j] = byte(pixel >> (8 * plane & 31))
			}
			deflater := deflaters.Get().(*flate.Writer)
			defer deflaters.Put(deflater)
			deflater.Reset(&parts[i])
			if _, err := deflater.Write(to); err != nil || i < len(parts)-1 {
				return deflater.Flush()
			}
			return deflater.Close()
		})
	}
	_ = group.Wait() // writes to a buffer do not fail
	chunk := []byte{0x78, 0x01}
	for i := range parts {
		chunk = append(chunk, parts[i].Bytes()...)
	}
	return binary.BigEndian.AppendUint32(chunk, adler32.Checksum(shuffled))
}
