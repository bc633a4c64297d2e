package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton/actors/cluster/internal/wire"
	"github.com/pixelbaton/baton/messages"
)

// The defaults of [Settings].
const (
	DefaultPatience = 10 * time.Second
	DefaultMemory   = 256 << 20
)

const (
	// A job fails after so many patiences in which workers answered and yet no item got its result.
	stallPatiences = 30

	// farewell is how long an ending job waits for its workers to have freed everything.
	farewell = 2 * time.Second
)

// Settings describe a coordinator.
type Settings struct {
	// ID tells this job from any other that its workers may meet.
	ID uint64

	// Address is where workers reach the coordinator, and Workers where it reaches them, as HOST:PORT.
	Address string
	Workers []string

	// Client receives [Deliver], [Notice] and, last, [Finished].
	Client messages.Address

	// Patience is the silence after which either end gives the other up, and how long a job with no
	// worker waits for one.
	Patience time.Duration

	// Memory is about how many bytes of results may be under way or wait for the client.
	Memory int
}

// The messages to a coordinator's client.
type (
	// Deliver carries the next results. The client answers with [Consumed].
	Deliver struct{ Results [][]byte }

	// A Notice says that a worker was lost, came back or refused the job.
	Notice struct{ Text string }

	// Finished has no error if every result was delivered.
	Finished struct{ Err error }
)

// The messages to a coordinator from its own process.
type (
	// Consumed makes room for more results.
	Consumed struct{ Items int }

	// Kill is the killswitch.
	Kill struct{ Cause error }

	// Unreachable says why a connection to a worker could not be made.
	Unreachable struct{ Address, Cause string }
)

// A Coordinator sees one job through. It starts at its first [Tick].
type Coordinator struct {
	settings Settings
	job      Job
	patience int
	members  []*member
	epochs   uint64
	ledger   ledger

	// Ticks with no worker, with no new result, and since the job ended.
	deserted, stalled, parting int

	ending, finished bool
	err              error

	// These hold for the message in hand.
	now time.Duration
	out Outbox
}

// NewCoordinator makes the coordinator of a job.
func NewCoordinator(job Job, settings Settings) *Coordinator {
	c := &Coordinator{
		settings: settings, job: job, patience: ticksIn(cmp.Or(settings.Patience, DefaultPatience)),
		ledger: ledger{items: job.Items, memory: cmp.Or(settings.Memory, DefaultMemory)},
	}
	for _, address := range settings.Workers {
		c.members = append(c.members, &member{address: actor.NewPID(address, WorkerName), epoch: c.newEpoch()})
	}
	return c
}

func (c *Coordinator) newEpoch() uint64 {
	c.epochs++
	return c.epochs
}

// Handle takes one message. The time of its arrival serves only to measure speeds.
func (c *Coordinator) Handle(now time.Duration, message any, out Outbox) {
	if c.finished {
		return
	}
	c.now, c.out = now, out
	switch m := message.(type) {
	case Tick:
		c.tick()
	case Consumed:
		c.ledger.consumed += m.Items
		c.employAll()
	case Kill:
		c.end(m.Cause)
	case Unreachable:
		if member := c.memberAt(m.Address); member != nil && member.state == sought {
			c.blame(member, m.Cause)
		}
	case *actor.Terminated:
		if member := c.memberAt(m.Who.GetAddress()); member != nil && member.inSession() {
			c.lose(member, "the connection was lost")
		}
	case *wire.Welcome:
		if member := c.memberOf(m.Job, m.Epoch); member != nil && member.state == sought {
			c.invite(member, m.Version)
		}
	case *wire.Report:
		if member := c.memberOf(m.Job, m.Epoch); member != nil && member.inSession() {
			c.hear(member, m)
		}
	}
	c.conclude()
}

func (c *Coordinator) memberAt(address string) *member {
	return c.find(func(m *member) bool { return m.address.Address == address })
}

// memberOf returns nil for an epoch that is over, which is how late results are dropped.
func (c *Coordinator) memberOf(job, epoch uint64) *member {
	return c.find(func(m *member) bool { return job == c.settings.ID && m.epoch == epoch })
}

func (c *Coordinator) find(match func(*member) bool) *member {
	if i := slices.IndexFunc(c.members, match); i >= 0 {
		return c.members[i]
	}
	return nil
}

func (c *Coordinator) tick() {
	for _, m := range c.members {
		c.beat(m)
	}
	c.deserted++
	c.stalled++
	if c.find((*member).inSession) != nil {
		c.deserted = 0
	}
	if c.ledger.awaitsClient() {
		c.stalled = 0
	}
	if c.ending {
		c.parting++
	}
	c.employAll()
}

// conclude ends a job that is done or cannot be, and finishes it once its workers have left.
func (c *Coordinator) conclude() {
	switch {
	case c.ending:
	case c.ledger.delivered == c.job.Items:
		c.end(nil)
	case c.deserted > c.patience, c.find(func(m *member) bool { return m.state != dismissed }) == nil:
		c.end(fmt.Errorf("%w, with %d of %d done%s", ErrNoWorkers, c.ledger.delivered, c.job.Items, c.troubles()))
	case c.stalled > stallPatiences*c.patience:
		c.end(fmt.Errorf("%w that makes progress: no result has come for %v, with %d of %d done%s",
			ErrNoWorkers, time.Duration(c.stalled-1)*TickInterval, c.ledger.delivered, c.job.Items, c.troubles()))
	}
	if c.ending && (c.find((*member).inSession) == nil || c.parting > ticksIn(farewell)) {
		c.finished = true
		c.out.Send(c.settings.Client, Finished{c.err})
	}
}

func (c *Coordinator) troubles() string {
	var text strings.Builder
	for _, m := range c.members {
		cause := m.trouble
		if m.inSession() {
			cause = "it answers, but gives no results"
		}
		fmt.Fprintf(&text, "\n  %s: %s", m.address.Address, cmp.Or(cause, neverAnswered))
	}
	return text.String()
}

func (c *Coordinator) end(err error) {
	if c.ending {
		return
	}
	c.ending, c.err = true, err
	for _, m := range c.members {
		if m.inSession() {
			m.state, m.queue, m.held = leaving, nil, 0
			c.out.Unwatch(m.address)
			c.order(m, leave())
			continue
		}
		if err == nil && m.state == sought && m.silence > ticksIn(farewell) {
			c.blame(m, cmp.Or(m.trouble, neverAnswered))
		}
		m.state = dismissed
	}
}

func (c *Coordinator) notef(format string, args ...any) {
	c.out.Send(c.settings.Client, Notice{fmt.Sprintf(format, args...)})
}
