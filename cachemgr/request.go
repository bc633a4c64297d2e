package cachemgr

import (
	"slices"
	"time"

	"github.com/pixelbaton/baton/messages"
)

// A request is an Acquire that has no answer yet.
type request struct {
	*messages.Acquire
	run *run

	// grant is set once it has its leases, and waits only for drivers.
	grant *grant

	// refusal is the last allocation that failed for it. After the second, it is denied.
	refusal  *messages.Shortfall
	refusals int

	fetching time.Duration
}

// serve answers every waiting request that can be answered, oldest run first.
func (l *Ledger) serve() {
	if len(l.waiting) == 0 {
		return
	}
	for _, p := range l.places {
		p.blocked = false
	}
	l.waiting = slices.DeleteFunc(l.waiting, l.try)
}

// try reports whether a request is done with waiting.
func (l *Ledger) try(q *request) bool {
	if output := q.output(); output != nil {
		switch e := l.entries[output.Key]; {
		case e.has(valid):
			q.run.request = nil
			l.answerCached(q.run, output.Key, q.ReplyTo)
			return true
		case e.has(filling):
			return false
		}
	}
	if cause, key := l.obstacle(q); cause != nil {
		l.deny(q, cause, key)
		return true
	}
	if !l.inputsReady(q) || !l.roomFor(q) {
		return false
	}
	l.grant(q)
	return true
}

func (q *request) output() *messages.Need {
	for i := range q.Needs {
		if q.Needs[i].Kind == messages.NeedOutput {
			return &q.Needs[i]
		}
	}
	return nil
}

func (l *Ledger) deny(q *request, cause *messages.Shortfall, key messages.Key) {
	q.run.request = nil
	l.out.Send(q.ReplyTo, &messages.Denied{Run: q.Run, Cause: cause, Key: key})
}

// obstacle says why no amount of waiting or flushing would help a request, or returns nil.
func (l *Ledger) obstacle(q *request) (*messages.Shortfall, messages.Key) {
	for i := range q.Needs {
		need := &q.Needs[i]
		if cause := l.places[need.Device].out; cause != nil {
			return cause, messages.Key{}
		}
		if e := l.entries[need.Key]; need.Kind == messages.NeedInput && !e.has(valid) && !e.has(filling) {
			return &messages.Shortfall{Reason: messages.InputLost}, need.Key
		}
	}
	for _, p := range l.places[1:] {
		if cause := l.misfit(q, p); cause != nil {
			return cause, messages.Key{}
		}
	}
	if q.refusals > 1 {
		return q.refusal, messages.Key{}
	}
	return nil, messages.Key{}
}

// misfit is the fit check of a GPU. On the host, the run's reservation stands in for it.
func (l *Ledger) misfit(q *request, p *place) *messages.Shortfall {
	var total int64
	for i := range q.Needs {
		if need := &q.Needs[i]; need.Device == p.id && !l.isExternal(need) {
			size := l.footprint(need)
			if size > p.MaxBuffer {
				return &messages.Shortfall{Reason: messages.BufferTooBig, Device: p.Name, Need: size, Limit: p.MaxBuffer}
			}
			total += size
		}
	}
	return p.check(total)
}

func (l *Ledger) isExternal(need *messages.Need) bool {
	c := l.entries[need.Key].on(need.Device)
	return need.External != nil || c != nil && c.buffer.external
}

func (l *Ledger) footprint(need *messages.Need) int64 {
	switch need.Kind {
	case messages.NeedInput:
		return messages.Footprint(l.entries[need.Key].bytes)
	case messages.NeedTable:
		return messages.Footprint(need.Table.Size())
	default:
		return messages.Footprint(need.Bytes)
	}
}

// inputsReady reports whether each borrowed copy is valid or can be uploaded. It fetches to the
// host those that are only on a GPU that is no peer.
func (l *Ledger) inputsReady(q *request) bool {
	ready := true
	for i := range q.Needs {
		need := &q.Needs[i]
		e := l.entries[need.Key]
		switch {
		case need.Kind != messages.NeedInput && need.Kind != messages.NeedTable, e.on(need.Device).is(valid):
		case e.on(need.Device).is(filling):
			ready = false
		case need.Kind == messages.NeedInput && e.sourceFor(l.places[need.Device]) == nil:
			l.fetch(e, q)
			ready = false
		}
	}
	return ready
}

// roomFor reports whether every device has room for a request's new buffers, and makes room where it can.
func (l *Ledger) roomFor(q *request) bool {
	if output := q.output(); output != nil && output.Replaces != (messages.Key{}) {
		l.supersede(output, q.Realtime)
	}
	room := true
	for _, p := range l.places {
		wanted := &l.wanted
		*wanted = wants{pooled: wanted.pooled[:0]}
		for i := range q.Needs {
			if need := &q.Needs[i]; need.Device == p.id && need.External == nil && l.entries[need.Key].on(p.id) == nil {
				wanted.add(p, l.footprint(need), need.Pin)
			}
		}
		if wanted.any() && (p.blocked || !l.makeRoom(p, wanted, q)) {
			room = false
		}
	}
	// Reservations let any run proceed on the host. On a GPU, younger ones must not starve this one.
	for _, need := range q.Needs {
		if !room && need.Device != messages.Host {
			l.places[need.Device].blocked = true
		}
	}
	return room
}
