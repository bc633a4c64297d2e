// Package dispatch runs the actors of an engine on one goroutine, but for those that may block.
//
// A message takes the others a fraction of a microsecond. Waking another
// thread for each would take twenty times as long.
package dispatch

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// A Loop delivers the messages of all its mailboxes, each after those that led to it.
type Loop struct {
	mutex   sync.Mutex
	ready   sync.Cond
	queue   []letter
	stopped bool
	done    chan struct{}

	outbox  Outbox
	spawned sync.Map // of *mailbox, by address

	// apart counts the loops of the actors that have their own. Such a loop ends with its actor.
	apart  sync.WaitGroup
	single bool

	// busy counts the time that it has worked, and busyApart that of those loops.
	busy, busyApart *atomic.Int64
}

type letter struct {
	to      *mailbox
	message any
	system  bool
}

// Start makes a loop and its goroutine.
func Start() *Loop {
	l := newLoop()
	go l.run()
	return l
}

func newLoop() *Loop {
	l := &Loop{done: make(chan struct{}), busy: new(atomic.Int64), busyApart: new(atomic.Int64)}
	l.ready.L, l.outbox = &l.mutex, Outbox{loop: l, known: map[*actor.PID]*mailbox{}}
	return l
}

// Mailbox is an actor.MailboxProducer.
func (l *Loop) Mailbox() actor.Mailbox {
	return &mailbox{loop: l}
}

// MailboxApart is an actor.MailboxProducer for an actor that gets a goroutine of its own.
func (l *Loop) MailboxApart() actor.Mailbox {
	own := newLoop()
	own.single, own.busy = true, l.busyApart
	l.apart.Go(own.run)
	return own.Mailbox()
}

// Stop waits for the queued messages and ends the goroutines. The actors apart must have been told to stop.
func (l *Loop) Stop() {
	l.apart.Wait()
	l.end()
	<-l.done
}

// Busy returns how long the loop has spent on messages, and how long the actors apart have.
func (l *Loop) Busy() (shared, apart time.Duration) {
	return time.Duration(l.busy.Load()), time.Duration(l.busyApart.Load())
}

func (l *Loop) end() {
	l.mutex.Lock()
	l.stopped = true
	l.mutex.Unlock()
	l.ready.Signal()
}

func (l *Loop) post(next letter) {
	l.mutex.Lock()
	l.queue = append(l.queue, next)
	l.mutex.Unlock()
	l.ready.Signal()
}

func (l *Loop) run() {
	defer close(l.done)
	start := time.Now()
	for letters := l.take(nil); len(letters) > 0; letters = l.take(letters) {
		began := time.Since(start)
		for _, next := range letters {
			next.to.deliver(next)
			l.outbox.deliver()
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

type mailbox struct {
	loop    *Loop
	address *actor.PID
	invoker actor.MessageInvoker

	// held keeps what arrives between an actor's panic and its supervisor's decision.
	suspended bool
	held      []letter
}

func (m *mailbox) PostUserMessage(message any)   { m.loop.post(letter{m, message, false}) }
func (m *mailbox) PostSystemMessage(message any) { m.loop.post(letter{m, message, true}) }
func (m *mailbox) Start()                        {}
func (m *mailbox) UserMessageCount() int         { return 0 } // they wait in the loop

func (m *mailbox) RegisterHandlers(invoker actor.MessageInvoker, _ actor.Dispatcher) {
	m.invoker, m.address = invoker, invoker.(actor.Context).Self()
	m.loop.spawned.Store(m.address, m)
}

func (m *mailbox) deliver(next letter) {
	defer func() {
		if reason := recover(); reason != nil {
			m.suspended = true
			m.invoker.EscalateFailure(reason, next.message)
		}
	}()
	if !next.system {
		if m.suspended {
			m.held = append(m.held, next)
		} else {
			m.invoker.InvokeUserMessage(next.message)
		}
		return
	}
	switch next.message.(type) {
	case *actor.SuspendMailbox:
		m.suspended = true
	case *actor.ResumeMailbox:
		held := m.held
		m.suspended, m.held = false, nil
		for _, waiting := range held {
			m.deliver(waiting)
		}
	default:
		m.invoker.InvokeSystemMessage(next.message)
		if _, stops := next.message.(*actor.Stop); stops {
			if m.loop.outbox.forget(m); m.loop.single {
				m.loop.end()
			}
		}
	}
}
