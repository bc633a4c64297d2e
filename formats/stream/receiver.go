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

	// socketQueue is how many messages libzmq holds for a writer, and for a detector's connections together, outside the backlog.
	socketQueue = 16

	// patience is how long a wait lasts before the user is told of it.
	patience = 2 * time.Second

	// connectPause lets a sender's libzmq count one connection before it picks a thread for the next.
	connectPause = 2 * time.Millisecond

	// stopWait is how long after the order to stop the messages that are held wait for others, and for the writer.
	stopWait = time.Second

	// retryWait is how long after a disconnection libzmq has surely begun to retry, if it ever will.
	retryWait = 500 * time.Millisecond
)

// A receiver is the goroutine that owns a source's sockets.
type receiver struct {
	*assembler
	address string
	links   []link // one for each of the merge's lanes
	merge   merge
	out     *forwarder // or nil

	// resumed is when it last had room again, in Unix nanoseconds, and far in the future while it has none.
	resumed atomic.Int64

	heard     time.Duration // how long it had listened at the last message
	announced bool          // that nothing answers
}

func newReceiver(address string, options Options) (r *receiver, err error) {
	r = &receiver{assembler: newAssembler(options), address: address, links: make([]link, options.Connections), merge: newMerge(options.Connections)}
	// Nothing is taken from the detector until it can be passed on.
	if options.Forward != "" {
		r.out, err = newForwarder(options.Forward, options.Connections, r.notify)
	}
	for i := 0; i < len(r.links) && err == nil; i++ {
		if i > 0 {
			time.Sleep(connectPause)
		}
		// libzmq can refuse a message only by hanging up, which loses those behind it. So it is left
		// only the lengths that no sender means, and the assembler skips the merely oversized.
		err = r.links[i].open(address, zmq.Options{Queue: max(socketQueue/len(r.links), lookahead), MaxPartBytes: 2 * options.MaxMessage})
	}
	if err != nil {
		return nil, errors.Join(err, r.closeSockets(0))
	}
	return r, nil
}

func (r *receiver) closeSockets(linger time.Duration) (err error) {
	for i := range r.links {
		err = errors.Join(err, r.links[i].close())
	}
	if r.out != nil {
		err = errors.Join(err, r.out.close(linger))
	}
	return err
}

func (r *receiver) run(ctx context.Context) error {
	err := r.receive(ctx)
	r.merge.discard()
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
	for !r.finished() {
		var err error
		if next := r.merge.take(r.open, r.listened, false); next != nil {
			err = r.pass(ctx, next)
		} else {
			err = r.listen(heartbeat)
		}
		if stopped := ctx.Err(); stopped != nil {
			err = errors.Join(err, r.drain(ctx, err == nil), stopped)
		}
		if err := errors.Join(err, r.spoolErr); err != nil {
			return fmt.Errorf("%s: %w", r.address, err)
		}
	}
	return io.EOF
}

// listen waits for messages on the connections whose lanes have room.
func (r *receiver) listen(wait time.Duration) error {
	sockets := make([]*zmq.Socket, len(r.links))
	for i, l := range r.merge.lanes {
		if !r.merge.full(l) {
			sockets[i] = r.links[i].socket
		}
	}
	began := time.Now()
	ready, err := zmq.Poll(sockets, wait)
	now := time.Now()
	if r.listened += now.Sub(began); err != nil {
		return err
	}
	for _, i := range ready {
		message, err := sockets[i].Receive()
		if errors.Is(err, zmq.ErrAgain) {
			continue
		} else if err != nil {
			return err
		}
		next := r.read(bytesOf(message), message.Close, now)
		next.message, r.heard = message, r.listened
		r.merge.put(i, next)
		r.answered()
	}
	if len(ready) > 0 {
		return nil
	}
	if r.merge.quiet = true; r.out != nil {
		r.out.tend()
	}
	if !r.merge.empty() {
		return nil
	}
	r.tick(r.listened - r.heard)
	return r.tendLinks(now)
}

// drain passes on what the merge holds at the order to stop, with what that overtook. A detector that runs
// on is cut off where no frame is left out.
func (r *receiver) drain(ctx context.Context, forward bool) (err error) {
	r.ending = true
	deadline := time.Now().Add(stopWait)
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	for left := 2 * lookahead * len(r.links); left > 0 && !r.merge.empty() && !r.finished(); {
		next := r.merge.take(r.open, r.listened, time.Now().After(deadline))
		switch {
		case next == nil:
			if err := r.listen(min(max(time.Until(deadline), 0), heartbeat)); err != nil {
				return err
			}
			continue
		case forward && err == nil:
			err = r.pass(ctx, next)
		default:
			r.accept(next)
		}
		left--
	}
	return err
}

func bytesOf(message zmq.Message) [][]byte {
	parts := make([][]byte, len(message))
	for i, part := range message {
		parts[i] = part.Bytes()
	}
	return parts
}

// pass hands a message to the writer, and then to analysis.
func (r *receiver) pass(ctx context.Context, next *incoming) error {
	if r.out == nil {
		r.accept(next)
	} else if err := r.out.send(ctx, next.message); err == nil {
		r.out.note(r.accept(next))
	} else {
		r.ending = true // and this is the frame's only copy
		r.accept(next)
		return err
	}
	r.tick(0)
	r.waitForRoom(ctx)
	return nil
}

// waitForRoom leaves messages with the detector, which has far more memory for them.
func (r *receiver) waitForRoom(ctx context.Context) {
	for r.out == nil && !r.ending && r.full() && ctx.Err() == nil {
		r.resumed.Store(math.MaxInt64)
		select {
		case <-r.budget.freed:
		case <-ctx.Done():
		}
		r.resumed.Store(time.Now().UnixNano())
	}
}

// tendLinks runs when no message is left to read, so that reconnecting loses none.
func (r *receiver) tendLinks(now time.Time) error {
	connected, silent := false, true
	for i := range r.links {
		event, lasted := r.links[i].latest(now)
		connected, silent = connected || event == zmq.Connected, silent && lasted >= patience
		if event == zmq.Disconnected && lasted >= retryWait {
			r.skip(&r.oversized, "%s sent a message far above the size limit, or is no PUSH socket; connecting again", r.address)
			if err := r.links[i].retry(r.address, now); err != nil {
				return err
			}
			silent = false
		}
	}
	if connected {
		r.answered()
		return nil
	}
	r.merge.restart()
	if silent && !r.announced {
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
