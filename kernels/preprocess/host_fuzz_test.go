package preprocess_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/internal/testkit/preprocesstest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

func TestSetChunkRefusesEveryCut(t *testing.T) {
	kind := preprocesstest.Type{Bytes: 2}
	values := preprocesstest.Values(rand.New(rand.NewPCG(1, 0)), preprocesstest.Rule{Type: kind}, 301)
	chunk := preprocesstest.Chunk(kind.Store(values), kind.Bytes, 128, preprocesstest.Ordinary)
	var index preprocess.Index
	for length := range len(chunk) {
		index.Reset(1, len(values), kind.Bytes)
		if index.SetChunk(0, 0, chunk[:length:length]) == nil || index.Frames()[0].Encoding != preprocess.Absent {
			t.Fatalf("%d of %d bytes were taken for a frame", length, len(chunk))
		}
	}
}

func addChunks(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 0))
	for i, kind := range preprocesstest.Types {
		for _, pixels := range []int{5, 77, 1300} {
			values := preprocesstest.Values(random, preprocesstest.Rule{Type: kind, Limit: 100}, pixels)
			f.Add(preprocesstest.Chunk(kind.Store(values), kind.Bytes, 512, preprocesstest.Ordinary), uint16(pixels), uint8(i))
		}
	}
}

// FuzzSetChunk checks that an index points only into its chunk, since GPUs trust it.
func FuzzSetChunk(f *testing.F) {
	addChunks(f)
	f.Fuzz(func(t *testing.T, chunk []byte, pixels uint16, typeNumber uint8) {
		const offset = 3
		size := preprocesstest.Types[int(typeNumber)%len(preprocesstest.Types)].Bytes
		var index preprocess.Index
		index.Reset(1, int(pixels), size)
		var arrived preprocess.Index
		arrived.Reset(1, int(pixels), size)
		arrival := preprocess.Arrive(make([]byte, len(chunk)))
		for piece := range slices.Chunk(chunk, 1+int(typeNumber)) {
			arrival.Add(piece)
		}
		err, arrivalErr := index.SetChunk(0, offset, slices.Clip(chunk)), arrived.SetArrived(0, offset, &arrival)
		if (err == nil) != (arrivalErr == nil) || !slices.Equal(index.Words, arrived.Words) {
			t.Fatalf("whole, the chunk gives %v, and in pieces %v", err, arrivalErr)
		}
		if err != nil {
			if index.Frames()[0] != (preprocess.Frame{}) {
				t.Fatal("a refused frame is not absent")
			}
			return
		}
		frame := index.Frames()[0]
		starts := index.Words[frame.Starts:][:frame.Blocks+1]
		for i := range frame.Blocks {
			if starts[i+1] < starts[i]+4 {
				t.Fatalf("block %d has a negative length", i)
			}
		}
		if starts[0] != offset+12 || starts[frame.Blocks] != frame.Offset || int(frame.Offset)+int(pixels)%8*size > offset+len(chunk) {
			t.Fatalf("%+v with blocks at %v lies outside %d bytes", frame, starts, len(chunk))
		}
		if frame.BlockPixels%8 != 0 || int(frame.Blocks) != kernels.GroupsFor(int(pixels&^7), int(frame.BlockPixels)) {
			t.Fatalf("%+v does not cover %d pixels", frame, pixels)
		}
	})
}

// FuzzHostChunk checks that each instruction set makes of any chunk what the stand-alone decoder
// and the reference do.
func FuzzHostChunk(f *testing.F) {
	addChunks(f)
	f.Fuzz(func(t *testing.T, chunk []byte, pixels uint16, typeNumber uint8) {
		kind := preprocesstest.Types[int(typeNumber)%len(preprocesstest.Types)]
		var index preprocess.Index
		index.Reset(1, int(pixels), kind.Bytes)
		if pixels == 0 || index.SetChunk(0, 0, chunk) != nil {
			return
		}
		stored := make([]byte, int(pixels)*kind.Bytes)
		sound := bitshuffle.Decode(stored, chunk, kind.Bytes, bitshuffle.LZ4, 0) == nil
		batch := &preprocesstest.Batch{
			Rule: preprocesstest.Rule{Type: kind, Limit: kind.NoLimit() - 5}, Pixels: int(pixels),
			Frames: []preprocesstest.Frame{{Values: kind.Load(stored), Chunk: chunk}},
		}
		kerneltest.EachSet(t, func(t *testing.T, set isa.Set) {
			call := guardedCall(t, batch)
			if sound {
				checkHost(t, set, batch, call)
				return
			}
			if err := preprocess.RunOnHostWith(set, call); err != nil {
				t.Fatal(err)
			}
			if kernels.View[preprocess.Record](call.Buffers[preprocess.BufferRecords])[0].BadBlock == 0 {
				t.Fatal("a damaged chunk was accepted")
			}
		})
	})
}
