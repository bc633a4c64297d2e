package cachemgr

import (
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// A fetch brings an entry from a GPU to the host: for a consumer elsewhere, or to spill it.
type fetch struct {
	from, to *lease
	request  *request
}

// fetch starts one, unless the host's copy is on its way or the host has no room yet.
func (l *Ledger) fetch(e *entry, q *request) {
	host, source := l.host(), e.find(valid)
	if source == nil || e.copies[messages.Host].is(filling) {
		return
	}
	if e.copies[messages.Host] == nil {
		l.reclaimSpareCopy(messages.Footprint(e.bytes))
		var wanted wants
		if wanted.add(host, messages.Footprint(e.bytes), true); !l.makeRoom(host, &wanted, q) {
			return
		}
	}
	g := &grant{request: q, fetch: &fetch{from: l.borrow(source), request: q}}
	q.run.fetches++
	g.fetch.to = l.fill(g, e, host, true)
	g.leases = []*lease{g.fetch.to, g.fetch.from}
	l.complete(g)
}

// reclaimSpareCopy pools the pinned buffer of an idle result that a GPU still has, unless the pool
// has one of that size. Fetching that result again takes a tenth as long as pinning a new buffer.
func (l *Ledger) reclaimSpareCopy(size int64) {
	if l.host().pool.find(size, true, nil) != nil {
		return
	}
	for _, e := range slices.Backward(l.byRecency()) {
		c := e.copies[messages.Host]
		idle := c.is(valid) && c.buffer.size == size && c.buffer.wantsPin && len(e.holders) == 0 && !e.leased()
		if idle && slices.ContainsFunc(e.copies[1:], func(c *replica) bool { return c.is(valid) }) {
			l.invalidate(c)
			return
		}
	}
}

func (l *Ledger) startFetch(g *grant) {
	if g.err != nil {
		l.undo(g)
		l.fetchEnded(g.request.run)
		return
	}
	f := g.fetch
	gpu := f.from.buffer.place
	gpu.downloads++
	l.fetches[f.to.buffer.id] = f
	l.out.Send(gpu.Address, &messages.Copy{Buffer: f.to.buffer.id, Transfer: f.from.transferTo(f.to)})
}

// copied ends a fetch. A copy that cannot be read is as good as lost, and will be computed again.
func (l *Ledger) copied(m *messages.Copied) {
	f := l.fetches[m.Buffer]
	delete(l.fetches, m.Buffer)
	f.request.fetching += m.Took
	if m.Err != nil {
		l.invalidate(f.from.copy)
	}
	l.giveBack(f.to, m.Err == nil)
	l.giveBack(f.from, false)
	l.fetchEnded(f.request.run)
}

func (l *Ledger) fetchEnded(r *run) {
	switch r.fetches--; {
	case r.ending != nil:
		l.endRun(r.ending)
	case r.fetches == 0 && r.request != nil && r.request.awaitsInputs:
		r.request.awaitsInputs = false
		l.wait(r.request)
	}
}
