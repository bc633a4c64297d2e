package actors

import (
	"time"

	"github.com/pixelbaton/baton/messages"
)

const (
	// A new measurement moves a device's pace by this fraction of the difference.
	paceWeight = 1.0 / 8

	// A device's pace is multiplied by this each time it is passed over while idle, so that one bad
	// measurement does not keep it unused for good.
	paceDecay = 1 - 1.0/4096

	// The CPU gets no runs while the GPUs together are so many times as fast. Its cores and its
	// memory's bandwidth then gain more by feeding them.
	outpaced = 2
)

// A placer sends each run to the device that will finish it soonest.
type placer struct {
	candidates []candidate
}

type candidate struct {
	id      messages.DeviceID
	pace    float64 // nanoseconds a pixel
	doubt   float64 // the share of that which has decayed since its last run
	samples int
	queued  int // pixels
	out     bool
}

// place picks a device for so many pixels of work, and counts them as queued there.
// It picks the preferred one, where the inputs lie, if there is such a one in use.
func (p *placer) place(pixels int, preferred *messages.DeviceID) messages.DeviceID {
	var best *candidate
	for i := range p.candidates {
		c := &p.candidates[i]
		if c.out {
			continue
		}
		if preferred != nil && c.id == *preferred {
			best = c
			break
		}
		if c.queued == 0 {
			c.doubt = 1 - (1-c.doubt)*paceDecay
		}
		if c.id == messages.Host && p.outpaces(c) {
			continue
		}
		if best == nil || c.sooner(best, pixels) {
			best = c
		}
	}
	if best == nil {
		return messages.Host
	}
	best.queued, best.doubt = best.queued+pixels, 0
	return best.id
}

func (p *placer) outpaces(cpu *candidate) bool {
	var speed float64
	for _, c := range p.candidates {
		if !c.out && c.id != messages.Host && c.measured() {
			speed += 1 / c.pace
		}
	}
	return cpu.measured() && speed*cpu.expectedPace() > outpaced
}

// expectedPace is the pace that it was measured at, less what has decayed.
func (c *candidate) expectedPace() float64 { return c.pace * (1 - c.doubt) }

// measured reports whether the pace can be trusted. A device's first run also loads its kernels.
func (c *candidate) measured() bool {
	return c.samples > 1
}

func (c *candidate) sooner(other *candidate, pixels int) bool {
	if c.rank() != other.rank() {
		return c.rank() < other.rank()
	}
	if c.measured() {
		return c.expectedPace()*float64(c.queued+pixels) < other.expectedPace()*float64(other.queued+pixels)
	}
	return c.queued < other.queued
}

// rank has a device of unknown pace tried with one run at a time.
func (c *candidate) rank() int {
	switch {
	case c.measured():
		return 1
	case c.queued == 0:
		return 0
	case c.id != messages.Host:
		return 2
	default:
		return 3
	}
}

// done takes a run's pixels off a device's queue. busy is 0 if the run says nothing of its pace.
func (p *placer) done(id messages.DeviceID, pixels int, busy time.Duration) {
	c := p.find(id)
	if c == nil {
		return
	}
	c.queued = max(c.queued-pixels, 0)
	if busy == 0 {
		return
	}
	if pace := float64(busy) / float64(pixels); c.measured() {
		c.pace += (pace - c.pace) * paceWeight
	} else {
		c.pace = pace
	}
	c.samples++
}

// helpers returns the GPUs in use other than one.
func (p *placer) helpers(of messages.DeviceID) (ids []messages.DeviceID) {
	for _, c := range p.candidates {
		if !c.out && c.id != of && c.id != messages.Host {
			ids = append(ids, c.id)
		}
	}
	return ids
}

func (p *placer) retire(id messages.DeviceID) {
	if c := p.find(id); c != nil {
		c.out = true
	}
}

func (p *placer) retired(id messages.DeviceID) bool {
	c := p.find(id)
	return c != nil && c.out
}

func (p *placer) find(id messages.DeviceID) *candidate {
	for i := range p.candidates {
		if p.candidates[i].id == id {
			return &p.candidates[i]
		}
	}
	return nil
}
