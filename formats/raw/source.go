package raw

import (
	"context"
	"io"
	"runtime"

	"github.com/pixelbaton/baton/internal/sys/libraw"
	"github.com/pixelbaton/baton/messages"
)

// mostAhead bounds the photos that wait, unpacked, for the pipeline.
const mostAhead = 8

// A Source gives raw files to a pipeline, one frame each, and unpacks a few ahead in parallel.
// A file that cannot be loaded is a batch with the error of [Load]. A Source needs no closing.
type Source struct {
	paths   []string
	started int
	pending []chan *messages.Batch
}

// Open returns a source of the files. It fails only if LibRaw cannot be used.
func Open(paths ...string) (*Source, error) {
	if _, err := libraw.Load(); err != nil {
		return nil, err
	}
	return &Source{paths: paths}, nil
}

// Next returns the next file's batch, or io.EOF.
func (s *Source) Next(ctx context.Context, _ int) (*messages.Batch, error) {
	for s.started < len(s.paths) && len(s.pending) < min(runtime.GOMAXPROCS(0), mostAhead) {
		loaded := make(chan *messages.Batch, 1)
		go func(frame int) { loaded <- loadFrame(s.paths[frame], frame) }(s.started)
		s.pending = append(s.pending, loaded)
		s.started++
	}
	if len(s.pending) == 0 {
		return nil, io.EOF
	}
	select {
	case batch := <-s.pending[0]:
		s.pending = s.pending[1:]
		return batch, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func loadFrame(path string, frame int) *messages.Batch {
	batch, err := open(path)
	if err != nil {
		batch = &messages.Batch{Name: path, Image: messages.Image{Frames: 1}, Err: err}
	}
	batch.First = frame
	return batch
}
