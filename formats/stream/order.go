package stream

import (
	"maps"
	"slices"
	"time"
)

// A frame that overtook others waits for them at most reorderWait, and at most reorderFrames wait. They
// may take the whole backlog, and however small that is, leastReorderBytes or leastReorderFrames.
const (
	reorderWait        = time.Second
	reorderFrames      = 1024
	leastReorderFrames = 16
	leastReorderBytes  = 64 << 20
)

// One corrupt number must not make the frames before it missing. So one that is more than plainJump
// past the others is in doubt until a higher one follows, and one more than maxJump is believed only if
// it was announced.
const (
	plainJump = 16
	maxJump   = 1 << 16
)

// An order holds the frames of a series that came before their turn.
type order struct {
	next    int // the first frame that has not been queued
	front   int // the one after the highest that is not in doubt
	waiting map[int]arrival

	// Of those that wait: how many are in doubt, how many keep their message, and what those cost.
	doubts, parcels int
	cost            int64
}

func (o *order) put(number int, a arrival) {
	o.waiting[number] = a
	o.count(a, 1)
	if !a.doubted {
		o.front = max(o.front, number+1)
	}
}

func (o *order) take(number int) arrival {
	a := o.waiting[number]
	delete(o.waiting, number)
	o.count(a, -1)
	return a
}

func (o *order) count(a arrival, sign int) {
	if a.doubted {
		o.doubts += sign
	}
	if a.parcel != nil && !a.skipped {
		o.parcels, o.cost = o.parcels+sign, o.cost+int64(sign)*a.parcel.cost.Load()
	}
}

func (o *order) first() int { return slices.Min(slices.Collect(maps.Keys(o.waiting))) }

// awaits reports whether a message is the series' end, or one of its frames that is not late.
func (s *series) awaits(e event) bool {
	return s.owns(e) && (e.kind == endEvent || e.kind == imageEvent && e.number >= uint64(s.next))
}

// expects reports whether a frame is neither late, nor a repeat, nor absurdly numbered.
func (s *series) expects(number uint64) bool {
	reach := s.front + maxJump
	if s.frames > 0 && uint64(s.front) <= s.frames {
		reach = s.front + plainJump
	}
	if number < uint64(s.next) || number >= max(s.frames, uint64(reach)) {
		return false
	}
	earlier, repeat := s.waiting[int(number)]
	return !repeat || earlier.doubted && !s.doubtful(int(number))
}

// doubtful allows no jump at all over the announced end.
func (s *series) doubtful(number int) bool {
	return number > s.front+plainJump || number > s.front && s.frames > 0 && uint64(number) >= s.frames
}

// add takes a frame that the series expects.
func (s *series) add(number int, a arrival) {
	if s.began.IsZero() {
		s.began = a.time
	}
	if _, wrong := s.waiting[number]; wrong {
		s.reject(number)
	}
	if s.doubts > 0 {
		s.believeBefore(number)
	}
	a.doubted = s.doubtful(number)
	s.put(number, a)
	s.advance()
	for len(s.waiting) > reorderFrames || s.parcels > leastReorderFrames && s.cost > max(s.backlog, leastReorderBytes) {
		s.skip()
	}
}

// believeBefore ends the doubt about the frames that a number follows closely.
func (s *series) believeBefore(number int) {
	for earlier, a := range s.waiting {
		if a.doubted && earlier < number && number-earlier <= reorderFrames {
			s.count(a, -1)
			a.doubted = false
			s.put(earlier, a)
		}
	}
}

func (s *series) reject(number int) {
	a := s.take(number)
	if s.stray(uint64(number), a.stored()); a.parcel != nil {
		a.parcel.release()
	}
}

func (s *series) advance() {
	for a, ok := s.waiting[s.next]; ok && !a.doubted; a, ok = s.waiting[s.next] {
		s.deliver(s.take(s.next))
	}
}

// skip gives up the frames before the first that is waiting, unless nothing speaks for that one's number.
func (s *series) skip() {
	first := s.first()
	if first > s.next && s.waiting[first].doubted && uint64(first) >= s.frames {
		s.reject(first)
		return
	}
	if first > s.next {
		s.missUntil(first, errNeverCame)
	}
	s.deliver(s.take(first))
	s.front = max(s.front, s.next)
	s.advance()
}

// expire lets go of the frames that have waited long enough.
func (s *series) expire(listened time.Duration) {
	last := -1
	for number, a := range s.waiting {
		if !a.doubted && listened-a.listened >= reorderWait {
			last = max(last, number)
		}
	}
	for s.next <= last {
		s.skip()
	}
}

func (s *series) flush() {
	for len(s.waiting) > 0 {
		s.skip()
	}
}
