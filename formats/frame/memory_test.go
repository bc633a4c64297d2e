package frame_test

import (
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
)

// BenchmarkLocating times the Fill of a chunk in place, which only builds and publishes its index.
func BenchmarkLocating(b *testing.B) {
	format := frame.Format{Width: 4096, Height: 4096, Sample: messages.Uint16, Compressed: true}
	pixels, random := make([]byte, 2*format.Width*format.Height), rand.PCG{}
	for i := 0; i < len(pixels); i += 2 {
		pixels[i] = byte(random.Uint64() % 4)
	}
	chunk := bitshuffle.Encode(pixels, 2, bitshuffle.LZ4, 0)
	announce := func() *messages.Batch { return format.BatchInPlace(0, chunk, frame.Span{Length: len(chunk)}) }
	same := announce()
	for name, next := range map[string]func() *messages.Batch{"new": announce, "again": func() *messages.Batch { return same }} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if faults := next().Fill(chunk); faults[0] != nil {
					b.Fatal(faults)
				}
			}
		})
	}
}
