package cachemgr

import "github.com/pixelbaton/baton/messages"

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
		var wanted wants
		if wanted.add(host, messages.Footprint(e.bytes), true); !l.makeRoom(host, &wanted, q) {
			return
		}
	}
	g := &grant{request: q, fetch: &fetch{from: borrow(source), request: q}}
	g.fetch.to = l.fill(g, e, host, true)
	g.leases = []*lease{g.fetch.to, g.fetch.from}
	l.complete(g)
}

func (l *Ledger) startFetch(g *grant) {
	if g.err != nil {
		l.undo(g)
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
}
