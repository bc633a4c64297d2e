package cachemgr

import (
	"maps"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// An entry is one module output, or a table.
type entry struct {
	key         messages.Key
	bytes, used int64
	value       any

	copies  []*replica // by device
	holders []*run     // the runs that still need it
	cached  bool

	// recency orders the entries by their last use, and grant is the count of grants at that time.
	recency, grant int

	// The usual entry needs no more memory than this.
	fewCopies [9]*replica
	oneHolder [1]*run
}

// A replica is a copy of an entry on one device.
type replica struct {
	entry  *entry // nil once invalidated: it then lasts only until its leases return
	buffer *buffer
	state  state
	leases int

	// passing marks a copy that was lent to the caller. If the entry is elsewhere too, the next
	// picture has more use for the pinned buffer than the cache has.
	passing bool
}

type state uint8

const (
	filling state = iota // its one lease holder is writing it
	valid
	stale // the buffer is kept for the entry, and its pixels are of no use
)

func (c *replica) is(s state) bool {
	return c != nil && c.state == s
}

// has reports whether any copy is in the given state.
func (e *entry) has(s state) bool {
	return e.find(s) != nil
}

// find returns a copy in the given state, the host's if possible.
func (e *entry) find(s state) *replica {
	if e != nil {
		for _, c := range e.copies {
			if c.is(s) {
				return c
			}
		}
	}
	return nil
}

// sourceFor returns the valid copy that a device can upload by itself, the host's or a peer's, or nil.
func (e *entry) sourceFor(to *place) *replica {
	for _, c := range e.copies {
		if !c.is(valid) {
			continue
		}
		if from := c.buffer.place; from.id == messages.Host || to.Peers != "" && from.Peers == to.Peers && from.out == nil {
			return c
		}
	}
	return nil
}

func (e *entry) on(device messages.DeviceID) *replica {
	if e == nil {
		return nil
	}
	return e.copies[device]
}

func (e *entry) leased() bool {
	return slices.ContainsFunc(e.copies, func(c *replica) bool { return c != nil && c.leases > 0 })
}

// entry returns the entry of a key, made if need be, as the most recently used.
func (l *Ledger) entry(key messages.Key) *entry {
	e := l.entries[key]
	if e == nil {
		e = &entry{key: key}
		e.copies, e.holders = slices.Grow(e.fewCopies[:0], len(l.places))[:len(l.places)], e.oneHolder[:0]
		l.entries[key] = e
	}
	l.uses++
	e.recency, e.grant = l.uses, l.grants
	return e
}

// byRecency returns the entries, least recently used first.
func (l *Ledger) byRecency() []*entry {
	return slices.SortedFunc(maps.Values(l.entries), byUse)
}

func byUse(a, b *entry) int { return a.recency - b.recency }

func (l *Ledger) lookup(m *messages.Lookup) {
	keys := append([]messages.Key{m.Key}, m.More...)
	if slices.ContainsFunc(keys, func(key messages.Key) bool { return !l.entries[key].has(valid) }) {
		l.out.Send(m.ReplyTo, &messages.Denied{Run: m.Run, Key: m.Key, Cause: &messages.Shortfall{Reason: messages.InputLost}})
		return
	}
	l.answerCached(l.run(m.Run), keys, m.ReplyTo)
}

func (l *Ledger) answerCached(r *run, keys []messages.Key, replyTo messages.Address) {
	for _, key := range keys {
		retain(r, l.entry(key))
	}
	l.out.Send(replyTo, &messages.Cached{Run: r.id, Value: l.entries[keys[0]].value})
}

func retain(r *run, e *entry) {
	if !slices.Contains(e.holders, r) {
		e.holders = append(e.holders, r)
		r.retained = append(r.retained, e)
	}
}

func (l *Ledger) release(r *run, m *messages.Release) {
	for _, key := range m.Keys {
		if e := l.entries[key]; e != nil {
			l.letGo(r, e)
		}
	}
	if m.Final {
		l.finish(r)
	}
}

func (l *Ledger) uncache(keys []messages.Key) {
	for _, key := range keys {
		if e := l.entries[key]; e != nil {
			if slices.Contains(e.holders, l.streams) {
				l.lasting -= messages.Footprint(e.bytes)
			}
			e.cached = false
			l.letGo(l.streams, e)
		}
	}
}

func (l *Ledger) letGo(r *run, e *entry) {
	e.holders = without(e.holders, r)
	r.retained = without(r.retained, e)
	l.tidy(e)
}

// tidy removes an entry that nobody needs and that is not worth keeping.
func (l *Ledger) tidy(e *entry) {
	if len(e.holders) > 0 || e.leased() || l.entries[e.key] != e {
		return
	}
	if e.cached && e.has(valid) {
		if c := e.copies[messages.Host]; c != nil && c.passing && slices.ContainsFunc(e.copies[1:], func(c *replica) bool { return c.is(valid) }) {
			l.recycle(c.detach())
		}
		return
	}
	for _, c := range e.copies {
		if c != nil {
			l.recycle(c.detach())
		}
	}
	delete(l.entries, e.key)
}

// detach takes a copy from its entry and returns the buffer.
func (c *replica) detach() *buffer {
	c.entry.copies[c.buffer.place.id] = nil
	c.entry = nil
	return c.buffer
}

// invalidate ends a copy's life as soon as its leases allow.
func (l *Ledger) invalidate(c *replica) {
	if c == nil || c.entry == nil {
		return
	}
	e := c.entry
	if b := c.detach(); c.leases == 0 {
		l.recycle(b)
	}
	l.tidy(e)
}

// supersede prepares a host write: the buffers of an unused entry pass to the key that replaces it,
// with none of their pixels. Outside realtime, the device copies and the pinning go.
func (l *Ledger) supersede(need *messages.Need, realtime bool) {
	old := l.entries[need.Replaces]
	if old == nil || l.entries[need.Key] != nil || len(old.holders) > 0 || old.leased() {
		return
	}
	for device, c := range old.copies {
		if c == nil {
			continue
		}
		b := c.detach()
		onHost := messages.DeviceID(device) == messages.Host
		if b.size == messages.Footprint(need.Bytes) && (realtime || onHost && len(b.pins) == 0) {
			heir := l.entry(need.Key)
			heir.copies[device] = &replica{entry: heir, buffer: b, state: stale}
		} else {
			l.free(b)
		}
	}
	l.tidy(old)
}

func without[T comparable](items []T, item T) []T {
	if at := slices.Index(items, item); at >= 0 {
		return slices.Delete(items, at, at+1)
	}
	return items
}
