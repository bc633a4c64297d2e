package stream

import (
	"slices"
	"time"
)

// lookahead is how many messages are held for each of several connections. With more than one, a
// message that is wrongly numbered cannot hold up those behind it.
const lookahead = 4

// How long a message waits for those that the detector may have sent before it. Nothing but a whole series can
// precede a detector's first start, and only a series that runs on past its count has more after its last frame.
const (
	overtakenWait  = 5 * time.Second
	firstStartWait = 250 * time.Millisecond
	lastEndWait    = 50 * time.Millisecond
)

// A lane holds the next messages of one connection, which keeps their order.
type lane struct {
	held []*incoming

	// dead says that it gave nothing for a whole wait, while another was full. Images wait for it no more.
	dead bool
}

// A merge restores the order of messages that a detector dealt out among several connections. It asks the
// open series whose turn it is. A message out of turn waits until every lane is full, since nothing earlier
// can then come, or until its time is up. A full lane is not read, so however far one connection lags, the
// others' messages stay with the detector. One lane alone is full with one message, so nothing waits.
type merge struct {
	lanes []lane
	depth int

	// last is the last start, image or end that passed since the detector connected, if any.
	last mark

	// progress is when the newest message that has passed came. Waits count from there.
	progress time.Duration

	// quiet says that the connections whose lanes have room were just found to have nothing. Only then is a wait over.
	quiet bool
}

func newMerge(connections int) merge {
	if connections > 1 {
		return merge{lanes: make([]lane, connections), depth: lookahead}
	}
	return merge{lanes: make([]lane, 1), depth: 1}
}

func (m *merge) full(l lane) bool { return len(l.held) == m.depth }

func (m *merge) empty() bool {
	return !slices.ContainsFunc(m.lanes, func(l lane) bool { return len(l.held) > 0 })
}

// put takes a message for a lane that is not full.
func (m *merge) put(connection int, r *incoming) {
	l := &m.lanes[connection]
	l.held, l.dead, m.quiet = append(l.held, r), false, false
}

// restart notes that the detector went away, and so may count its series from the beginning again.
func (m *merge) restart() { m.last = mark{} }

// take returns the next message, or nil if it has to wait. With hurry it waits only for quiet.
func (m *merge) take(open *series, listened time.Duration, hurry bool) *incoming {
	if m.last.kind == otherEvent {
		open = nil // that of a detector which has gone
	}
	from, first := m.earliest(open, false)
	if first == nil {
		return nil
	}
	if wait := m.wait(open, first); wait > 0 {
		goesOn := first.kind == imageEvent && m.last.kind != endEvent && first.series == m.last.series
		if slices.ContainsFunc(m.lanes, func(l lane) bool { return !m.full(l) && (!l.dead || !goesOn) }) {
			if !m.quiet || !hurry && listened-max(first.listened, m.progress) < wait {
				return nil
			}
			for i, l := range m.lanes {
				m.lanes[i].dead = wait == overtakenWait && len(l.held) == 0 && slices.ContainsFunc(m.lanes, m.full)
			}
		}
		from, _ = m.earliest(open, true)
	}
	r := m.lanes[from].held[0]
	if m.progress = max(m.progress, r.listened); r.kind != otherEvent && !m.late(open, r) {
		m.last = r.mark()
	}
	m.quiet = m.quiet && !m.full(m.lanes[from])
	m.lanes[from].held = slices.Delete(m.lanes[from].held, 0, 1)
	return r
}

// earliest finds the message that should have been sent first. Any before it in its lane were, whatever they say.
// With unblock, a late message that heads a full lane comes first, since the one that is due may be behind it.
func (m *merge) earliest(open *series, unblock bool) (from int, first *incoming) {
	var least [6]uint64
	for i, l := range m.lanes {
		for j, r := range l.held {
			// Series follow the last one's number upwards and round, so those of a restarted detector come last.
			const overdue, current, later, unknown = 0, 1, 2, 3
			place := [6]uint64{later, r.series - m.last.series, uint64(r.kind), r.number, uint64(j), uint64(r.listened)}
			switch {
			case r.kind == otherEvent && (open == nil || j > 0): // it may follow a start to come, and hurries nothing before it
				place[0] = unknown
			case r.kind == otherEvent || open.awaits(r.event):
				place[0], place[1] = current, 0
			case unblock && j == 0 && m.full(l) && m.late(open, r):
				place[0], place[1] = overdue, r.series
			}
			if first == nil || slices.Compare(place[:], least[:]) < 0 {
				from, first, least = i, r, place
			}
		}
	}
	return from, first
}

// wait returns how long the earliest message waits for others, which is 0 if it is its turn.
func (m *merge) wait(open *series, r *incoming) time.Duration {
	awaited := open.awaits(r.event)
	switch {
	case r.kind == otherEvent && open != nil,
		r.kind == imageEvent && awaited && r.number <= uint64(open.front),
		r.kind == startEvent && m.last.kind == endEvent && r.series == m.last.series+1:
		return 0
	case r.kind == endEvent && awaited && open.frames > 0 && uint64(open.next) == open.frames:
		return lastEndWait
	case r.kind == startEvent && m.last.kind == otherEvent:
		return firstStartWait
	}
	return overtakenWait
}

// late reports whether a message's turn is over. It is early instead if its start is here, as when a detector
// uses a number again.
func (m *merge) late(open *series, r *incoming) bool {
	if r.kind != imageEvent && r.kind != endEvent || open.awaits(r.event) {
		return false
	}
	if r.series >= m.last.series && !open.owns(r.event) {
		return false
	}
	return !slices.ContainsFunc(m.lanes, func(l lane) bool {
		return slices.ContainsFunc(l.held, func(start *incoming) bool { return start.kind == startEvent && start.series == r.series })
	})
}

// discard frees the messages that are held.
func (m *merge) discard() {
	for i, l := range m.lanes {
		for _, r := range l.held {
			r.free()
		}
		m.lanes[i].held = nil
	}
}
