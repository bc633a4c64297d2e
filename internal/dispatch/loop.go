package dispatch

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// A Loop delivers the messages of its mailboxes on one goroutine, each after those that led to it.
type Loop struct {
	group  *Group
	single bool
	busy   *atomic.Int64

	// These are its goroutine's. known holds mailboxes by the last character of their address, which
	// counts up. own holds what its actors send each other.
	known [256]*mailbox
	own   []letter

	_       [64]byte // keeps what senders write out of the same line of the cache
	mutex   sync.Mutex
	ready   sync.Cond
	queue   []letter
	stopped bool
}

type letter struct {
	to      *mailbox
	message any
	system  bool
}

func newLoop(group *Group, busy *atomic.Int64) *Loop {
	l := &Loop{group: group, busy: busy}
	l.ready.L = &l.mutex
	return l
}

// Mailbox is an actor.MailboxProducer.
func (l *Loop) Mailbox() actor.Mailbox {
	return &mailbox{loop: l}
}

// Send is for the loop's own actors. What they send each other needs no lock, and is delivered before
// any other message, while what it refers to is still in the core's cache.
func (l *Loop) Send(to *actor.PID, message any) {
	slot := &l.known[to.Id[len(to.Id)-1]]
	m := *slot
	if m == nil || m.address != to {
		found, ok := l.group.mailboxes.Load(to)
		if !ok {
			l.group.Root.Send(to, message)
			return
		}
		m = found.(*mailbox)
		*slot = m
	}
	if m.loop == l {
		l.own = append(l.own, letter{to: m, message: message})
	} else {
		m.PostUserMessage(message)
	}
}

func (l *Loop) post(next letter) {
	l.mutex.Lock()
	l.queue = append(l.queue, next)
	l.mutex.Unlock()
	l.ready.Signal()
}

func (l *Loop) end() {
	l.mutex.Lock()
	l.stopped = true
	l.mutex.Unlock()
	l.ready.Signal()
}

func (l *Loop) run() {
	start := time.Now()
	for letters := l.take(nil); len(letters) > 0; letters = l.take(letters) {
		began := time.Since(start)
		for _, next := range letters {
			next.to.deliver(next)
			for i := 0; i < len(l.own); i++ {
				l.own[i].to.deliver(l.own[i])
			}
			clear(l.own)
			l.own = l.own[:0]
		}
		l.busy.Add(int64(time.Since(start) - began))
	}
}

// take swaps the queue for a spent one. It returns nothing only once the loop is stopped.
func (l *Loop) take(spent []letter) []letter {
	clear(spent)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for len(l.queue) == 0 && !l.stopped {
		l.ready.Wait()
	}
	letters := l.queue
	l.queue = spent[:0]
	return letters
}
