package bitshuffle

import (
	"encoding/binary"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels/internal/bitplanes"
)

// bandBytes is about how much a core compresses at a time.
const bandBytes = 256 << 10

var bandBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Encode returns pixels as a chunk of filter 32008, which all cores make. blockElements is a multiple
// of 8, or 0 for the default size. Encode panics on settings that no chunk can have.
func Encode(pixels []byte, elementBytes int, codec Codec, blockElements int) []byte {
	return AppendEncoded(nil, pixels, elementBytes, codec, blockElements)
}

// AppendEncoded is [Encode] into memory that can be used again.
func AppendEncoded(chunk, pixels []byte, elementBytes int, codec Codec, blockElements int) []byte {
	if err := check(len(pixels), elementBytes, codec, blockElements); err != nil {
		panic(err)
	}
	blockBytes, shuffled := blockBytesFor(elementBytes, blockElements), shuffledBytes(len(pixels), elementBytes)
	if codec != None {
		chunk = binary.BigEndian.AppendUint64(chunk, uint64(len(pixels)))
		chunk = binary.BigEndian.AppendUint32(chunk, uint32(blockBytes))
	}
	bands := slices.Collect(slices.Chunk(pixels[:shuffled], max(bandBytes/blockBytes, 1)*blockBytes))
	encoded := make([]*[]byte, len(bands))
	inParallel(len(bands), func(i int) {
		encoded[i] = bandBuffers.Get().(*[]byte)
		*encoded[i] = appendBlocks((*encoded[i])[:0], bands[i], elementBytes, codec, blockBytes)
	})
	size := len(pixels) - shuffled
	for _, band := range encoded {
		size += len(*band)
	}
	chunk = slices.Grow(chunk, size)
	for _, band := range encoded {
		chunk = append(chunk, *band...)
		bandBuffers.Put(band)
	}
	return append(chunk, pixels[shuffled:]...)
}

// inParallel starts a goroutine for each core, since one for each band is slower on a large frame.
func inParallel(count int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)); i <= count; i = int(next.Add(1)) {
			do(i - 1)
		}
	}
	var others sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

func appendBlocks(to, pixels []byte, elementBytes int, codec Codec, blockBytes int) []byte {
	coder := coders.Get().(*coder)
	defer coders.Put(coder)
	for elements := range slices.Chunk(pixels, blockBytes) {
		planes := coder.planesOf(len(elements))
		bitplanes.Split(isa.Best(), planes, elements, elementBytes)
		block := coder.encode(planes, codec)
		if codec != None {
			to = binary.BigEndian.AppendUint32(to, uint32(len(block)))
		}
		to = append(to, block...)
	}
	return to
}
