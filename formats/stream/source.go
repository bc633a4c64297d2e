// Package stream receives and sends detector frames as DECTRIS Stream V2 and V1, over ZeroMQ.
// Users need it to take frames from a live detector, or to send them on.
package stream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/sys/zmq"
	"github.com/pixelbaton/baton/messages"
)

// Limits on a series.
const (
	MaxChannels     = 16
	MaxSeriesFrames = 100_000_000

	// maxUniqueID is in bytes. Each frame's line may repeat the id.
	maxUniqueID = 256
)

// MaxConnections is the limit of [Options.Connections].
const MaxConnections = 32

// The values that zero [Options] stand for.
const (
	DefaultTimeout    = 5 * time.Minute
	DefaultBacklog    = 512 << 20
	DefaultMaxMessage = 1 << 30
)

// Options say how a stream is received.
type Options struct {
	// Series ends the stream after that many series. With 0 it never ends.
	Series int

	// Connections is how many are made to the detector, from 1, which 0 stands for, to [MaxConnections]. Several
	// carry more, and their messages are put back in order. The detector takes each for a client of its own.
	Connections int

	// Forward is where to listen with a PUSH socket that passes on every message unchanged: a
	// ZeroMQ address, or a port of the loopback interface. Forwarding waits for its reader, and
	// never for analysis. If the reader goes away, Notify and [Source.Close] say what it may lack.
	Forward string

	// Timeout is the silence after which a series with no end message is closed.
	Timeout time.Duration

	// Backlog is how many bytes of frames may wait for analysis. Beyond it the source stops
	// reading, or with Forward reports frames as [ErrNotAnalysed].
	Backlog int64

	// Spool, if set, is a folder, made at need, in which those frames wait for a sink that keeps them. Their
	// batches have the error, and a Fill all the same. A frame that cannot wait there is the stream's last.
	// Stray and malformed messages are kept there too, in a file that Notify names.
	Spool string

	// Group is how many frames the pipeline needs at once, as for a sum. The backlog always has
	// room for them, and Next gives formats.ErrPause after each series.
	Group int

	// MaxMessage is the size above which a message is skipped. It is at most DefaultMaxMessage.
	MaxMessage int64

	// Notify, if set, is told of what a user should know. The receiver waits for it to return.
	Notify func(notice string)
}

// Skipped counts the messages that gave no frame.
type Skipped struct {
	// Strays belong to no open series, or are late or repeated.
	Strays    int64
	Malformed int64

	// Oversized includes connections that were dropped because they broke ZeroMQ's protocol.
	Oversized int64
}

// A Source is a live stream. Each batch's Meta is a *frame.Meta whose Series has the series' number
// for its name. Frames are numbered within their series, and channels take turns.
type Source struct {
	receiver *receiver
	sequence atomic.Int64
	stop     context.CancelCauseFunc
	close    func() error
}

// Dial starts to pull from an address such as tcp://detector:31001. The detector need not be there yet.
func Dial(address string, options Options) (*Source, error) {
	options.Timeout = cmp.Or(options.Timeout, DefaultTimeout)
	options.Backlog = cmp.Or(options.Backlog, DefaultBacklog)
	options.MaxMessage = cmp.Or(options.MaxMessage, DefaultMaxMessage)
	if options.Series < 0 || options.Timeout < 0 || options.Backlog < 0 || options.MaxMessage < 0 || options.MaxMessage > DefaultMaxMessage {
		return nil, errors.New("a stream's limits cannot be negative, nor its messages larger than 1 GiB")
	}
	if options.Connections = cmp.Or(options.Connections, 1); options.Connections < 1 || options.Connections > MaxConnections {
		return nil, fmt.Errorf("a stream has 1 to %d connections, not %d", MaxConnections, options.Connections)
	}
	r, err := newReceiver(address, options)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	closed := make(chan error, 1)
	go func() { closed <- r.run(ctx) }()
	s := &Source{
		receiver: r, stop: stop,
		close: sync.OnceValue(func() error {
			stop(nil)
			defer r.abandon()
			return <-closed
		}),
	}
	s.sequence.Store(time.Now().UnixNano()) // so that no two sources of one address name their batches alike
	return s, nil
}

// Next implements formats.Source. It gives formats.ErrPause after each series only with [Options.Group],
// or to a pipeline's stream that wants the ends of series.
func (s *Source) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	batch, err := s.receiver.queue.next(ctx, pixels)
	if err != nil {
		return nil, err
	}
	return s.named(batch), nil
}

func (s *Source) named(batch *messages.Batch) *messages.Batch {
	batch.Name, batch.Sequence = s.receiver.address, s.sequence.Add(1)
	batch.Image.Meta.(*frame.Meta).File = s.receiver.address
	return batch
}

// Connected reports whether a detector answers now. It is false once the stream has ended. Any goroutine may call it.
func (s *Source) Connected() bool {
	for i := range s.receiver.links {
		if event, _ := s.receiver.links[i].latest(time.Now()); event == zmq.Connected {
			return true
		}
	}
	return false
}

// Behind reports whether the backlog is full, or was a moment ago, so that messages wait in the detector and arrive late.
// Any goroutine may call it.
func (s *Source) Behind() bool {
	return s.receiver.resumed.Load() > time.Now().Add(-heartbeat).UnixNano()
}

// Skipped returns the counts so far. Any goroutine may call it.
func (s *Source) Skipped() Skipped {
	r := s.receiver
	return Skipped{Strays: r.strays.Load(), Malformed: r.malformed.Load(), Oversized: r.oversized.Load()}
}

// ForwardAddress returns where messages are passed on, with the port that the system chose for port 0.
func (s *Source) ForwardAddress() string {
	if s.receiver.out == nil {
		return ""
	}
	return s.receiver.out.address
}

// Stop ends the stream without losing what has been received: the frames that still wait are given
// with [ErrStopped] and a Fill, for a sink that keeps them, and then Next gives io.EOF. Any goroutine may call it.
func (s *Source) Stop() {
	s.receiver.queue.stop() // the receiver may have ended
	s.stop(ErrStopped)
}

// Close stops receiving, and waits for forwarded messages to leave. Batches stay valid until their Done.
// The error wraps [ErrNotForwarded] if the writer may lack frames.
func (s *Source) Close() error {
	return s.close()
}
