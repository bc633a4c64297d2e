package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

// A world runs actors one message at a time, in an order drawn from a seed, on a virtual clock.
type world struct {
	random *rand.Rand // nil: in the order sent, with fixed delays
	now    time.Duration

	mailboxes []*mailbox
	timers    []timer // latest first
	posted    int
	handled   int

	// current is the name of whoever is running, and so the sender of what is posted.
	current string

	// sent and received watch each message of the protocol.
	sent     func(from, to string, message any)
	received func(to string, message any)
}

type timer struct {
	due   time.Duration
	owner string
	fire  func()
}

// delay draws a duration of up to most, with short ones likely and long ones possible.
func (w *world) delay(most time.Duration) time.Duration {
	if w.random == nil {
		return most
	}
	return time.Duration(w.random.Int64N(int64(most)+1)) >> w.random.IntN(6)
}

// at calls fire once the clock has reached a time. Timers of one time fire in the order set.
func (w *world) at(due time.Duration, owner string, fire func()) {
	i, _ := slices.BinarySearchFunc(w.timers, due, func(t timer, due time.Duration) int { return cmp.Compare(due, t.due) })
	w.timers = slices.Insert(w.timers, i, timer{due, owner, fire})
}

// step handles one message or fires one timer. It reports false when there is neither.
func (w *world) step() bool {
	next := w.pick()
	if last := len(w.timers) - 1; last >= 0 && (next == nil || w.random != nil && w.timers[last].due <= w.now) {
		t := w.timers[last]
		w.timers, w.now, w.current = w.timers[:last], max(w.now, t.due), t.owner
		t.fire()
		return true
	}
	if next == nil {
		return false
	}
	w.now, w.current = w.now+time.Microsecond, next.name
	next.deliver()
	return true
}

// pick chooses among the mailboxes that have a message, each by its weight.
func (w *world) pick() (chosen *mailbox) {
	total := 0
	for _, m := range w.mailboxes {
		switch {
		case m.head() == nil:
		case w.random == nil:
			if chosen == nil || m.head().number < chosen.head().number {
				chosen = m
			}
		default:
			if total += m.weight; w.random.IntN(total) < m.weight {
				chosen = m
			}
		}
	}
	return chosen
}

// props gives an actor a mailbox that the world empties.
func (w *world) props(name string) []actor.PropsOption {
	return []actor.PropsOption{actor.WithMailbox(func() actor.Mailbox {
		m := &mailbox{world: w, name: name, weight: 1}
		if w.random != nil {
			// Some actors lag far behind the others.
			m.weight <<= 3 * w.random.IntN(3)
		}
		w.mailboxes = append(w.mailboxes, m)
		return m
	})}
}

// A mailbox keeps Proto.Actor's order: first in, first out, with system messages ahead of the others.
type mailbox struct {
	world   *world
	name    string
	weight  int
	invoker actor.MessageInvoker

	user, system []letter
	suspended    bool
}

type letter struct {
	number  int
	message any
}

func (m *mailbox) PostUserMessage(message any) {
	m.world.posted++
	m.user = append(m.user, letter{m.world.posted, message})
	m.world.sent(m.world.current, m.name, message)
}

func (m *mailbox) PostSystemMessage(message any) {
	m.world.posted++
	m.system = append(m.system, letter{m.world.posted, message})
}

func (m *mailbox) RegisterHandlers(invoker actor.MessageInvoker, _ actor.Dispatcher) {
	m.invoker = invoker
}

func (m *mailbox) Start() {}

func (m *mailbox) UserMessageCount() int { return len(m.user) }

func (m *mailbox) head() *letter {
	switch {
	case len(m.system) > 0:
		return &m.system[0]
	case len(m.user) > 0 && !m.suspended:
		return &m.user[0]
	}
	return nil
}

func (m *mailbox) deliver() {
	message := m.head().message
	defer func() {
		if reason := recover(); reason != nil {
			m.invoker.EscalateFailure(reason, message)
		}
	}()
	if len(m.system) == 0 {
		m.user = m.user[1:]
		m.world.handled++
		m.world.received(m.name, message)
		m.invoker.InvokeUserMessage(message)
		return
	}
	m.system = m.system[1:]
	switch message.(type) {
	case *actor.SuspendMailbox:
		m.suspended = true
	case *actor.ResumeMailbox:
		m.suspended = false
	default:
		m.invoker.InvokeSystemMessage(message)
	}
}

// A verdict keeps the first thing that went wrong in a run.
type verdict struct{ err error }

func (v *verdict) failf(format string, args ...any) {
	if v.err == nil {
		v.err = fmt.Errorf(format, args...)
	}
}
