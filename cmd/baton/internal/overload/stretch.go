package overload

import (
	"fmt"
	"slices"
	"time"
)

// A span is a part of a series.
type span struct {
	from, to     int // count the frames that the watch took before it, and up to its end
	first, last  int // the frames' numbers
	began, ended time.Time
}

func (s *span) join(later span) {
	s.to, s.first, s.last, s.ended = later.to, min(s.first, later.first), max(s.last, later.last), later.ended
}

func (s span) frameNumbers() string {
	if s.first == s.last {
		return fmt.Sprintf("frame %d", s.first)
	}
	return fmt.Sprintf("frames %d to %d", s.first, s.last)
}

// A nearPixel is a valid one near its limit.
type nearPixel struct {
	index uint32
	peak  peak
}

// A stretch is frames in a row that have the same pixels at the limit, and the same near it.
type stretch struct {
	span
	saturated []uint32
	near      []nearPixel

	// Of the pixels whose places are unknown, unlisted counts the saturated ones, and rest is the greatest valid one.
	unlisted int
	rest     peak
}

// weight measures the memory that it takes, and the time to judge it, in pixels.
func (s *stretch) weight() int { return 16 + len(s.saturated) + len(s.near) }

// extend takes in a later stretch, if that follows at once and is alike.
func (s *stretch) extend(later *stretch) bool {
	if s.to != later.from || s.unlisted != later.unlisted || s.rest.isNear() != later.rest.isNear() || !slices.Equal(s.saturated, later.saturated) ||
		!slices.EqualFunc(s.near, later.near, func(a, b nearPixel) bool { return a.index == b.index }) {
		return false
	}
	s.join(later.span)
	s.rest.raise(later.rest)
	for i := range s.near {
		s.near[i].peak.raise(later.near[i].peak)
	}
	return true
}
