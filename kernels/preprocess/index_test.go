package preprocess_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// Chunks of so many blocks are scouted. These are full of false length words, and their true ones are
// of every size.
func TestBlocksAreLocatedAmongDecoys(t *testing.T) {
	const blockPixels = 8
	random := rand.New(rand.NewPCG(1, 0))
	for round := range 200 {
		blocks := 500 + random.IntN(300)
		chunk := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, uint64(blocks*blockPixels)), blockPixels)
		var starts []uint32
		for range blocks {
			starts = append(starts, uint32(len(chunk)))
			length := random.IntN(1 << random.IntN(1+round%10))
			chunk = binary.BigEndian.AppendUint32(chunk, uint32(length))
			for range length {
				chunk = append(chunk, byte(random.IntN(2)*random.IntN(64)))
			}
		}
		starts = append(starts, uint32(len(chunk)))

		var index preprocess.Index
		index.Reset(1, blocks*blockPixels, 1)
		if err := index.SetChunk(0, 0, kerneltest.Guarded(t, chunk)); err != nil {
			t.Fatal(err)
		}
		if got := index.Words[index.Frames()[0].Starts:]; !slices.Equal(got, starts) {
			t.Fatalf("round %d: the blocks start at %v, want %v", round, got, starts)
		}
		index.Reset(1, blocks*blockPixels, 1)
		place := kerneltest.Guarded(t, make([]byte, len(chunk)))
		arrival := preprocess.Arrive(place)
		for piece := range slices.Chunk(chunk, 1+random.IntN(1<<random.IntN(20))) {
			arrival.Add(piece)
		}
		if err := index.SetArrived(0, 0, &arrival); err != nil || !slices.Equal(place, chunk) || !slices.Equal(index.Words[index.Frames()[0].Starts:], starts) {
			t.Fatalf("round %d: the chunk that arrived in pieces differs: %v", round, err)
		}
		if index.SetChunk(0, 0, kerneltest.Guarded(t, chunk[:len(chunk)-1-random.IntN(20)])) == nil {
			t.Fatalf("round %d: a chunk that is cut short was accepted", round)
		}
	}
}
