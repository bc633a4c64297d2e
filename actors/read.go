package actors

import (
	"fmt"
	"slices"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A reading is what the readers of one step made of its results.
type reading struct {
	modules.Reading
	measures []messages.Measure
}

// measures reports whether a route has any result to read.
func (r *route) measures() bool {
	return !r.tiled && slices.ContainsFunc(r.pieces(), func(p piece) bool { return p.plan.Results != nil })
}

// read has the modules interpret their results, up to one that asks for another try. The first step
// is last, so that a module which is not reusable reads no work that another's overflow undoes.
func (s *step) read() {
	pieces := s.route.pieces()
	s.readings = zeroed(s.readings, len(pieces))
	s.call(func() error {
		for i := range pieces {
			s.lastRead = (i + 1) % len(pieces)
			p, reading := &pieces[s.lastRead], &s.readings[s.lastRead]
			if *reading = p.read(s.leases); reading.Rejected {
				break
			} else if !p.accepts(reading) {
				return s.grow(p, reading.Capacity)
			}
		}
		return nil
	}, s.afterReading)
}

func (s *step) afterReading() {
	r, last := s.route, &s.readings[s.lastRead]
	if r.pieces()[s.lastRead].accepts(last) {
		s.publish(s.readings)
		return
	}
	s.discard()
	if last.Rejected && s.lastRead == 0 {
		s.leaveDevice(r.device, &messages.Shortfall{Reason: messages.InputRejected, Device: s.engine.devices[r.device].Name})
	} else {
		s.outcome.Unchained = last.Rejected
		s.tryWhole(r.device)
	}
}

// read calls a step's readers, and joins what they ask of the engine.
func (p *piece) read(leases []messages.Lease) (all reading) {
	for _, result := range p.plan.Results {
		var data []byte
		if result.Slot >= 0 {
			data = leases[p.onHost[result.Slot]].Memory.Bytes()
		}
		one := result.Read(data)
		all.Rejected, all.Capacity, all.Used = all.Rejected || one.Rejected, max(all.Capacity, one.Capacity), max(all.Used, one.Used)
		if one.Records != nil {
			all.Records = one.Records
		}
		if one.Next != nil {
			all.Next = one.Next
		}
		if one.Values != nil {
			all.measures = append(all.measures, messages.Measure{Values: one.Values})
		}
		if !p.accepts(&all) {
			break // its other results are of no use
		}
	}
	return all
}

// accepts reports whether a step's work stands.
func (p *piece) accepts(r *reading) bool {
	return !r.Rejected && r.Capacity <= p.plan.Capacity
}

// grow gives a step whose list overflowed more room, for this run and the next.
func (a *assignment) grow(p *piece, items int) error {
	if p.plan.Capacity < p.capacity {
		return fmt.Errorf("has %d items, and room for at most %d", items, p.plan.Capacity)
	}
	wish := overflow{p.position, items + items/4}
	if a.overflows = append(a.overflows, wish); p.position == a.position {
		a.capacity = wish.items
	}
	return nil
}

// usedBytes returns for each of a route's leases how much of it matters, or 0 if that is all.
func (r *route) usedBytes(spare []int64, readings []reading) []int64 {
	used := zeroed(spare, len(r.needs))
	for i := range readings {
		p, reading := &r.pieces()[i], &readings[i]
		for j := range p.plan.Slots {
			slot, bytes := &p.plan.Slots[j], reading.Used
			if slot.Role != modules.RoleOutput {
				continue
			}
			if list := p.stage.Gives(slot.Port); slot.Port > 0 {
				if bytes = 0; list.Record != nil && slot.Port <= len(reading.Records) {
					bytes = list.ListHeader() + int64(reading.Records[slot.Port-1])*list.RecordBytes()
				}
			}
			used[p.slots[j]] = bytes
		}
	}
	return used
}
