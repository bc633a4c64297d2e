package stream

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/sys/zmq"
)

// endWait is how long a series whose frames have all come waits for its end message.
const endWait = 5 * time.Second

// An assembler turns messages into series. It touches no socket and reads no clock.
type assembler struct {
	options Options
	budget  budget
	queue   queue

	// spool may be nil. Its failure ends the stream.
	spool    *spool
	spoolErr error

	// ending says that few messages follow, so the backlog can take them even if it is full.
	ending bool

	open  *series
	ended int

	// listened is how long the receiver has been ready for messages. A frame is not late while it is not.
	listened time.Duration

	strays, malformed, oversized atomic.Int64
}

func newAssembler(options Options) *assembler {
	a := &assembler{
		options: options,
		budget:  budget{limit: options.Backlog, least: int64(options.Group), freed: make(chan struct{}, 1)},
		queue:   queue{changed: make(chan struct{}, 1), pauses: options.Group > 0, lent: lent{frames: map[*frame.Meta][]delivery{}}},
	}
	if options.Spool != "" {
		a.spool = newSpool(options.Spool)
	}
	return a
}

func (a *assembler) finished() bool {
	return a.options.Series > 0 && a.ended >= a.options.Series
}

func (a *assembler) full() bool {
	if a.open == nil {
		return a.budget.full(0)
	}
	return a.budget.full(a.open.parcels)
}

func (a *assembler) notify(format string, args ...any) {
	if a.options.Notify != nil {
		a.options.Notify(fmt.Sprintf(format, args...))
	}
}

// skip counts a message. Only the first of its kind gets a notice, since there may be millions.
func (a *assembler) skip(counter *atomic.Int64, format string, args ...any) {
	if counter.Add(1) == 1 {
		a.notify(format, args...)
	}
}

// An incoming message has been parsed. If it is oversized or malformed, its event is zero.
type incoming struct {
	event
	err error

	message zmq.Message // for the writer
	parts   [][]byte
	bytes   int
	free    func()

	// When it came, by the clock and by how long the receiver had listened.
	time     time.Time
	listened time.Duration
}

func (r *incoming) mark() mark {
	return mark{kind: r.kind, series: r.series, number: r.number, bytes: r.bytes}
}

func (a *assembler) read(parts [][]byte, free func(), now time.Time) *incoming {
	r := &incoming{parts: parts, free: free, time: now, listened: a.listened}
	for _, part := range parts {
		r.bytes += len(part)
	}
	if int64(r.bytes) <= a.options.MaxMessage {
		if r.event, r.err = parse(parts); r.err != nil {
			r.event = event{}
		}
	}
	return r
}

// accept takes a message, and sees to it that it is freed once its parts are needed no more.
// It returns which message of its series that was.
func (a *assembler) accept(r *incoming) mark {
	// Without forwarding the receiver has waited for room, and no frame is ever dropped.
	drop := a.options.Forward != "" && a.full() && !a.ending
	kept := a.budget.hold(r.bytes, r.free)
	defer kept.release()
	e, parts := r.event, r.parts
	came := arrival{particulars: e.particulars, pictures: e.pictures, time: r.time, listened: a.listened}
	switch {
	case int64(r.bytes) > a.options.MaxMessage:
		a.skip(&a.oversized, "skipped a message of %d bytes, since the limit is %d", r.bytes, a.options.MaxMessage)
	case r.err != nil:
		a.skip(&a.malformed, "skipped a malformed message: %v", r.err)
		a.keepStray(parts)
	case e.kind == startEvent:
		a.start(e)
	case e.kind == otherEvent:
	case !a.open.owns(e):
		a.skip(&a.strays, "skipped a message of series %d, which has not started here or has ended", e.series)
		if e.kind != endEvent {
			a.keepStray(parts)
		}
	case e.kind == endEvent:
		a.end()
	case !a.open.expects(e.number):
		a.open.stray(e.number, parts)
		return mark{}
	default:
		if drop && a.spool != nil {
			a.spoolErr = cmp.Or(a.spoolErr, a.spool.take(&came))
		}
		if !drop || a.spoolErr != nil { // the stream then ends, so only this frame exceeds the backlog
			came.parcel = kept.share()
		}
		a.open.add(int(e.number), came)
	}
	return r.mark()
}

func (a *assembler) start(e event) {
	if a.open != nil {
		a.notify("series %d had no end message, and is closed by the start of series %d", a.open.id, e.series)
		a.end()
	}
	if !a.finished() {
		a.open = newSeries(e, a)
	}
}

func (a *assembler) end() {
	a.open.close()
	a.queue.push(entry{pause: true})
	a.open = nil
	a.ended++
}

// tick applies the time limits. silence is how long the receiver has listened in vain.
func (a *assembler) tick(silence time.Duration) {
	if a.open == nil {
		return
	}
	limit := a.options.Timeout
	if a.open.complete() {
		limit = min(limit, endWait)
	}
	if silence >= limit {
		a.notify("series %d had no end message, and is closed after %v of silence", a.open.id, limit)
		a.end()
		return
	}
	a.open.expire(a.listened)
}

// finish gives what has come, and then the error. Frames that were only announced are not missed.
func (a *assembler) finish(err error) {
	if a.open != nil {
		a.open.flush()
	}
	if a.spool != nil {
		a.spool.close()
		err = cmp.Or(a.spoolErr, a.spool.strays.close(), err)
	}
	a.queue.finish(err)
}

// abandon frees every message that no batch has taken.
func (a *assembler) abandon() {
	if a.open != nil {
		a.open.flush()
	}
	a.queue.discard()
}
