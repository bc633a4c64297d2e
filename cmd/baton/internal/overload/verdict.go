package overload

import (
	"slices"
	"time"
)

// An overload has passed after so many frames without it, once it has had the time to show on a page.
const (
	cleanFrames = 10
	cleanTime   = 2 * time.Second
)

// maxEpisodes is how many of each kind a series has. Beyond that the oldest are joined.
const maxEpisodes = 16

// The kinds of episode, the worse first.
const (
	overloaded = iota
	nearlyOverloaded
	kinds
)

// An Episode is an overload from its first frame until it passed.
type Episode struct {
	Time time.Time
	Text string
}

type episode struct {
	span
	total Total // of the frames that had the overload

	// certain says that hot pixels cannot explain it all, and doubt says so to the user if they may.
	certain bool
	doubt   string
}

func (e *episode) hasPassed(frames int, now time.Time) bool {
	return frames-e.to >= cleanFrames && now.Sub(e.ended) >= cleanTime
}

func (e *episode) join(later *episode) {
	e.span.join(later.span)
	e.total.Merge(later.total)
	e.certain = e.certain || later.certain
}

// A verdict is what some stretches come to without their hot pixels.
type verdict struct {
	total    Total
	episodes [kinds][]episode
}

func (v verdict) clone() *verdict {
	for kind := range kinds {
		v.episodes[kind] = slices.Clone(v.episodes[kind])
	}
	return &v
}

// add takes the next stretch.
func (v *verdict) add(s *stretch, c *census) {
	e, kind := episode{span: s.span, total: Total{frames: s.to - s.from, peak: s.rest}}, overloaded
	saturated := s.unlisted
	e.certain = saturated > 0
	for _, index := range s.saturated {
		if !c.isHot(index) {
			saturated, e.certain = saturated+1, e.certain || !c.mayBeHot(index)
		}
	}
	if saturated > 0 {
		e.total.Overloaded, e.total.least, e.total.most = e.total.frames, saturated, saturated
	} else {
		kind, e.certain = nearlyOverloaded, s.rest.isNear()
		for _, pixel := range s.near {
			if !c.isHot(pixel.index) {
				e.total.peak.raise(pixel.peak)
				e.certain = e.certain || !c.mayBeHot(pixel.index)
			}
		}
		if !e.total.peak.isNear() {
			return
		}
	}
	v.total.Merge(e.total)
	v.episodes[kind] = withEpisode(v.episodes[kind], &e)
}

func withEpisode(episodes []episode, e *episode) []episode {
	n := len(episodes)
	if n > 0 && !episodes[n-1].hasPassed(e.from, e.began) {
		episodes[n-1].join(e)
		return episodes
	}
	if n == maxEpisodes {
		episodes[0].join(&episodes[1])
		episodes = slices.Delete(episodes, 1, 2)
	}
	return append(episodes, *e)
}
