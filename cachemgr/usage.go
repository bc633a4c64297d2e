package cachemgr

import (
	"maps"
	"slices"

	"github.com/pixelbaton/baton/messages"
)

// An inquiry is answered with Usage once the drivers have caught up with it.
type inquiry struct {
	replyTo messages.Address

	// awaited holds the buffers for which devices owed an answer when it was made.
	awaited []*buffer

	// registers says that the one buffer is being pinned for the caller.
	registers bool
}

func (l *Ledger) register(m *messages.Register) {
	var b *buffer
	if m.Undo {
		at := slices.IndexFunc(l.registered, func(b *buffer) bool { return &b.memory.Host[0] == &m.Data[0] })
		if at < 0 {
			l.out.Send(m.ReplyTo, l.usage())
			return
		}
		b = l.registered[at]
		l.registered = slices.Delete(l.registered, at, at+1)
		l.unpin(b)
	} else {
		b = l.newBuffer(l.host(), 0)
		b.memory, b.external = messages.HostMemory(m.Data), true
		l.registered = append(l.registered, b)
		l.pin(b)
	}
	l.inquiries = append(l.inquiries, &inquiry{replyTo: m.ReplyTo, awaited: []*buffer{b}, registers: !m.Undo})
}

func (l *Ledger) answerInquiries() {
	l.inquiries = slices.DeleteFunc(l.inquiries, func(q *inquiry) bool {
		busy := func(b *buffer) bool { return b.answers > 0 }
		if slices.ContainsFunc(q.awaited, busy) {
			return false
		}
		var refusal error
		if q.registers && q.awaited[0].refusal != nil {
			// The caller will not undo what failed, so the GPUs that did pin it let go first.
			b := q.awaited[0]
			refusal, l.registered = b.refusal, without(l.registered, b)
			if l.unpin(b); busy(b) {
				return false
			}
		}
		usage := l.usage()
		usage.Err = refusal
		l.out.Send(q.replyTo, usage)
		return true
	})
}

func (l *Ledger) flushAll(m *messages.Flush) {
	if m.Final {
		l.closed = true
		l.abandonKept()
		for _, b := range l.registered {
			l.unpin(b)
		}
		l.registered = nil
	}
	// Twice: an entry that loses its last valid copy on one device gives up its buffers on the others.
	for _, p := range slices.Concat(l.places, l.places) {
		l.flush(p)
	}
	l.inquiries = append(l.inquiries, &inquiry{replyTo: m.ReplyTo, awaited: slices.Collect(maps.Values(l.inFlight))})
}

// abandonKept gives up on the results that the caller never returned. It may still be reading those
// on the host, so they are unpinned and left mapped.
func (l *Ledger) abandonKept() {
	for _, id := range slices.Sorted(maps.Keys(l.loans)) {
		held := l.loans[id]
		if b := held.buffer; b.place.id == messages.Host {
			b.external = true
			l.unpin(b)
		} else {
			l.giveBack(held, false)
			l.abandoned++
		}
	}
}

func (l *Ledger) usage() *messages.Usage {
	usage := &messages.Usage{Kept: l.abandoned}
	for _, p := range l.places {
		usage.Devices = append(usage.Devices, messages.DeviceUsage{
			Name: p.Name, Budget: p.Budget, Used: p.used, Peak: p.peak,
			Allocations: p.allocations, Uploads: p.uploads, Downloads: p.downloads,
		})
	}
	for _, held := range l.loans {
		if held.holder == kept {
			usage.Kept++
		}
	}
	return usage
}
