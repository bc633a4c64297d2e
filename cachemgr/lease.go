package cachemgr

import (
	"fmt"
	"slices"
	"time"

	"github.com/pixelbaton/baton/messages"
)

// A lease is the ledger's record of a messages.Lease.
type lease struct {
	id             messages.LeaseID
	run            *run // nil for a fetch, and once the caller keeps it
	holder         holder
	owned, lasting bool
	bytes          int64
	buffer         *buffer
	copy           *replica // nil for scratch

	// upload is set if the holder fills the copy, from the table or from a borrowed copy.
	upload bool
	table  *messages.Table
	source *lease
}

// A holder says who has a lease that the ledger cannot expect back by itself.
type holder uint8

const (
	inEngine holder = iota
	lent            // the consumer has it, or will, until its next result
	kept            // the caller has it, after the end of its run
)

func (l *Ledger) handTo(h *lease, next holder) {
	if next != inEngine {
		l.loans[h.id] = h
	} else if h.holder != inEngine {
		delete(l.loans, h.id)
	}
	p := h.buffer.place
	count := func(bytes int64) {
		switch h.holder {
		case lent:
			p.lent += bytes
		case kept:
			p.kept += bytes
		}
	}
	count(-h.buffer.size)
	h.holder = next
	count(h.buffer.size)
}

// A grant is a set of leases whose buffers the drivers may still be making.
type grant struct {
	leases  []*lease
	awaited int

	// request is whom it is for. With fetch set, it is the request that caused that fetch.
	request *request
	fetch   *fetch

	allocating time.Duration
	err        error
	failedOn   *place
}

func (g *grant) await(b *buffer) {
	b.grant = g
	g.awaited++
}

func (l *Ledger) lend(r *run, held *lease) {
	l.serial++
	held.id, held.run, r.leases = messages.LeaseID(l.serial), r, append(r.leases, held)
}

// takeBack ends a lease that went to the caller.
func (l *Ledger) takeBack(id messages.LeaseID) {
	if l.closed {
		return
	}
	held := l.loans[id]
	if held == nil {
		panic(fmt.Errorf("lease %d was returned twice, or never lent", id))
	}
	held.copy.passing = true
	l.giveBack(held, false)
}

func (l *Ledger) newLease(terms lease) (held *lease) {
	if last := len(l.spare) - 1; last >= 0 {
		held, l.spare = l.spare[last], l.spare[:last]
	} else {
		held = new(lease)
	}
	*held = terms
	return held
}

func (l *Ledger) borrow(c *replica) *lease {
	c.leases++
	return l.newLease(lease{buffer: c.buffer, copy: c, bytes: c.entry.bytes})
}

// fill leases an entry's copy for writing, in its stale buffer if it has one.
func (l *Ledger) fill(g *grant, e *entry, p *place, pin bool) *lease {
	c := e.copies[p.id]
	if c == nil {
		c = &replica{entry: e, buffer: l.take(g, p, messages.Footprint(e.bytes), pin)}
		e.copies[p.id] = c
	} else {
		l.pinFor(g, c.buffer, pin)
	}
	c.state = filling
	return l.borrow(c)
}

func (l *Ledger) grant(q *request) {
	g := &q.ownGrant
	*g, q.grant, q.run.leases = grant{request: q}, g, q.run.fewLeases[:0]
	l.grants++
	for i := range q.Needs {
		l.lend(q.run, l.meet(g, &q.Needs[i]))
	}
	g.leases = q.run.leases
	for _, p := range q.places {
		if p.grants++; g.awaited > 0 {
			l.trim(p)
		}
	}
	l.complete(g)
}

func (l *Ledger) meet(g *grant, need *messages.Need) *lease {
	p := l.places[need.Device]
	if need.Kind == messages.NeedScratch {
		return l.newLease(lease{owned: true, bytes: need.Bytes, buffer: l.take(g, p, messages.Footprint(need.Bytes), need.Pin)})
	}
	e := l.entry(need.Key)
	switch {
	case need.Kind == messages.NeedOutput:
		e.bytes, e.used, e.cached = need.Bytes, need.Bytes, g.request.Cache
		if need.External != nil {
			b := &buffer{place: p, memory: *need.External, external: true}
			e.copies[p.id] = &replica{entry: e, buffer: b}
		}
		held := l.fill(g, e, p, need.Pin && need.External == nil)
		held.owned, held.lasting = true, need.Lasting
		return held
	case e.copies[p.id].is(valid):
		return l.borrow(e.copies[p.id])
	case need.Kind == messages.NeedTable:
		l.addTable(e, need.Table)
	}
	held := l.fill(g, e, p, false)
	held.upload, held.table = true, need.Table
	if need.Kind == messages.NeedInput {
		held.source = l.borrow(e.sourceFor(p))
	}
	return held
}

