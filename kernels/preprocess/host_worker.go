package preprocess

import (
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/bitplanes"
	"github.com/pixelbaton/baton/kernels/internal/byteoffset"
	"github.com/pixelbaton/baton/kernels/internal/lz4block"
)

// joinPixels is how many pixels are rebuilt from their planes at a time, to stay in the first cache.
const joinPixels = 2048

// A worker holds what one core needs to work on part of a frame.
type worker struct {
	stored  []byte
	record  Record
	decoder lz4block.Decoder
}

var workers = sync.Pool{New: func() any { return &worker{stored: make([]byte, 4*joinPixels)} }}

// run preprocesses a frame from one pixel up to another, and returns their record.
func (w *worker) run(batch *hostBatch, frame, from, to int) Record {
	w.record = Record{}
	switch place := &batch.frames[frame]; place.Encoding {
	case Plain:
		stored := batch.data[int(place.Offset)+from*batch.rule.pixelBytes:]
		batch.rule.apply(&w.record, batch.span(frame, from, to), stored)
	case BitshuffleLZ4:
		w.runChunk(batch, frame, from, to)
	case ByteOffsets:
		w.runOffsets(batch, frame, from, to)
	default:
		fillBad(batch.span(frame, from, to).pixels)
	}
	return w.record
}

// runChunk decodes the blocks that start in a range of pixels, and the tail if the range ends the frame.
func (w *worker) runChunk(batch *hostBatch, frame, from, to int) {
	place, rule := &batch.frames[frame], &batch.rule
	size, shuffled := int(place.BlockPixels), batch.framePixels&^7
	starts := batch.words[place.Starts:][:place.Blocks+1]
	for block := kernels.GroupsFor(from, size); block*size < min(to, shuffled); block++ {
		pixels := batch.span(frame, block*size, min((block+1)*size, shuffled))
		start := starts[block] + lengthBytes
		planes, ok := w.decoder.Decode(rule.set, batch.data[start:place.Offset], int(starts[block+1]-start), pixels.count*rule.pixelBytes)
		if !ok {
			w.record.BadBlock = uint32(block) + 1
			return
		}
		done := w.runNarrow(rule, pixels, planes)
		w.runJoined(rule, pixels, planes, done, pixels.count)
	}
	if to == batch.framePixels {
		rule.apply(&w.record, batch.span(frame, shuffled, to), batch.data[place.Offset:])
	}
}

// runOffsets decodes a range of pixels that starts with a block.
func (w *worker) runOffsets(batch *hostBatch, frame, from, to int) {
	place, rule := &batch.frames[frame], &batch.rule
	for ; from < to; from += offsetPixels {
		pixels := batch.span(frame, from, min(from+offsetPixels, to))
		stored := w.stored[:pixels.count*rule.pixelBytes]
		byteoffset.Decode(rule.set, stored, rule.pixelBytes, batch.data, place.offsetBlock(batch.words, from/offsetPixels))
		rule.apply(&w.record, pixels, stored)
	}
}

// runJoined preprocesses a range of a block's pixels, of any value, by way of their stored form.
func (w *worker) runJoined(rule *rule, block span, planes []byte, from, to int) {
	for ; from < to; from += joinPixels {
		part := block.part(from, min(from+joinPixels, to))
		stored := w.stored[:part.count*rule.pixelBytes]
		bitplanes.Join(rule.set, stored, planes, rule.pixelBytes, from)
		rule.apply(&w.record, part, stored)
	}
}
