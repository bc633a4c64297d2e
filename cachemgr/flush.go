package cachemgr

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// wants sums up the buffers that a request lacks on one device.
type wants struct {
	pooled []*buffer
	fresh  int64

	// request is set while room is made for it, to spare the entries that it names.
	request *request
}

func (w *wants) add(p *place, size int64, pin bool) {
	if b := p.pool.find(size, pin, w.pooled); b != nil {
		w.pooled = append(w.pooled, b)
	} else {
		w.fresh += size
	}
}

func (w *wants) any() bool {
	return w.fresh > 0 || len(w.pooled) > 0
}

func (w *wants) spares(b *buffer) bool {
	return w != nil && slices.Contains(w.pooled, b)
}

// names reports whether the request itself will use a copy. A table is not uploaded from the host's.
func (w *wants) names(c *replica) bool {
	if w == nil || w.request == nil {
		return false
	}
	device := c.buffer.place.id
	return slices.ContainsFunc(w.request.Needs, func(need messages.Need) bool {
		return need.Key == c.entry.key && (need.Device == device || device == messages.Host && need.Kind != messages.NeedTable)
	})
}

// makeRoom reports whether the wanted buffers can be had now. It frees no more than that takes,
// and nothing at all if only the settling of other steps can make enough room.
func (l *Ledger) makeRoom(p *place, w *wants, q *request) bool {
	excess := p.used - p.freeing + w.fresh - p.Budget
	if w.fresh == 0 && excess <= 0 {
		return true
	}
	if excess > 0 {
		w.request = q
		evictable, lastCopies := l.reclaimable(p, w, q.run)
		if spillable := sizeOf(lastCopies); evictable+spillable < excess {
			return false
		}
		for _, c := range lastCopies {
			if evictable < excess {
				evictable += c.buffer.size
				l.fetch(c.entry, q)
			}
		}
		l.evict(p, excess, w)
	}
	return p.used+w.fresh <= p.Budget
}

// reclaimable returns how much could be freed at once, and the last copies that could be after a spill.
// A run spills only its own entries and those of younger runs; older ones are about to use theirs.
func (l *Ledger) reclaimable(p *place, w *wants, asker *run) (evictable int64, lastCopies []*replica) {
	for _, b := range p.pool.all() {
		if !w.spares(b) {
			evictable += b.size
		}
	}
	for _, e := range l.byRecency() {
		c := e.copies[p.id]
		switch {
		case c == nil || c.buffer.external || c.leases > 0 || w.names(c):
		case c.dispensable():
			evictable += c.buffer.size
		case p.id != messages.Host && !slices.ContainsFunc(e.holders, func(r *run) bool { return r.age < asker.age }):
			lastCopies = append(lastCopies, c)
		}
	}
	return evictable, lastCopies
}

func sizeOf(copies []*replica) (size int64) {
	for _, c := range copies {
		size += c.buffer.size
	}
	return size
}

// dispensable reports whether no run would miss an unleased copy. What a run retains may leave a
// GPU once it is on the host, and never leaves the host.
func (c *replica) dispensable() bool {
	onGPU := c.buffer.place.id != messages.Host
	return c.state == stale || len(c.entry.holders) == 0 || onGPU && c.entry.copies[messages.Host].is(valid)
}

// evict frees at least so many bytes if it can: pooled buffers first, then copies, least recently used first.
func (l *Ledger) evict(p *place, bytes int64, w *wants) {
	goal := p.used - p.freeing - bytes
	emptyPool := func() {
		for _, b := range p.pool.all() {
			if p.used-p.freeing > goal && !w.spares(b) {
				p.pool.remove(b)
				l.free(b)
			}
		}
	}
	emptyPool()
	for _, e := range l.byRecency() {
		if p.used-p.freeing <= goal {
			return
		}
		if c := e.copies[p.id]; c != nil && c.leases == 0 && !w.names(c) && c.dispensable() {
			l.invalidate(c)
			emptyPool()
		}
	}
}

// flush frees all that no run needs on a device.
func (l *Ledger) flush(p *place) {
	l.evict(p, math.MaxInt64/2, nil)
}
