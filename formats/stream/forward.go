package stream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

// ErrNotForwarded says that the writer went away during a series, or never took the last messages.
var ErrNotForwarded = errors.New("the writer may lack frames")

// ZeroMQ acknowledges nothing. So a writer that dies may take with it what fits in the queues at both
// ends, of which its own holds 1,000 messages by default, and in the buffers of TCP between them.
const (
	queuedMessages = 1024 + socketQueue
	bufferedBytes  = 16 << 20
)

// lingerFinished is how long the last messages of a finished stream get to leave.
const lingerFinished = time.Minute

// A mark says which message of which series was forwarded.
type mark struct {
	kind           eventKind
	series, number uint64
	bytes          int
}

func (m mark) String() string {
	if m.kind == imageEvent {
		return fmt.Sprintf("frame %d of series %d", m.number, m.series)
	}
	return fmt.Sprintf("the %s of series %d", map[eventKind]string{startEvent: "start", endEvent: "end"}[m.kind], m.series)
}

// A forwarder passes messages on to writers, and knows which of them may still be on their way.
type forwarder struct {
	socket  *zmq.Socket
	address string
	notify  func(format string, args ...any)

	// Connections are strangers until their handshake, which a probe of the port never completes.
	strangers, writers []uint32

	// recent may not have reached a writer. buffered counts the bytes of those beyond the queues.
	recent   []mark
	buffered int

	// shared says that there were several writers, of which one may have stalled long ago.
	shared bool

	losses    int
	firstLoss string
}

func newForwarder(address string, threads int, notify func(string, ...any)) (*forwarder, error) {
	socket, err := zmq.Listen(zmq.Push, address, zmq.Options{
		Queue: socketQueue, Wait: heartbeat, Threads: threads, Watch: zmq.Accepted | zmq.Connected | zmq.Disconnected,
	})
	if err != nil {
		return nil, err
	}
	return &forwarder{socket: socket, address: socket.Address(), notify: notify}, nil
}

// send waits until a writer has room. It tries once even after the order to stop, since the message has been received.
func (f *forwarder) send(ctx context.Context, message zmq.Message) error {
	for attempt := time.Duration(1); attempt == 1 || ctx.Err() == nil; attempt++ {
		f.tend()
		if err := f.socket.Send(message); !errors.Is(err, zmq.ErrAgain) {
			return err
		}
		if attempt == patience/heartbeat {
			f.notify("nothing is reading from %s, so the stream waits", f.address)
		}
	}
	return ctx.Err()
}

// note records a message that has been sent.
func (f *forwarder) note(m mark) {
	if m.kind == otherEvent {
		return
	}
	f.recent = append(f.recent, m)
	if len(f.recent) <= queuedMessages {
		return
	}
	f.buffered += f.recent[len(f.recent)-1-queuedMessages].bytes
	for f.buffered-f.recent[0].bytes >= bufferedBytes {
		oldest := f.recent[0]
		f.recent, f.buffered = f.recent[1:], f.buffered-oldest.bytes
		if f.shared {
			oldest.bytes = f.recent[0].bytes
			f.recent[0] = oldest
		}
	}
}

// tend reports the writers that have gone away.
func (f *forwarder) tend() {
	for f.follow(f.socket.Changes()) {
		f.report(false)
		// For a moment libzmq would still give messages to the dead connection.
		time.Sleep(heartbeat)
	}
}

// follow reports whether a writer has gone away.
func (f *forwarder) follow(changes []zmq.Change) (gone bool) {
	for _, change := range changes {
		is := func(descriptor uint32) bool { return descriptor == change.Descriptor }
		switch last := len(f.strangers) - 1; {
		case change.Event == zmq.Accepted:
			f.strangers = append(f.strangers, change.Descriptor)
		case change.Event == zmq.Connected && last >= 0: // it names no connection
			f.strangers, f.writers = f.strangers[:last], append(f.writers, f.strangers[last])
			f.shared = f.shared || len(f.writers) > 1
		case change.Event == zmq.Disconnected:
			gone = gone || slices.ContainsFunc(f.writers, is)
			f.strangers, f.writers = slices.DeleteFunc(f.strangers, is), slices.DeleteFunc(f.writers, is)
		}
	}
	return gone
}

// report says what a writer that went away may lack. One that leaves after an end message may just have finished.
func (f *forwarder) report(queued bool) {
	if len(f.recent) == 0 {
		return
	}
	what := fmt.Sprintf("the writer on %s went away at %s", f.address, time.Now().Format(time.RFC3339))
	if last := f.recent[len(f.recent)-1]; last.kind == endEvent && !queued {
		f.notify("%s, after %v was sent: it has every frame only if it read that far", what, last)
	} else {
		f.lose(what)
	}
	if len(f.writers) == 0 {
		f.recent, f.buffered, f.shared = nil, 0, false
	}
}

func (f *forwarder) lose(what string) {
	loss := fmt.Sprintf("%s: %s may not have reached it", what, span(f.recent))
	if f.losses++; f.losses == 1 {
		f.firstLoss = loss
	}
	f.notify("%s", loss)
}

// span names the frames among some messages, which need not have come in order.
func span(marks []mark) string {
	frames := slices.DeleteFunc(slices.Clone(marks), func(m mark) bool { return m.kind != imageEvent })
	if len(frames) == 0 {
		return marks[len(marks)-1].String()
	}
	first, last := frames[0], frames[len(frames)-1]
	for _, m := range frames {
		if m.series == first.series {
			first.number = min(first.number, m.number)
		}
		if m.series == last.series {
			last.number = max(last.number, m.number)
		}
	}
	if first.series == last.series {
		return fmt.Sprintf("frames %d to %d of series %d", first.number, last.number, first.series)
	}
	return fmt.Sprintf("the frames from %v to %v", first, last)
}

// close waits at most linger for the last messages to leave.
func (f *forwarder) close(linger time.Duration) error {
	f.tend()
	began := time.Now()
	changes, err := f.socket.Drain(linger)
	// The socket stops listening as soon as its queue is empty, so a writer that is seen to go left some behind.
	if waited := time.Since(began); f.follow(changes) {
		f.report(waited > heartbeat)
	} else if waited >= linger-time.Millisecond && len(f.recent) > 0 {
		f.lose(fmt.Sprintf("the writer on %s was still behind at %s, when forwarding ended", f.address, time.Now().Format(time.RFC3339)))
	}
	switch f.losses {
	case 0:
		return err
	case 1:
		return errors.Join(err, fmt.Errorf("%w: %s", ErrNotForwarded, f.firstLoss))
	}
	return errors.Join(err, fmt.Errorf("%w, %d times; first, %s", ErrNotForwarded, f.losses, f.firstLoss))
}
