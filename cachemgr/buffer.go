package cachemgr

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// A place is the memory of one device.
type place struct {
	Device
	id   messages.DeviceID
	pool pool
	out  *messages.Shortfall

	// used counts every buffer until its Free is sent. Of those, freeing wait to be unpinned first,
	// lent are for a consumer, and kept are with the caller.
	used, freeing, lent, kept int64

	// blocked is set while serve passes over the requests behind one that waits for memory here.
	blocked bool

	// grants counts those that had a lease here.
	grants int

	peak                            int64
	allocations, uploads, downloads int
}

// A buffer is one allocation, or memory of the caller's.
type buffer struct {
	id       messages.BufferID
	place    *place
	size     int64
	memory   messages.Memory
	external bool

	// In the pool, these are its place's count of grants at which it came, and its number there.
	idleFrom, pooledAs int

	wantsPin bool
	pins     []*place
	refusal  error // of the GPUs that could not pin the caller's memory

	// answers counts what devices owe for it, and grant is what waits for them.
	answers int
	grant   *grant
}

// check says why a need can never be met here, or returns nil.
func (p *place) check(need int64) *messages.Shortfall {
	switch {
	case need > p.Budget:
		return &messages.Shortfall{Reason: messages.OverBudget, Device: p.Name, Need: need, Limit: p.Budget}
	case need > max(p.Budget-p.kept, 0):
		return &messages.Shortfall{Reason: messages.HeldByCaller, Device: p.Name, Need: need, Limit: max(p.Budget-p.kept, 0)}
	}
	return nil
}

func (l *Ledger) newBuffer(p *place, size int64) *buffer {
	l.serial++
	return &buffer{id: messages.BufferID(l.serial), place: p, size: size}
}

// take gives a grant a buffer from the pool or, failing that, from the driver.
func (l *Ledger) take(g *grant, p *place, size int64, pin bool) *buffer {
	b := p.pool.find(size, pin, nil)
	if b != nil {
		p.pool.remove(b)
		l.pinFor(g, b, pin)
		return b
	}
	b = l.newBuffer(p, size)
	b.wantsPin = pin
	p.used += size
	p.peak = max(p.peak, p.used)
	p.allocations++
	g.await(b)
	l.ask(p, b, &messages.Alloc{Buffer: b.id, Bytes: size})
	return b
}

func (l *Ledger) pinFor(g *grant, b *buffer, pin bool) {
	if pin && !b.wantsPin {
		b.wantsPin = true
		if l.pin(b); b.answers > 0 {
			g.await(b)
		}
	}
}

func (l *Ledger) pin(b *buffer) {
	for _, gpu := range l.places[1:] {
		if gpu.out == nil {
			l.ask(gpu, b, &messages.Pin{Buffer: b.id, Host: b.memory.Host})
		}
	}
}

func (l *Ledger) ask(p *place, b *buffer, message any) {
	b.answers++
	l.inFlight[b.id] = b
	l.out.Send(p.Address, message)
}

// answered notes one answer about a buffer. After the last, whatever waited for it goes on.
func (l *Ledger) answered(b *buffer) {
	if b.answers--; b.answers > 0 {
		return
	}
	delete(l.inFlight, b.id)
	if g := b.grant; g != nil {
		b.grant = nil
		g.awaited--
		l.complete(g)
	}
}

func (l *Ledger) allocated(m *messages.Allocated) {
	b := l.inFlight[m.Buffer]
	b.grant.allocating += m.Took
	if m.Err != nil {
		b.grant.err, b.grant.failedOn = m.Err, b.place
		b.place.used -= b.size
		b.size = 0
	} else {
		b.memory = m.Memory
		if b.wantsPin {
			l.pin(b)
		}
	}
	l.answered(b)
}

func (l *Ledger) pinned(m *messages.Pinned) {
	b := l.inFlight[m.Buffer]
	if gpu := l.places[m.Device]; m.Err == nil {
		b.pins = append(b.pins, gpu)
	} else if b.external {
		b.refusal = errors.Join(b.refusal, fmt.Errorf("%s cannot pin the memory: %w", gpu.Name, m.Err))
	}
	if b.grant != nil {
		b.grant.allocating += m.Took
	}
	if b.external && !slices.Contains(l.registered, b) {
		l.unpin(b) // its registration was undone meanwhile
	}
	l.answered(b)
}

// recycle takes a buffer that nothing refers to.
func (l *Ledger) recycle(b *buffer) {
	p := b.place
	switch {
	case b.external || b.size == 0:
	case p.out != nil || p.used-p.freeing > p.Budget:
		l.free(b)
	default:
		b.idleFrom = p.grants
		p.pool.add(b)
	}
}

// free gives a buffer back to its driver, once no GPU has it pinned.
func (l *Ledger) free(b *buffer) {
	if len(b.pins) > 0 {
		b.place.freeing += b.size
		l.unpin(b)
		return
	}
	b.place.used -= b.size
	l.ask(b.place, b, &messages.Free{Buffer: b.id, Memory: b.memory})
}

func (l *Ledger) unpin(b *buffer) {
	for _, gpu := range b.pins {
		l.ask(gpu, b, &messages.Unpin{Buffer: b.id, Host: b.memory.Host})
	}
	b.pins = nil
}

func (l *Ledger) unpinned(m *messages.Unpinned) {
	b := l.inFlight[m.Buffer]
	if l.answered(b); b.answers == 0 && !b.external {
		b.place.freeing -= b.size
		l.free(b)
	}
}

func (l *Ledger) freed(m *messages.Freed) {
	l.answered(l.inFlight[m.Buffer])
}
