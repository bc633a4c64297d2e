package cluster

import (
	"math"
	"time"

	"github.com/pixelbaton/baton/actors/cluster/internal/wire"
)

const (
	// A worker holds about a horizon of work, in so many assignments, so it never waits for the next.
	horizon     = 250 * time.Millisecond
	assignments = 4

	// recall is about how far back a measured speed looks.
	recall = time.Second

	// An idle worker repeats another's assignment if that would take twice as long and this much more.
	margin = 50 * time.Millisecond

	// untried is what a worker of unknown speed is taken to need for any assignment.
	untried = 2 * time.Second
)

type assignment struct {
	Span

	// covered says that another worker was given it too. The first result counts.
	covered bool
}

// A speed is a moving average over the time in which a worker had work.
type speed struct {
	items, seconds float64

	// since is when it last gave results, or was given work while idle.
	since time.Duration
}

func (s *speed) count(items int, now time.Duration) {
	took := max(now-s.since, time.Microsecond).Seconds()
	kept := recall.Seconds() / (recall.Seconds() + took)
	s.items, s.seconds, s.since = s.items*kept+float64(items), s.seconds*kept+took, now
}

// rate is in items a second, or 0 if unknown.
func (s *speed) rate() float64 {
	if s.items == 0 {
		return 0
	}
	return s.items / s.seconds
}

func (s *speed) timeFor(items int, ifUnknown time.Duration) time.Duration {
	if s.items == 0 {
		return ifUnknown
	}
	return time.Duration(float64(items) / s.rate() * float64(time.Second))
}

func (c *Coordinator) employAll() {
	for _, m := range c.members {
		c.employ(m)
	}
}

// employ tops up a worker's queue.
func (c *Coordinator) employ(m *member) {
	if m.state != working {
		return
	}
	target := c.target(m)
	for m.held < target {
		span := c.ledger.take(max(target/assignments, 1))
		if span.Len() == 0 {
			break
		}
		c.assign(m, span)
	}
	if m.held > 0 {
		return
	}
	for m.held < target {
		late := c.lateFor(m)
		if late == nil {
			break
		}
		late.covered = true
		c.assign(m, c.ledger.trim(late.Span))
	}
}

// target returns how many items a worker should hold: a horizon's worth, but no more than its
// share, by speed, of what is left of the job or of the window.
func (c *Coordinator) target(m *member) int {
	rate, share := m.speed.rate(), 1/float64(len(c.members))
	if rate > 0 {
		total := 0.0
		for _, other := range c.members {
			total += other.speed.rate()
		}
		share = rate / total
	}
	fair := math.Ceil(share * float64(min(c.ledger.undone(), c.ledger.window())))
	return int(min(float64(m.depth)+rate*horizon.Seconds(), fair))
}

func (c *Coordinator) assign(m *member, span Span) {
	if m.held == 0 {
		m.speed.since = c.now
	}
	m.queue, m.held = append(m.queue, assignment{Span: span}), m.held+span.Len()
	c.order(m, &wire.Order{Body: &wire.Order_Assign{Assign: &wire.Assign{First: int64(span.First), End: int64(span.End)}}})
}

// lateFor returns the earliest assignment of another worker that m would finish much sooner.
// So a worker that is slow or hangs holds up neither the window nor the end of the job.
func (c *Coordinator) lateFor(m *member) (late *assignment) {
	for _, holder := range c.members {
		ahead := 0
		for i := range holder.queue {
			a := &holder.queue[i]
			ahead += a.Len()
			if holder == m || a.covered || late != nil && late.First < a.First {
				continue
			}
			theirs := max(holder.speed.timeFor(ahead, 0), c.now-holder.speed.since)
			if left := c.ledger.trim(a.Span).Len(); left > 0 && theirs > 2*m.speed.timeFor(m.held+left, untried)+margin {
				late = a
			}
		}
	}
	return late
}
