package sinks

import (
	"sync/atomic"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/messages"
)

// A writeQueue lets a stream go on while a frame is written.
type writeQueue struct {
	waiting chan queued
	written chan struct{}
	failure atomic.Pointer[error]
	closed  bool
}

// A queued result is the queue's own, with its loan. One that is awaited has none, and lives on the caller's.
type queued struct {
	result  *baton.Result
	awaited bool

	// master, if set, says that a series starts, and has what [KeepOptions.Path] gave for it.
	master *string
}

// newWriteQueue calls write for each result in order, until it fails. abort, which may be nil, is then told.
func newWriteQueue(write func(queued) error, abort func(error)) *writeQueue {
	const maxWaiting = 1024
	q := &writeQueue{waiting: make(chan queued, maxWaiting), written: make(chan struct{})}
	try := func(next queued) (err error) {
		defer messages.CatchPanic(&err)
		return write(next)
	}
	go func() {
		defer close(q.written)
		for next := range q.waiting {
			if q.err() == nil {
				if err := try(next); err != nil {
					if q.failure.Store(&err); abort != nil {
						abort(err)
					}
				}
			}
			if next.awaited {
				q.written <- struct{}{}
			} else {
				next.result.Release()
			}
		}
	}()
	return q
}

func (q *writeQueue) add(next queued) error {
	if q.closed {
		return baton.ErrClosed
	}
	if q.waiting <- next; next.awaited {
		<-q.written
	}
	return q.err()
}

func (q *writeQueue) err() error {
	if failure := q.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func (q *writeQueue) close() error {
	if !q.closed {
		q.closed = true
		close(q.waiting)
	}
	<-q.written
	return q.err()
}
