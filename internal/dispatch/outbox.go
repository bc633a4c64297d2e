package dispatch

import (
	"github.com/asynkron/protoactor-go/actor"
)

// An Outbox is for the actors of a loop, on its goroutine. What they send each other needs no lock, and
// is delivered before any other message, while what it refers to is still in the core's cache.
type Outbox struct {
	loop *Loop
	root *actor.RootContext

	// known has those of the loop's mailboxes that were sent to.
	known   map[*actor.PID]*mailbox
	letters []letter
}

// Outbox returns the loop's. It sends to other actors by the given root.
func (l *Loop) Outbox(root *actor.RootContext) *Outbox {
	l.outbox.root = root
	return &l.outbox
}

// Send implements messages.Outbox.
func (o *Outbox) Send(to *actor.PID, message any) {
	m := o.known[to]
	if m == nil {
		spawned, ok := o.loop.spawned.Load(to)
		if !ok {
			o.root.Send(to, message)
			return
		}
		m = spawned.(*mailbox)
		o.known[to] = m
	}
	o.letters = append(o.letters, letter{to: m, message: message})
}

func (o *Outbox) deliver() {
	for i := 0; i < len(o.letters); i++ {
		o.letters[i].to.deliver(o.letters[i])
	}
	clear(o.letters)
	o.letters = o.letters[:0]
}

func (o *Outbox) forget(m *mailbox) {
	o.loop.spawned.Delete(m.address)
	delete(o.known, m.address)
}