// complete hands over a grant whose buffers are all there, or undoes it.
func (l *Ledger) complete(g *grant) {
	if g.awaited > 0 {
		return
	}
	if g.fetch != nil {
		l.startFetch(g)
		return
	}
	q := g.request
	q.grant = nil
	switch {
	case q.run.ending != nil:
		l.endRun(q.run.ending)
	case g.err != nil:
		l.undo(g)
		l.wait(q)
	default:
		q.run.request = nil
		l.out.Send(q.ReplyTo, g.message())
	}
}

// undo takes back a grant that a driver refused memory for, and flushes before the one retry.
func (l *Ledger) undo(g *grant) {
	for _, held := range slices.Clone(g.leases) {
		l.giveBack(held, false)
	}
	g.request.refusal = &messages.Shortfall{Reason: messages.AllocationFailed, Device: g.failedOn.Name, Err: g.err}
	g.request.refusals++
	l.flush(g.failedOn)
}

func (g *grant) message() *messages.Granted {
	m := g.request.Answer
	if m == nil {
		m = &messages.Granted{}
	}
	*m = messages.Granted{
		Run: g.request.Run, Leases: slices.Grow(m.Leases[:0], len(g.leases))[:len(g.leases)], Uploads: m.Uploads[:0],
		Allocating: g.allocating, Fetching: g.request.fetching,
	}
	for i, held := range g.leases {
		p := held.buffer.place
		m.Leases[i] = messages.Lease{ID: held.id, Device: p.id, Key: g.request.Needs[i].Key, Memory: held.memory(), Owned: held.owned}
		if held.upload {
			m.Uploads = append(m.Uploads, messages.Upload{Device: p.id, Transfer: held.uploadTransfer()})
			p.uploads++
		}
	}
	return m
}

func (h *lease) uploadTransfer() messages.Transfer {
	if h.table != nil {
		// A driver may ask for the content more than once, and the table itself may not keep it.
		table := messages.LazyTable(h.table.Key(), h.bytes, h.table.Bytes)
		return messages.TransferAll(messages.Memory{Table: table, Size: h.bytes}, h.memory())
	}
	return h.source.transferTo(h)
}

func (h *lease) memory() messages.Memory {
	memory := h.buffer.memory
	memory.Size = h.bytes
	return memory
}

func (h *lease) transferTo(to *lease) messages.Transfer {
	transfer := messages.TransferAll(h.memory(), to.memory())
	if e := h.copy.entry; e != nil {
		transfer.RowBytes = e.used
	}
	return transfer
}

func (l *Ledger) settle(m *messages.Settle) {
	r := l.run(m.Run)
	for i, id := range m.Leases {
		at := slices.IndexFunc(r.leases, func(held *lease) bool { return held.id == id })
		if at < 0 {
			panic(fmt.Errorf("run %v returns lease %d twice, or one that is not its own", m.Run, id))
		}
		held := r.leases[at]
		if c := held.copy; m.Publish && held.owned && c != nil && c.entry != nil {
			used := m.Used
			if m.UsedOf != nil {
				used = m.UsedOf[i]
			}
			l.publish(held, m.Value, used)
		}
		l.giveBack(held, m.Publish)
	}
}

func (l *Ledger) publish(held *lease, value any, used int64) {
	e := held.copy.entry
	if e.value = value; used > 0 {
		e.used = min(used, e.bytes)
	}
	if held.lasting {
		l.lasting += messages.Footprint(e.bytes)
		retain(l.streams, e)
	} else {
		retain(held.run, e)
	}
}

// giveBack ends a lease. A copy that it was filling becomes valid if written, and is discarded if not.
func (l *Ledger) giveBack(held *lease, written bool) {
	if r := held.run; r != nil && r.leases[0] == held {
		r.leases = r.leases[1:] // as they mostly come back in order
	} else if r != nil {
		r.leases = without(r.leases, held)
	}
	l.handTo(held, inEngine)
	c := held.copy
	if c != nil {
		c.leases--
	}
	switch {
	case c == nil || c.entry == nil && c.leases == 0:
		l.recycle(held.buffer)
	case c.entry == nil:
	case c.state == filling && !written:
		l.invalidate(c)
	default:
		c.state = valid
		l.tidy(c.entry)
	}
	if held.source != nil {
		l.giveBack(held.source, false)
	}
	l.spare = append(l.spare, held)
}
