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

	// places holds those that its needs name, in order.
	places    []*place
	fewPlaces [2]*place

	// grant is set once it has its leases, and waits only for drivers.
	grant    *grant
	ownGrant grant

	// refusal is the last allocation that failed for it. After the second, it is denied.
	refusal  *messages.Shortfall
	refusals int

	// waited says that it could not be answered at once.
	waited bool

	// awaitsInputs says that it is out of the line until its inputs have come to the host.
	awaitsInputs bool
	fetching     time.Duration
}

func (l *Ledger) newRequest(m *messages.Acquire, r *run) *request {
	q := &request{Acquire: m, run: r}
	q.places = q.fewPlaces[:0]
	for i := range m.Needs {
		if p := l.places[m.Needs[i].Device]; !slices.Contains(q.places, p) {
			q.places = append(q.places, p)
		}
	}
	slices.SortFunc(q.places, func(a, b *place) int { return int(a.id - b.id) })
	return q
}

// serve answers every waiting request that can be answered, oldest run first.
func (l *Ledger) serve() {
	for again := len(l.waiting) > 0; again; {
		for _, p := range l.places {
			p.blocked = false
		}
		l.waiting, again = slices.DeleteFunc(l.waiting, l.try), false
		// An older one that waits for a loan must not, now that another job waits too.
		for _, q := range l.waiting {
			again, q.waited = again || !q.waited && len(l.loans) > 0, true
		}
	}
}

// try reports whether a request is done with waiting.
func (l *Ledger) try(q *request) bool {
	if l.isPlain(q) {
		l.grant(q)
		return true
	}
	switch outputs, made, making := l.outputsOf(q); {
	case len(made) > 0 && len(made) == outputs:
		q.run.request = nil
		l.answerCached(q.run, made, q.ReplyTo)
		return true
	case making:
		return false
	default:
		// What is left of a step's outputs is made again with the rest.
		for _, key := range made {
			for _, c := range l.entries[key].copies {
				l.invalidate(c)
			}
		}
	}
	cause, key, awaitsLoan := l.obstacle(q)
	if cause != nil {
		l.deny(q, cause, key)
		return true
	}
	switch {
	case awaitsLoan:
		return false
	case !l.inputsReady(q):
		q.awaitsInputs = q.run.fetches > 0
		return q.awaitsInputs
	case !l.roomFor(q):
		return false
	}
	l.grant(q)
	return true
}

// isPlain reports, in one pass, whether a request passes every check with room to spare, as nearly all do.
func (l *Ledger) isPlain(q *request) bool {
	var total int64
	for i := range q.Needs {
		need := &q.Needs[i]
		p, bytes := l.places[need.Device], need.Bytes
		if need.Kind != messages.NeedScratch {
			e := l.entries[need.Key]
			switch c := e.on(p.id); {
			case need.Kind == messages.NeedOutput && e == nil && need.Replaces == messages.Key{}:
			case need.Kind == messages.NeedOutput, e == nil, !c.is(valid) && (c != nil || e.sourceFor(p) == nil):
				return false
			default:
				bytes = e.bytes
			}
		}
		size := messages.Footprint(bytes)
		if total += size; p.out != nil || p.blocked || size > p.MaxBuffer || p.used+total > p.Budget {
			return false
		}
	}
	return q.refusals == 0
}

// outputsOf counts a request's outputs, names those that exist, and reports whether any is being made or copied.
func (l *Ledger) outputsOf(q *request) (outputs int, made []messages.Key, making bool) {
	for i := range q.Needs {
		if need := &q.Needs[i]; need.Kind == messages.NeedOutput {
			e := l.entries[need.Key]
			if outputs++; e.has(valid) {
				made = append(made, need.Key)
			}
			making = making || e.has(filling)
		}
	}
	return outputs, made, making
}

func (l *Ledger) deny(q *request, cause *messages.Shortfall, key messages.Key) {
	q.run.request = nil
	l.out.Send(q.ReplyTo, &messages.Denied{Run: q.Run, Cause: cause, Key: key})
}

// obstacle says why no amount of waiting or flushing would help a request, or returns nil.
// awaitsLoan says that it fits a GPU only once its own consumer has given something back.
func (l *Ledger) obstacle(q *request) (cause *messages.Shortfall, lost messages.Key, awaitsLoan bool) {
	for i := range q.Needs {
		need := &q.Needs[i]
		if cause := l.places[need.Device].out; cause != nil {
			return cause, lost, false
		}
		if need.Kind == messages.NeedInput {
			if e := l.entries[need.Key]; !e.has(valid) && !e.has(filling) {
				return &messages.Shortfall{Reason: messages.InputLost}, need.Key, false
			}
		}
	}
	for _, p := range q.places {
		if p.id == messages.Host {
			continue // the run's reservation stands in for the fit check
		}
		total, cause := l.misfit(q, p)
		if cause != nil {
			return cause, lost, false
		}
		if total > p.Budget-p.kept-p.lent {
			if left := max(p.Budget-p.kept-l.notComingBack(p, q.run.job), 0); total > left {
				return &messages.Shortfall{Reason: messages.HeldByCaller, Device: p.Name, Need: total, Limit: left}, lost, false
			}
			awaitsLoan = awaitsLoan || total > 0
		}
	}
	if q.refusals > 1 {
		return q.refusal, lost, false
	}
	return nil, lost, awaitsLoan
}

// misfit is the fit check of a GPU. It also returns what the request needs there.
func (l *Ledger) misfit(q *request, p *place) (total int64, cause *messages.Shortfall) {
	for i := range q.Needs {
		if need := &q.Needs[i]; need.Device == p.id && !l.isExternal(need) {
			size := l.footprint(need)
			if size > p.MaxBuffer {
				return 0, &messages.Shortfall{Reason: messages.BufferTooBig, Device: p.Name, Need: size, Limit: p.MaxBuffer}
			}
			total += size
		}
	}
	return total, p.check(total)
}

// copyFor returns the copy that a need names, if there is one.
func (l *Ledger) copyFor(need *messages.Need) *replica {
	if need.Kind == messages.NeedScratch {
		return nil
	}
	return l.entries[need.Key].on(need.Device)
}

func (l *Ledger) isExternal(need *messages.Need) bool {
	c := l.copyFor(need)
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
		if need.Kind != messages.NeedInput && need.Kind != messages.NeedTable {
			continue
		}
		switch e := l.entries[need.Key]; {
		case e.on(need.Device).is(valid):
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
	for i := range q.Needs {
		if need := &q.Needs[i]; need.Kind == messages.NeedOutput && need.Replaces != (messages.Key{}) {
			l.supersede(need, q.Realtime)
		}
	}
	room := true
	for _, p := range q.places {
		wanted := &l.wanted
		*wanted = wants{pooled: wanted.pooled[:0]}
		for i := range q.Needs {
			if need := &q.Needs[i]; need.Device == p.id && need.External == nil && l.copyFor(need) == nil {
				wanted.add(p, l.footprint(need), need.Pin)
			}
		}
		if wanted.any() && (p.blocked || !l.makeRoom(p, wanted, q)) {
			room = false
		}
	}
	// Reservations let any run proceed on the host. On a GPU, younger ones must not starve this one.
	for _, p := range q.places {
		p.blocked = p.blocked || !room && p.id != messages.Host
	}
	return room
}
