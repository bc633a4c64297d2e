package overload

import (
	"image"
	"math"
	"slices"
)

// A pixel is hot if it stands out in Percent of the frames of a series that has at least LeastFrames.
// It stands out if it is strong, saturated or near the limit.
const (
	LeastFrames = 10
	Percent     = 90
)

const (
	// More steady pixels than maxHot are a picture that stands still.
	maxHot = 1 << 14

	// A frame says nothing of hot pixels if more than one in floodShare is at or near the limit.
	floodShare = 100
)

func mostOf(count, frames int) bool { return 100*count >= Percent*frames }

// A census counts the frames in which each pixel stands out.
type census struct {
	size   image.Point
	frames int
	counts counts

	// steady has the pixels that stood out in most frames so far.
	steady []uint32

	// latest has the pixels of the last frame that were at or near the limit, in order.
	latest []uint32

	// known has the hot pixels of earlier series, with the frames that each has missed since it last stood out.
	known map[uint32]int

	masks maskChanges
}

// add counts a frame, unless it is flooded.
func (c *census) add(strong []uint32, s *stretch, masked int) {
	pixels := c.size.X * c.size.Y
	if s.unlisted > 0 || s.rest.isNear() || len(s.saturated)+len(s.near) > pixels/floodShare+1 || c.frames == math.MaxUint32 {
		return
	}
	c.latest = append(c.latest[:0], s.saturated...)
	for _, pixel := range s.near {
		c.latest = append(c.latest, pixel.index)
	}
	slices.Sort(c.latest)
	c.masks.add(c, masked, func(index uint32) bool { return holds(strong, index) || holds(c.latest, index) })

	if c.counts == nil {
		c.counts = newCounts(pixels)
	}
	c.frames++
	for _, index := range strong {
		c.count(index)
	}
	for _, index := range c.latest {
		if !holds(strong, index) {
			c.count(index)
		}
	}
	c.steady = slices.DeleteFunc(c.steady, func(index uint32) bool { return !mostOf(c.counts.of(index), c.frames) })
}

func holds(sorted []uint32, index uint32) bool {
	_, found := slices.BinarySearch(sorted, index)
	return found
}

func (c *census) count(index uint32) {
	if count := c.counts.add(index); mostOf(count, c.frames) && (c.frames == 1 || !mostOf(count-1, c.frames-1)) {
		c.steady = append(c.steady, index)
	}
}

// tells reports whether the frames so far can tell which pixels are hot.
func (c *census) tells() bool { return c.frames >= LeastFrames && len(c.steady) <= maxHot }

// isHot goes by earlier series until this one can tell.
func (c *census) isHot(index uint32) bool {
	count, frames := c.counts.of(index), c.frames-c.masks.hidden(index)
	if c.tells() && frames >= LeastFrames {
		return mostOf(count, frames)
	}
	_, known := c.known[index]
	return known && mostOf(count+max(LeastFrames-frames, 0), max(frames, LeastFrames))
}

// mayBeHot reports whether a pixel that is not hot acts as if it will be.
func (c *census) mayBeHot(index uint32) bool {
	return c.frames > 0 && (holds(c.latest, index) || 2*c.counts.of(index) >= c.frames)
}

// hot returns the hot pixels in order.
func (c *census) hot() []uint32 {
	hot := slices.Clone(c.steady)
	for index := range c.known {
		hot = append(hot, index)
	}
	for index := range c.masks.pixels {
		hot = append(hot, index)
	}
	hot = slices.DeleteFunc(hot, func(index uint32) bool { return !c.isHot(index) })
	slices.Sort(hot)
	return slices.Compact(hot)
}

// next returns the census with which the next series starts.
func (c *census) next() census {
	known := map[uint32]int{}
	for _, index := range c.hot() {
		missed := 0
		if c.counts.of(index) == 0 {
			missed = c.known[index] + c.frames
		}
		if missed < LeastFrames {
			known[index] = missed
		}
	}
	return census{size: c.size, known: known}
}

// counts has a number for each pixel, in pages that are made on first use, since most series touch few.
type counts []*[pagePixels]uint32

const pagePixels = 256

func newCounts(pixels int) counts { return make(counts, pixels/pagePixels+1) }

func (c counts) of(index uint32) int {
	if page := int(index / pagePixels); page < len(c) && c[page] != nil {
		return int(c[page][index%pagePixels])
	}
	return 0
}

// add returns the new count. That of a pixel beyond the last page stays 0.
func (c counts) add(index uint32) int {
	page := int(index / pagePixels)
	if page >= len(c) {
		return 0
	}
	if c[page] == nil {
		c[page] = new([pagePixels]uint32)
	}
	c[page][index%pagePixels]++
	return int(c[page][index%pagePixels])
}
