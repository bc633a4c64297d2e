package nexus

import (
	"bytes"
	"encoding/binary"
	"hash/adler32"
	"runtime"
	"sync"

	"github.com/klauspost/compress/flate"
	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

var deflaters = sync.Pool{New: func() any {
	writer, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return writer
}}

// compress returns the chunk of an image: bitshuffle and LZ4, or else shuffle and gzip.
func compress(pixels []int32, useBitshuffle bool) []byte {
	if useBitshuffle {
		return bitshuffle.Encode(kernels.AsBytes(pixels), 4, bitshuffle.LZ4, 0)
	}
	// Deflate streams that end on a flush can be joined, so each core takes bands of byte planes.
	const band = 1 << 20
	shuffled := input.Borrow(4 * len(pixels))
	defer input.Recycle(shuffled)
	bands := (len(pixels) + band - 1) / band
	parts := make([]bytes.Buffer, 4*bands)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range parts {
		group.Go(func() error {
			plane, first := i/bands, i%bands*band
			from := pixels[first:min(first+band, len(pixels))]
			to := (*shuffled)[plane*len(pixels)+first:][:len(from)]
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
	return binary.BigEndian.AppendUint32(chunk, adler32.Checksum(*shuffled))
}
