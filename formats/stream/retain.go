package stream

import (
	"slices"
	"sync"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
)

// Retain keeps count frames of a batch, from its position first on, without copying their pixels. The batch
// is this source's and not yet done, or has such batches as its Parts, each of which then gives one.
//
// The kept batches are valid until their own Done, even after Close. Any goroutine may fill them, any number of
// times; to run one again, give a pipeline a copy with no Done. They take none of the backlog, so the caller
// must limit them: bytes is the memory of their messages, which hold every channel.
//
// It returns nil unless the source still has the pixels of all those frames, and gave them without an error.
// Any goroutine may call it.
func (s *Source) Retain(batch *messages.Batch, first, count int) (kept []*messages.Batch, bytes int64) {
	if batch == nil || first < 0 || count < 1 {
		return nil, 0
	}
	parts := batch.Parts
	if parts == nil {
		parts = []*messages.Batch{batch}
	}
	for _, part := range parts {
		length := max(part.Image.Frames, 1)
		if first >= length {
			first -= length
			continue
		}
		frames := s.receiver.queue.lent.keep(part, first, min(count, length-first))
		if frames == nil {
			break
		}
		for i := range frames {
			bytes += frames[i].parcel.cost.Load()
		}
		kept = append(kept, s.named(keptBatchOf(frames)))
		if first, count = 0, count-len(frames); count == 0 {
			return kept, bytes
		}
	}
	for _, part := range kept {
		part.Done()
	}
	return nil, 0
}

func keptBatchOf(frames []delivery) *messages.Batch {
	return batchOf(frames, func(*frame.Meta) {
		for i := range frames {
			frames[i].parcel.leave()
		}
	})
}

// lent has the frames of the batches that are not yet done, by their Meta, which a copy of a batch shares.
type lent struct {
	mutex  sync.Mutex
	frames map[*frame.Meta][]delivery
}

func (l *lent) batchOf(frames []delivery) *messages.Batch {
	batch := batchOf(frames, l.release)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.frames[batch.Image.Meta.(*frame.Meta)] = frames
	return batch
}

func (l *lent) release(meta *frame.Meta) {
	l.mutex.Lock()
	frames := l.frames[meta]
	delete(l.frames, meta)
	l.mutex.Unlock()
	for i := range frames {
		frames[i].parcel.release()
	}
}

// keep makes the caller a keeper of some of a batch's frames, or returns nil.
func (l *lent) keep(batch *messages.Batch, first, count int) []delivery {
	meta, _ := batch.Image.Meta.(*frame.Meta)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	frames := l.frames[meta]
	if batch.Err != nil || first+count > len(frames) {
		return nil
	}
	frames = slices.Clone(frames[first:][:count])
	for i := range frames {
		frames[i].parcel.keepers.Add(1)
	}
	return frames
}
