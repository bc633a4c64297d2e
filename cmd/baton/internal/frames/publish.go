package frames

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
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
	sinks.Sink

	// Lines may wait for a keeper, and come from its goroutine. An event then waits for those before it.
	mutex       sync.Mutex
	socket      *zmq.Socket
	given, sent int
	waiting     []seriesMessage

	// failure is the first of an event, which the next record or Close gives.
	failure error
}

type seriesMessage struct {
	after int // lines
	text  []byte
}

func newPublisher(o *Outputs) (p *publisher, err error) {
	p = &publisher{}
	options := o.Lines
	options.Unbuffered = true
	if p.Sink, err = o.newLines(p, sinks.JSON, options); err != nil {
		return nil, err
	}
	if p.socket, err = zmq.Listen(zmq.Publisher, o.Publish, zmq.Options{Queue: publishBytes / usualLine(o.Graph), Wait: subscriberWait}); err != nil {
		return nil, errors.Join(err, p.Sink.Close())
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
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.sent++
	return len(line), errors.Join(p.socket.SendBytes(bytes.TrimSuffix(line, []byte("\n"))), p.sendWaiting(p.sent))
}

func (p *publisher) sendWaiting(lines int) (err error) {
	for ; len(p.waiting) > 0 && p.waiting[0].after <= lines; p.waiting = p.waiting[1:] {
		err = errors.Join(err, p.socket.SendBytes(p.waiting[0].text))
	}
	return err
}

func (p *publisher) Close() error {
	err := p.Sink.Close()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return errors.Join(err, p.sendWaiting(p.given), p.socket.Close(publishLinger))
}

// publishedSeries is the publisher as an output, which counts the lines to come. It is closed with the other sinks of lines.
type publishedSeries struct{ *publisher }

func (p publishedSeries) add(*Record) error {
	p.given++
	return p.failure
}

func (p publishedSeries) Close() error { return p.failure }

func (p publishedSeries) tell(event string, value any) {
	series, ok := value.(summary.Series)
	if !ok {
		return
	}
	text, err := json.Marshal(struct {
		Event string `json:"event"`
		summary.Series
	}{event, series})
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.waiting = append(p.waiting, seriesMessage{p.given, text})
	p.failure = cmp.Or(p.failure, err, p.sendWaiting(p.sent))
}
