package frames

import (
	"context"
	"io"
	"strings"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/internal/sys/zmq"
)

// An Input is an open source, with what the outputs should know of it.
type Input struct {
	formats.Source
	io.Closer

	Title string

	// Paths lists the files that are read, and Warnings what could not be used of them.
	Paths, Warnings []string

	// Total is the number of results to come, or 0 if that is unknown.
	Total int

	// Arriving says that frames may be still to come: it is a stream, or files that are followed.
	Arriving bool

	// One of these is the source.
	Files  *series.Source
	Stream *stream.Source
}

// Draining returns a context for work that outlasts ctx on a live stream, which ctx then stops.
func (in *Input) Draining(ctx context.Context) (work context.Context, release func() bool) {
	if in.Stream == nil {
		return ctx, func() bool { return false }
	}
	return context.WithoutCancel(ctx), context.AfterFunc(ctx, in.Stream.Stop)
}

// IsStream reports whether an input is named by an address and not a path.
func IsStream(name string) bool {
	return strings.HasPrefix(name, "tcp://") || strings.HasPrefix(name, "ipc://")
}

// Dial opens a live stream.
func Dial(address string, options stream.Options) (*Input, error) {
	if err := zmq.KeepFreedMemory(); err != nil {
		return nil, err
	}
	source, err := stream.Dial(address, options)
	if err != nil {
		return nil, err
	}
	if options.Forward != "" {
		options.Notify("forwarding on " + source.ForwardAddress())
	}
	return &Input{Source: source, Closer: source, Title: address, Arriving: true, Stream: source}, nil
}

// OpenFiles opens detector files as one input.
func OpenFiles(ctx context.Context, names []string, options series.Options) (*Input, error) {
	files, err := series.Open(ctx, names, options)
	if err != nil {
		return nil, err
	}
	return &Input{
		Source: files, Closer: files, Title: files.Title(), Paths: files.Files(), Warnings: files.Warnings(),
		Total: files.Frames(), Arriving: options.Follow != 0, Files: files,
	}, nil
}
