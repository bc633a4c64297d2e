// Package formats says what a source of frames is. The folders below it read and write files and streams.
// Users need it to stream batches, or to write a source of their own.
package formats

import (
	"context"
	"errors"
	"io"

	"github.com/pixelbaton/baton/messages"
)

// A Source announces input, in order. Baton calls it from one goroutine, and only when the pipeline
// has room.
type Source interface {
	// Next returns the next batch, or io.EOF. A batch takes the frames that are ready, up to about
	// the given number of pixels, and never waits for more; it has at least one frame.
	// Any other error but [ErrPause] ends the stream, after the results of the batches before it.
	Next(ctx context.Context, pixels int) (*messages.Batch, error)
}

// ErrPause is what Next may return between two series. It ends no stream: it says that a module
// which takes frames in groups, or concludes a series, need not wait for more.
var ErrPause = errors.New("a series has ended")

// Batches returns a source of the given batches.
func Batches(batches ...*messages.Batch) Source {
	return new(list(batches))
}

type list []*messages.Batch

func (l *list) Next(context.Context, int) (*messages.Batch, error) {
	if len(*l) == 0 {
		return nil, io.EOF
	}
	first := (*l)[0]
	*l = (*l)[1:]
	return first, nil
}
