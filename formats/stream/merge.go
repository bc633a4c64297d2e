package stream

import (
	"slices"
	"time"
)

// lookahead is how many messages are held for each of several connections. With more than one, a
// message that is wrongly numbered cannot hold up those behind it.
const lookahead = 4

// overtakenWait is how long a message waits for those that the detector sent before it, and that may be lost.
const overtakenWait = 5 * time.Second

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
	l.held, l.dead = append(l.held, r), false
}

// restart notes that the detector went away, and so may count its series from the beginning again.
func (m *merge) restart() { m.last = mark{} }

// take returns the next message, or nil if it has to wait. With hurry it does not.
func (m *merge) take(open *series, listened time.Duration, hurry bool) *incoming {
	if m.last.kind == otherEvent {
		open = nil // that of a detector which has gone
	}
	from, first := m.earliest(open)
	if first == nil {
		return nil
	}
	wait := m.wait(open, first)
	if wait == 0 {
		return m.pass(from)
	}
	goesOn := first.kind == imageEvent && m.last.kind != endEvent && first.series == m.last.series
	if !hurry && slices.ContainsFunc(m.lanes, func(l lane) bool { return !m.full(l) && (!l.dead || !goesOn) }) {
		if listened-max(first.listened, m.progress) < wait {
			return nil
		}
		for i, l := range m.lanes {
			m.lanes[i].dead = len(l.held) == 0 && slices.ContainsFunc(m.lanes, m.full)
		}
	}
	if late := slices.IndexFunc(m.lanes, func(l lane) bool { return len(l.held) > 0 && m.late(open, l.held[0]) }); late >= 0 {
		return m.pass(late)
	}
	return m.pass(from)
}

// earliest finds the message that should have been sent first. Any before it in its lane were, whatever they say.
func (m *merge) earliest(open *series) (from int, first *incoming) {
	var least place
	for i, l := range m.lanes {
		for _, r := range l.held {
			if p := m.place(open, r); first == nil || slices.Compare(p[:], least[:]) < 0 {
				from, first, least = i, r, p
			}
		}
	}
	return from, first
}

// A place sorts messages: the open series, then the others from the last one's number upwards and round.
type place [5]uint64

func (m *merge) place(open *series, r *incoming) place {
	const current, later, unknown = 0, 1, 2
	switch {
	case r.kind == otherEvent && open == nil: // it may follow a start that is still to come
		return place{unknown}
	case r.kind == otherEvent:
		return place{current}
	case open.awaits(r.event):
		return place{current, 0, uint64(r.kind), r.number, uint64(r.listened)}
	}
	return place{later, r.series - m.last.series, uint64(r.kind), r.number, uint64(r.listened)}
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
		return heartbeat // only a series that runs on past its count has more
	case r.kind == startEvent && m.last.kind == otherEvent:
		return 5 * heartbeat // only a whole series could come before it
	}
	return overtakenWait
}

// late reports whether a message's turn is over. It would sort last, and block its lane. It is early
// instead if its start is here, as when a detector uses a number again.
func (m *merge) late(open *series, r *incoming) bool {
	if r.kind != imageEvent && r.kind != endEvent || open.awaits(r.event) {
		return false
	}
	if r.series >= m.last.series && !(r.kind == imageEvent && open.owns(r.event)) {
		return false
	}
	return !slices.ContainsFunc(m.lanes, func(l lane) bool {
		return slices.ContainsFunc(l.held, func(start *incoming) bool { return start.kind == startEvent && start.series == r.series })
	})
}

func (m *merge) pass(connection int) *incoming {
	l := &m.lanes[connection]
	r := l.held[0]
	l.held = slices.Delete(l.held, 0, 1)
	if m.progress = max(m.progress, r.listened); r.kind != otherEvent {
		m.last = r.mark()
	}
	return r
}

// discard frees the messages that are held.
func (m *merge) discard() {
	for i := range m.lanes {
		for len(m.lanes[i].held) > 0 {
			m.pass(i).free()
		}
	}
}
