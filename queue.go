package baton

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
)

// WhenFull says what a [Queue] does with a batch for which it has no room.
type WhenFull uint8

// The choices.
const (
	Block      WhenFull = iota // Push waits
	DropOldest                 // the oldest waiting batch goes, and its frames get results with ErrDropped
)

// droppedPerBatch bounds the results that are made at once for frames that were dropped.
const droppedPerBatch = 256

// A Queue is a source that a program pushes batches into, for one stream. It is safe for concurrent use.
type Queue struct {
	capacity int
	whenFull WhenFull

	mutex   sync.Mutex
	changed chan struct{} // closed and replaced at each change that someone waits for
	waiting []*messages.Batch
	dropped []frameRange // all older than the waiting batches
	closed  bool
}

type frameRange struct{ first, end int }

// NewQueue makes a queue in which so many batches wait, at least one, beyond those in the pipeline.
func NewQueue(capacity int, whenFull WhenFull) *Queue {
	return &Queue{capacity: max(capacity, 1), whenFull: whenFull}
}

// Push adds a batch, whose Done is called once its memory is free again: also if it is dropped, or
// its stream is aborted. If Push fails, the batch is still the caller's. It fails with [ErrClosed]
// after Close, and once the stream is over.
func (q *Queue) Push(ctx context.Context, batch *messages.Batch) error {
	if err := q.lockWhen(ctx, func() bool { return q.closed || q.whenFull == DropOldest || len(q.waiting) < q.capacity }); err != nil {
		return err
	}
	if q.closed {
		q.unlock()
		return ErrClosed
	}
	if len(q.waiting) == q.capacity {
		oldest := q.pop()
		defer finish(oldest)
		q.noteDropped(frameRange{oldest.First, oldest.First + framesOf(oldest)})
	}
	q.waiting = append(q.waiting, batch)
	q.unlock()
	return nil
}

func (q *Queue) noteDropped(frames frameRange) {
	if last := len(q.dropped) - 1; last >= 0 && q.dropped[last].end == frames.first {
		q.dropped[last].end = frames.end
	} else {
		q.dropped = append(q.dropped, frames)
	}
}

// Close says that no more will be pushed. The stream ends after the batches that wait.
func (q *Queue) Close() {
	q.mutex.Lock()
	q.closed = true
	q.unlock()
}

// Next implements formats.Source.
func (q *Queue) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	if read, ok := ctx.Value(queuesKey{}).(*sync.Map); ok {
		read.LoadOrStore(q, nil)
	}
	if err := q.lockWhen(ctx, func() bool { return q.closed || len(q.waiting) > 0 }); err != nil {
		return nil, err
	}
	defer q.unlock()
	switch {
	case len(q.dropped) > 0:
		gap := &q.dropped[0]
		batch := &messages.Batch{First: gap.first, Image: messages.Image{Frames: min(gap.end-gap.first, droppedPerBatch)}, Err: ErrDropped}
		if gap.first += batch.Image.Frames; gap.first == gap.end {
			q.dropped = q.dropped[1:]
		}
		return batch, nil
	case len(q.waiting) > 0:
		return q.pop(), nil
	}
	return nil, io.EOF
}

func (q *Queue) pop() *messages.Batch {
	oldest := q.waiting[0]
	q.waiting = slices.Delete(q.waiting, 0, 1)
	return oldest
}

// queuesKey finds in a stream's context the queues that it has read.
type queuesKey struct{}

// watchQueues returns the context for a stream, and what abandons its queues afterwards: the source
// itself, one that it embeds, and any that it reads with that context.
func watchQueues(ctx context.Context, source formats.Source) (_ context.Context, abandon func()) {
	type abandoner interface{ abandon() }
	read := new(sync.Map)
	return context.WithValue(ctx, queuesKey{}, read), func() {
		if queue, ok := source.(abandoner); ok {
			queue.abandon()
		}
		for queue := range read.Range {
			queue.(abandoner).abandon()
		}
	}
}

// abandon gives back what the stream left.
func (q *Queue) abandon() {
	q.mutex.Lock()
	left := q.waiting
	q.closed, q.waiting, q.dropped = true, nil, nil
	q.unlock()
	for _, batch := range left {
		finish(batch)
	}
}

// lockWhen locks the queue once a condition holds, unless the context ends first.
func (q *Queue) lockWhen(ctx context.Context, holds func() bool) error {
	for q.mutex.Lock(); !holds(); q.mutex.Lock() {
		if q.changed == nil {
			q.changed = make(chan struct{})
		}
		changed := q.changed
		q.mutex.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (q *Queue) unlock() {
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
	q.mutex.Unlock()
}

func finish(batch *messages.Batch) {
	if batch.Done != nil {
		batch.Done()
	}
}
