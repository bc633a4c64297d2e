package cluster

import (
	"fmt"
	"time"

	"github.com/pixelbaton/baton/actors/cluster/internal/wire"
	"github.com/pixelbaton/baton/messages"
)

type state uint8

const (
	sought    state = iota // it is sent a Hello at every tick
	opening                // it checks the data set
	working                // it takes assignments
	leaving                // it frees what it holds
	dismissed              // it has no further part in this job
)

const (
	maxDepth      = 1024
	neverAnswered = "no answer: is a worker running there, and can it connect to the coordinator's address?"
)

// A member is what a coordinator knows of one worker.
type member struct {
	address messages.Address
	state   state

	// trouble is why it is not working. The client has been told if it is not empty.
	trouble string

	// The session: its epoch, the messages each way, and the ticks since the last report.
	epoch, sent, heard uint64
	silence            int

	// queue holds its assignments in the order given, with held items that still owe a result.
	queue       []assignment
	held, depth int
	speed       speed
}

func (m *member) inSession() bool { return m.state != sought && m.state != dismissed }

func leave() *wire.Order { return &wire.Order{Body: &wire.Order_Leave{Leave: &wire.Leave{}}} }

func (c *Coordinator) order(m *member, order *wire.Order) {
	order.Coordinator, order.Job, order.Epoch, order.Sequence = c.settings.Address, c.settings.ID, m.epoch, m.sent
	m.sent++
	c.out.Send(m.address, order)
}

// beat sends a member its message of the tick.
func (c *Coordinator) beat(m *member) {
	m.silence++
	switch {
	case m.state == dismissed:
	case m.state == sought:
		c.out.Send(m.address, &wire.Hello{Version: wire.Version, Coordinator: c.settings.Address, Job: c.settings.ID, Epoch: m.epoch})
	case m.state == leaving:
		c.order(m, leave())
	case m.silence > c.patience:
		c.lose(m, fmt.Sprintf("it was silent for %v", time.Duration(c.patience)*TickInterval))
	default:
		c.order(m, &wire.Order{})
	}
}

func (c *Coordinator) invite(m *member, version uint32) {
	if version != wire.Version {
		c.dismiss(m, fmt.Sprintf("it speaks version %d of the protocol, and this program version %d", version, wire.Version))
		return
	}
	m.state, m.silence = opening, 0
	c.out.Watch(m.address)
	c.order(m, &wire.Order{Body: &wire.Order_Join{Join: &wire.Join{
		Description: c.job.Description, Items: int64(c.job.Items), Fingerprint: c.job.Fingerprint, Patience: int64(c.patience),
	}}})
}

func (c *Coordinator) hear(m *member, report *wire.Report) {
	inOrder := report.Sequence == m.heard
	m.heard, m.silence = m.heard+1, 0
	switch left := report.GetLeft(); {
	case len(left.GetRefusal()) > 0:
		c.dismiss(m, string(left.Refusal))
	case left != nil:
		c.lose(m, "it dropped the job")
	case m.state == leaving:
	case !inOrder:
		c.lose(m, "a message was lost")
	case report.GetReady() != nil:
		c.admit(m, report.GetReady())
	case report.GetResults() != nil:
		c.accept(m, report.GetResults())
	}
}

func (c *Coordinator) admit(m *member, ready *wire.Ready) {
	if m.trouble != "" {
		c.notef("worker %s has joined", m.address.Address)
	}
	m.state, m.trouble, m.depth = working, "", int(min(max(ready.Depth, 1), maxDepth))
	c.employ(m)
}

func (c *Coordinator) accept(m *member, results *wire.Results) {
	count := len(results.Results)
	if len(m.queue) == 0 || results.First != int64(m.queue[0].First) || count == 0 || count > m.queue[0].Len() {
		c.dismiss(m, "it sent results that it was not asked for")
		return
	}
	if m.queue[0].First += count; m.queue[0].Len() == 0 {
		m.queue = m.queue[1:]
	}
	m.held -= count
	m.speed.count(count, c.now)
	if c.ledger.record(int(results.First), results.Results) {
		c.stalled = 0
	}
	if ready := c.ledger.takeReady(); len(ready) > 0 {
		c.out.Send(c.settings.Client, Deliver{ready})
	}
	c.employ(m)
}

// lose ends a member's session, and seeks it again in a new epoch.
func (c *Coordinator) lose(m *member, cause string) {
	if m.state == leaving {
		m.state = dismissed
		return
	}
	c.blame(m, cause)
	c.release(m, sought)
}

func (c *Coordinator) dismiss(m *member, cause string) {
	m.trouble = cause
	c.release(m, dismissed)
	// The last one's cause is in the job's error.
	if c.ending || c.find(func(m *member) bool { return m.state != dismissed }) != nil {
		c.notef("worker %s refused the job: %s", m.address.Address, cause)
	}
}

func (c *Coordinator) release(m *member, next state) {
	if m.inSession() {
		c.out.Unwatch(m.address)
		c.order(m, leave())
	}
	for _, a := range m.queue {
		c.ledger.giveBack(a.Span)
	}
	*m = member{address: m.address, state: next, trouble: m.trouble, epoch: c.newEpoch()}
	c.employAll()
}

func (c *Coordinator) blame(m *member, cause string) {
	if m.trouble == "" {
		c.notef("going on without worker %s until it answers: %s", m.address.Address, cause)
	}
	m.trouble = cause
}
