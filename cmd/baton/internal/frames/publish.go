package frames

import (
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
)

const (
	// subscriberWait lets a reader that was started first, and retries every 100 to 200 ms, get the first line.
	subscriberWait = 500 * time.Millisecond

	// A reader that falls behind by more than publishBytes loses lines, and holds nothing up.
	publishBytes  = 64 << 20
	publishLinger = 2 * time.Second
)

// A publisher sends each JSON line as one message.
type publisher struct {
	socket  *zmq.Socket
	columns Columns
	line    []byte
}

func newPublisher(address string, columns Columns) (*publisher, error) {
	usualLine := 256 + 128*len(columns.Regions)
	if columns.Profile {
		usualLine += 16 << 10
	}
	socket, err := zmq.Listen(zmq.Publisher, address, zmq.Options{Queue: publishBytes / usualLine, Wait: subscriberWait})
	if err != nil {
		return nil, err
	}
	if subscription, err := socket.Receive(); err == nil {
		subscription.Close()
	}
	return &publisher{socket: socket, columns: columns}, nil
}

func (p *publisher) add(r *Record) error {
	p.line = p.columns.appendJSON(p.line[:0], r)
	return p.socket.SendBytes(p.line)
}

func (p *publisher) close() error {
	return p.socket.Close(publishLinger)
}
