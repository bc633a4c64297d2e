package stream

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

// loopbackBuffer is small enough for the bytes to be still in the cache when they are read. A network needs TCP's own size.
const loopbackBuffer = 256 << 10

// A Sender plays the detector's part in Stream V2. It waits for its reader and drops nothing.
// Each of a reader's connections is served by a thread of its own, while there are cores.
type Sender struct {
	socket  *zmq.Socket
	address string
}

// Listen binds a sender to a ZeroMQ address, or to a port of the loopback interface.
func Listen(address string) (*Sender, error) {
	socket, err := zmq.Listen(zmq.Push, address, zmq.Options{
		Queue: socketQueue, Wait: heartbeat, Threads: min(runtime.NumCPU(), MaxConnections), LoopbackBuffer: loopbackBuffer,
	})
	if err != nil {
		return nil, err
	}
	return &Sender{socket: socket, address: socket.Address()}, nil
}

// Address returns where the sender listens, with the port that the system chose for port 0.
func (s *Sender) Address() string { return s.address }

// Send sends a message and frees it.
func (s *Sender) Send(ctx context.Context, message Message) error {
	defer message.Discard()
	for ctx.Err() == nil {
		if err := s.socket.Send(zmq.Message{message.part}); !errors.Is(err, zmq.ErrAgain) {
			return err
		}
	}
	return ctx.Err()
}

// Close waits at most linger for queued messages to leave.
func (s *Sender) Close(linger time.Duration) error {
	return s.socket.Close(linger)
}

// A Message is ready to send. The garbage collector does not free it, so it must be sent or discarded.
type Message struct {
	part *zmq.Part
}

// Discard frees a message that will not be sent.
func (m Message) Discard() { m.part.Close() }

func join(pieces ...[]byte) (Message, error) {
	size := 0
	for _, piece := range pieces {
		size += len(piece)
	}
	part, err := zmq.NewPart(size)
	if err != nil {
		return Message{}, err
	}
	room := part.Bytes()
	for _, piece := range pieces {
		room = room[copy(room, piece):]
	}
	return Message{part: part}, nil
}
