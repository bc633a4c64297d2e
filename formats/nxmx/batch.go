package nxmx

import (
	"bytes"
	"sync"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// A batch is frames that are located and not yet read.
type batch struct {
	meta  frame.Meta
	slots []slot
	size  int

	publishing sync.Mutex
}

// A slot is a frame's place in the buffer.
type slot struct {
	plan         h5data.Plan
	offset, size int
	chunk        bool
}

// add makes room for a frame, unless the buffer would be too large.
func (b *batch) add(plan h5data.Plan) bool {
	const alignment = messages.FrameAlignment
	s := slot{plan: plan, offset: (b.size + alignment - 1) / alignment * alignment}
	if s.size, s.chunk = plan.Chunk(); !s.chunk || s.size >= frame.MaxBatchBytes {
		s.size, s.chunk = plan.Width*plan.Height*h5data.ElementOf(plan.Type).SampleBytes(), false
	}
	if s.offset+s.size >= frame.MaxBatchBytes {
		return false
	}
	b.slots, b.size = append(b.slots, s), s.offset+s.size
	b.meta.InputBytes += plan.StoredBytes()
	return true
}

func (b *batch) fill(buffer []byte) (errs []error) {
	shape, index := b.meta.CurrentIndex(), preprocess.Index{}
	index.Reset(shape.Count, shape.Pixels, shape.PixelBytes)
	fail := func(i int, err error) {
		if err != nil && errs == nil {
			errs = make([]error, len(b.slots))
		}
		if err != nil {
			errs[i] = err
		}
	}
	for i, loaded := 0, 0; i < len(b.slots); i++ {
		if i >= loaded {
			loaded = i + b.readAdjacent(i, buffer)
		}
		fail(i, b.read(&index, i, buffer, i < loaded))
	}
	b.publish(index)
	audit := h5data.Audit{}
	for i := range b.slots {
		fail(i, audit.Check(&b.slots[i].plan))
	}
	return errs
}

// publish keeps the place of a frame that only an earlier fill could read, as that fill's run may
// have yet to use it. This run has the frame's error.
func (b *batch) publish(index preprocess.Index) {
	b.publishing.Lock()
	defer b.publishing.Unlock()
	earlier := b.meta.CurrentIndex()
	for i, place := range index.Frames() {
		if place.Encoding == preprocess.Absent {
			index.Place(i, &earlier, i, 0)
		}
	}
	b.meta.SetIndex(index)
}

// readAdjacent returns how many chunks, from one on, it could read together.
func (b *batch) readAdjacent(first int, buffer []byte) int {
	var chunks h5data.Adjacent
	for i := first; i < len(b.slots); i++ {
		if s := &b.slots[i]; !s.chunk || !chunks.Add(&s.plan, buffer[s.offset:][:s.size]) {
			break
		}
	}
	return chunks.Read()
}

func (b *batch) read(index *preprocess.Index, i int, buffer []byte, loaded bool) error {
	s := &b.slots[i]
	place := buffer[s.offset:][:s.size]
	if !s.chunk {
		if err := h5data.ElementOf(s.plan.Type).ReadSamples(place, s.plan.Decode); err != nil {
			return &frame.Remains{Err: err, Bytes: s.plan.Stored()}
		}
		index.SetPlain(i, s.offset)
		return nil
	}
	locate := func() error { return index.SetChunk(i, s.offset, place) }
	if !loaded {
		arrival, err := s.copyChunk(place)
		if err != nil {
			return err
		}
		locate = func() error { return index.SetArrived(i, s.offset, &arrival) }
	}
	err := s.plan.Verify(place)
	if err == nil {
		if err = locate(); err != nil {
			err = input.Damaged(s.plan.File, err)
		}
	}
	if err != nil {
		return &frame.Remains{Err: err, Bytes: bytes.Clone(place), Chunk: true}
	}
	return nil
}

// copyChunk takes the chunk from the system's cache, or else starts again and reads it.
func (s *slot) copyChunk(place []byte) (arrival preprocess.Arrival, err error) {
	if s.plan.ViewChunk(func(chunk []byte) { arrival = preprocess.Arrive(place); arrival.Add(chunk) }) {
		return arrival, nil
	}
	// Pieces are copied twice. Where memory is busy, that is still a third quicker than one read into the place.
	arrival = preprocess.Arrive(place)
	err = input.InPieces(len(place), s.plan.ReadChunk, arrival.Add)
	return arrival, err
}

func (b *batch) release() {
	for i := range b.slots {
		b.slots[i].plan.Release()
	}
	b.slots = nil // results keep the meta, and so the batch, alive
}
