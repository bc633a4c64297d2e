// Package dispatch runs actors on a few goroutines, each of which serves many.
//
// A message takes an actor about a microsecond, and waking another thread for each would take many
// times as long.
package dispatch

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// A Group is the loops of one engine.
type Group struct {
	// Root sends to actors that are in no loop.
	Root *actor.RootContext

	mailboxes sync.Map // by address
	shared    []*Loop

	// running counts the goroutines of the shared loops, and apart those of the others.
	running, apart sync.WaitGroup
	busyApart      atomic.Int64
}

// Loop starts a loop for any number of actors that never block. It is not safe for concurrent use.
func (g *Group) Loop() *Loop {
	l := newLoop(g, new(atomic.Int64))
	g.shared = append(g.shared, l)
	g.running.Go(l.run)
	return l
}

// MailboxApart is an actor.MailboxProducer for an actor that gets a loop of its own, which ends with it.
func (g *Group) MailboxApart() actor.Mailbox {
	l := newLoop(g, &g.busyApart)
	l.single = true
	g.apart.Go(l.run)
	return l.Mailbox()
}

// Stop waits for the queued messages and ends the goroutines. The actors apart must have been told to stop.
func (g *Group) Stop() {
	g.apart.Wait()
	for _, l := range g.shared {
		l.end()
	}
	g.running.Wait()
}

// Busy returns how long each shared loop has spent on messages, and how long all the others have.
func (g *Group) Busy() (shared []time.Duration, apart time.Duration) {
	for _, l := range g.shared {
		shared = append(shared, time.Duration(l.busy.Load()))
	}
	return shared, time.Duration(g.busyApart.Load())
}
