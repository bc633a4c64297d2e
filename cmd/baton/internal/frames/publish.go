package frames

import (
	"bytes"
	"errors"
	"strings"
	"time"

	"github.com/pixelbaton/baton/internal/sys/zmq"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks"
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
	*sinks.Lines
	socket *zmq.Socket
}

func newPublisher(o *Outputs) (p *publisher, err error) {
	p = &publisher{}
	options := o.Lines
	options.Unbuffered = true
	if p.Lines, err = sinks.NewLines(p, sinks.JSON, o.Graph, options); err != nil {
		return nil, err
	}
	if p.socket, err = zmq.Listen(zmq.Publisher, o.Publish, zmq.Options{Queue: publishBytes / usualLine(o.Graph), Wait: subscriberWait}); err != nil {
		return nil, errors.Join(err, p.Lines.Close())
	}
	if subscription, err := p.socket.Receive(); err == nil {
		subscription.Close()
	}
	return p, nil
}

// usualLine guesses the bytes of a line, from the lists and arrays of a graph that a sink has accepted.
func usualLine(graph []modules.Module) int {
	size := 256
	for _, module := range graph {
		results, _ := modules.ResultsOf(module)
		for _, result := range results {
			size += 128 * len(result.Labels)
			fields, _ := result.Fields()
			for _, field := range fields {
				if strings.HasSuffix(field.Type, "[]") && !field.Omitted {
					size += 8 << 10
				}
			}
		}
	}
	return size
}

func (p *publisher) Write(line []byte) (int, error) {
	return len(line), p.socket.SendBytes(bytes.TrimSuffix(line, []byte("\n")))
}

func (p *publisher) Close() error {
	return errors.Join(p.Lines.Close(), p.socket.Close(publishLinger))
}
