package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

const (
	// heartbeat is how often a waiting socket looks at its time limits and for the order to stop.
	heartbeat = 50 * time.Millisecond

	// socketQueue is how many messages libzmq holds for a socket, outside the backlog.
	socketQueue = 16

	// patience is how long a wait lasts before the user is told of it.
	patience = 2 * time.Second

	// retryWait is how long after a disconnection libzmq has surely begun to retry, if it ever will.
	retryWait = 500 * time.Millisecond
)

// A receiver is the goroutine that owns a source's sockets.
type receiver struct {
	*assembler
	address string
	in      *zmq.Socket
	out     *forwarder // or nil

	// resumed is when it last had room again, in Unix nanoseconds, and far in the future while it has none.
	resumed atomic.Int64

	link      link
	announced bool // that nothing answers
}

func newReceiver(address string, options Options) (r *receiver, err error) {
	r = &receiver{assembler: newAssembler(options), address: address}
	// libzmq can refuse a message only by hanging up, which loses those behind it. So it is left
	// only the lengths that no sender means, and the assembler skips the merely oversized.
	r.in, err = zmq.Open(zmq.Pull, zmq.Options{
		Queue: socketQueue, Wait: heartbeat, MaxPartBytes: 2 * options.MaxMessage, Watch: zmq.Connected | zmq.Disconnected | zmq.Retrying,
	})
	if err != nil {
		return nil, err
	}
	r.link.socket, r.link.since = r.in, time.Now()
	// Nothing is taken from the detector until it can be passed on.
	if options.Forward != "" {
		r.out, err = newForwarder(options.Forward, r.notify)
	}
	if err == nil {
		err = r.in.Connect(address)
	}
	if err != nil {
		return nil, errors.Join(err, r.closeSockets(0))
	}
	return r, nil
}

func (r *receiver) closeSockets(linger time.Duration) error {
	r.link.close()
	err := r.in.Close(0)
	if r.out != nil {
		err = errors.Join(err, r.out.close(linger))
	}
	return err
}

func (r *receiver) run(ctx context.Context) error {
	err := r.receive(ctx)
	if errors.Is(context.Cause(ctx), ErrStopped) && r.spoolErr == nil {
		r.finish(io.EOF)
	} else {
		r.finish(err)
	}
	if errors.Is(err, io.EOF) {
		return r.closeSockets(lingerFinished)
	}
	return r.closeSockets(patience)
}

func (r *receiver) receive(ctx context.Context) error {
	var lastMessage time.Duration
	for !r.finished() {
		ready := time.Now()
		message, err := r.in.Receive()
		now := time.Now()
		r.listened += now.Sub(ready)
		switch {
		case err == nil:
			r.answered()
			lastMessage, err = r.listened, r.pass(ctx, message, now)
		case errors.Is(err, zmq.ErrAgain):
			r.tick(r.listened - lastMessage)
			if r.out != nil {
				r.out.tend()
			}
			err = r.tendLink(now)
		}
		if err := errors.Join(err, r.spoolErr, ctx.Err()); err != nil {
			return fmt.Errorf("%s: %w", r.address, err)
		}
	}
	return io.EOF
}

func bytesOf(message zmq.Message) [][]byte {
	parts := make([][]byte, len(message))
	for i, part := range message {
		parts[i] = part.Bytes()
	}
	return parts
}

// pass hands a message to the writer, and then to analysis.
func (r *receiver) pass(ctx context.Context, message zmq.Message, now time.Time) error {
	if r.out == nil {
		r.accept(bytesOf(message), message.Close, now)
	} else if err := r.out.send(ctx, message); err == nil {
		r.out.note(r.accept(bytesOf(message), message.Close, now))
	} else {
		r.ending = true // and this is the frame's only copy
		r.accept(bytesOf(message), message.Close, now)
		return err
	}
	r.tick(0)
	r.waitForRoom(ctx)
	return nil
}

// waitForRoom leaves messages with the detector, which has far more memory for them.
func (r *receiver) waitForRoom(ctx context.Context) {
	for r.out == nil && r.full() && ctx.Err() == nil {
		r.resumed.Store(math.MaxInt64)
		select {
		case <-r.budget.freed:
		case <-ctx.Done():
		}
		r.resumed.Store(time.Now().UnixNano())
	}
}

// tendLink runs when no message is left to read, so that reconnecting loses none.
func (r *receiver) tendLink(now time.Time) error {
	switch event, lasted := r.link.latest(now); {
	case event == zmq.Connected:
		r.answered()
	case event == zmq.Disconnected && lasted >= retryWait:
		r.skip(&r.oversized, "%s sent a message far above the size limit, or is no PUSH socket; connecting again", r.address)
		r.link.retry(now)
		return r.in.Reconnect(r.address)
	case event != zmq.Connected && lasted >= patience && !r.announced:
		r.announced = true
		r.notify("waiting for %s, where nothing answers", r.address)
	}
	return nil
}

// answered takes back the notice that nothing answers.
func (r *receiver) answered() {
	if r.announced {
		r.announced = false
		r.notify("connected to %s", r.address)
	}
}
