package stream

import (
	"context"
	"errors"
	"fmt"
	"io"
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

	// lingerFinished is how long the last messages of a finished stream get to leave.
	lingerFinished = time.Minute
)

// A receiver is the goroutine that owns a source's sockets.
type receiver struct {
	*assembler
	address, forwardAddress string
	in, out                 *zmq.Socket

	link      zmq.Event
	linkSince time.Time
	announced bool // that nothing answers
}

func newReceiver(address string, options Options) (r *receiver, err error) {
	r = &receiver{assembler: newAssembler(options), address: address, linkSince: time.Now()}
	// libzmq can refuse a message only by hanging up, which loses those behind it. So it is left
	// only the lengths that no sender means, and the assembler skips the merely oversized.
	r.in, err = zmq.Open(zmq.Pull, zmq.Options{Queue: socketQueue, Wait: heartbeat, MaxPartBytes: 2 * options.MaxMessage})
	if err != nil {
		return nil, err
	}
	// Nothing is taken from the detector until it can be passed on.
	if options.Forward != "" {
		if r.out, err = zmq.Listen(zmq.Push, options.Forward, zmq.Options{Queue: socketQueue, Wait: heartbeat}); err == nil {
			r.forwardAddress = r.out.Address()
		}
	}
	if err == nil {
		err = r.in.Watch()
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
	err := r.in.Close(0)
	if r.out != nil {
		err = errors.Join(err, r.out.Close(linger))
	}
	return err
}

func (r *receiver) run(ctx context.Context) error {
	err := r.receive(ctx)
	r.queue.finish(err)
	if errors.Is(err, io.EOF) {
		return r.closeSockets(lingerFinished)
	}
	return r.closeSockets(patience)
}

func (r *receiver) receive(ctx context.Context) error {
	listening := time.Now()
	for !r.finished() {
		message, err := r.in.Receive()
		now := time.Now()
		switch {
		case err == nil:
			if err = r.forward(ctx, message); err != nil {
				message.Close()
				break
			}
			r.accept(bytesOf(message), message.Close, now)
			r.tick(now, 0)
			r.waitForRoom(ctx)
			listening = time.Now()
		case errors.Is(err, zmq.ErrAgain):
			r.tick(now, now.Sub(listening))
			err = r.tendLink(now)
		}
		if err := errors.Join(err, ctx.Err()); err != nil {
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

func (r *receiver) forward(ctx context.Context, message zmq.Message) error {
	if r.out == nil {
		return nil
	}
	return send(ctx, r.out, message, func() {
		r.notify("nothing is reading from %s, so the stream waits", r.forwardAddress)
	})
}

// send waits until the socket has a reader with room, and calls stalled once if that takes long.
func send(ctx context.Context, socket *zmq.Socket, message zmq.Message, stalled func()) error {
	for attempt := time.Duration(1); ctx.Err() == nil; attempt++ {
		if err := socket.Send(message); !errors.Is(err, zmq.ErrAgain) {
			return err
		}
		if attempt == patience/heartbeat {
			stalled()
		}
	}
	return ctx.Err()
}

// waitForRoom leaves messages with the detector, which has far more memory for them.
func (r *receiver) waitForRoom(ctx context.Context) {
	for r.out == nil && r.budget.full() && ctx.Err() == nil {
		select {
		case <-r.budget.freed:
		case <-ctx.Done():
		}
	}
}

// tendLink runs when no message is left to read, so that reconnecting loses none.
func (r *receiver) tendLink(now time.Time) error {
	for _, event := range r.in.Events() {
		if event == zmq.Connected && r.announced {
			r.announced = false
			r.notify("connected to %s", r.address)
		}
		if event != r.link {
			r.link, r.linkSince = event, now
		}
	}
	switch since := now.Sub(r.linkSince); {
	case r.link == zmq.Disconnected && since >= retryWait:
		r.skip(&r.oversized, "%s sent a message far above the size limit, or is no PUSH socket; connecting again", r.address)
		r.link, r.linkSince = zmq.Retrying, now
		return r.in.Reconnect(r.address)
	case r.link != zmq.Connected && since >= patience && !r.announced:
		r.announced = true
		r.notify("waiting for %s, where nothing answers", r.address)
	}
	return nil
}
