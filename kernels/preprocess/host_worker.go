package preprocess

import (
	"slices"
	"sync"

	"github.com/pierrec/lz4/v4"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/bitplanes"
)

// A worker holds what one core needs to work on part of a frame.
type worker struct {
	record           Record
	planes, elements []byte
}

var workers = sync.Pool{New: func() any { return new(worker) }}

// run preprocesses a frame from one pixel up to another, and returns their record.
func (w *worker) run(batch *hostBatch, frame, from, to int) Record {
	w.record = Record{}
	switch place := &batch.frames[frame]; place.Encoding {
	case Plain:
		stored := batch.data[int(place.Offset)+from*batch.rule.pixelBytes:]
		batch.rule.apply(&w.record, batch.span(frame, from, to), stored)
	case BitshuffleLZ4:
		w.runChunk(batch, frame, from, to)
	default:
		fillBad(batch.span(frame, from, to).pixels)
	}
	return w.record
}

// runChunk decodes the blocks that start in a range of pixels, and the tail if the range ends the frame.
func (w *worker) runChunk(batch *hostBatch, frame, from, to int) {
	place := &batch.frames[frame]
	size, shuffled := int(place.BlockPixels), batch.framePixels&^7
	starts := batch.words[place.Starts:][:place.Blocks+1]
	for block := kernels.GroupsFor(from, size); block*size < min(to, shuffled); block++ {
		pixels := batch.span(frame, block*size, min((block+1)*size, shuffled))
		if !w.runBlock(&batch.rule, pixels, batch.data[starts[block]+lengthBytes:starts[block+1]]) {
			w.record.BadBlock = uint32(block) + 1
			return
		}
	}
	if to == batch.framePixels {
		batch.rule.apply(&w.record, batch.span(frame, shuffled, to), batch.data[place.Offset:])
	}
}

func (w *worker) runBlock(rule *rule, pixels span, block []byte) bool {
	size := pixels.count * rule.pixelBytes
	w.planes = slices.Grow(w.planes[:0], size)[:size]
	w.elements = slices.Grow(w.elements[:0], size)[:size]
	if n, err := lz4.UncompressBlock(block, w.planes); err != nil || n != size {
		return false
	}
	bitplanes.Join(w.elements, w.planes, rule.pixelBytes, 0)
	rule.apply(&w.record, pixels, w.elements)
	return true
}
