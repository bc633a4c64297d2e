package network

import (
	"context"
	"sync"
)

// A queue passes values from an actor, which must not block, to one goroutine that may.
// The coordinator's window bounds what it holds.
type queue[T any] struct {
	mutex  sync.Mutex
	values []T
	wake   chan struct{}
}

func newQueue[T any]() *queue[T] { return &queue[T]{wake: make(chan struct{}, 1)} }

func (q *queue[T]) put(value T) {
	q.mutex.Lock()
	q.values = append(q.values, value)
	q.mutex.Unlock()
	select {
	case q.wake <- struct{}{}:
	default:
	}
}

func (q *queue[T]) poll() (value T, ok bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if ok = len(q.values) > 0; ok {
		value, q.values[0] = q.values[0], value
		q.values = q.values[1:]
	}
	return value, ok
}

func (q *queue[T]) take(ctx context.Context) (value T, err error) {
	for ctx.Err() == nil {
		if value, ok := q.poll(); ok {
			return value, nil
		}
		select {
		case <-q.wake:
		case <-ctx.Done():
		}
	}
	return value, context.Cause(ctx)
}
