package report

import (
	"fmt"
	"math"
	"slices"
)

// maxBuckets is about one for each pixel of a chart's width. It is even.
const maxBuckets = 512

// A spread sums up some values. The zero spread has none.
type spread struct {
	count                int
	least, greatest, sum float64
}

func single(value float64) spread {
	return spread{count: 1, least: value, greatest: value, sum: value}
}

func (s *spread) merge(other spread) {
	if s.count == 0 {
		*s = other
	} else if other.count > 0 {
		*s = spread{s.count + other.count, min(s.least, other.least), max(s.greatest, other.greatest), s.sum + other.sum}
	}
}

func (s spread) mean() float64 { return s.sum / float64(s.count) }

// A bucket covers the frames from first to last.
type bucket struct {
	spread
	first, last int
	lost        bool
}

func (b *bucket) extend(later bucket) {
	b.merge(later.spread)
	b.last, b.lost = later.last, b.lost || later.lost
}

// A timeline follows one quantity from frame to frame, in buckets that double in width whenever there are too many.
type timeline struct {
	all     spread
	frames  int
	shift   uint // a bucket holds 1<<shift frames
	buckets []bucket
}

// maxDrawn keeps sums and axes finite.
const maxDrawn = 1e290

// add takes a frame's value, which is NaN if it has none.
func (t *timeline) add(frame *Frame, value float64) {
	b := bucket{first: frame.Number, last: frame.Number, lost: frame.Lost}
	if !frame.Lost && math.Abs(value) < maxDrawn {
		b.spread = single(value)
	}
	if t.frames>>t.shift == maxBuckets {
		for i := range maxBuckets / 2 {
			t.buckets[i] = t.buckets[2*i]
			t.buckets[i].extend(t.buckets[2*i+1])
		}
		t.buckets, t.shift = t.buckets[:maxBuckets/2], t.shift+1
	}
	if t.frames>>t.shift == len(t.buckets) {
		t.buckets = append(t.buckets, b)
	} else {
		t.buckets[len(t.buckets)-1].extend(b)
	}
	t.all.merge(b.spread)
	t.frames++
}

func (t timeline) clone() timeline {
	t.buckets = slices.Clone(t.buckets)
	return t
}

// points gives the quantity in each bucket, taken together with reach neighbours on either side.
func (t *timeline) points(reach int) []point {
	points := make([]point, len(t.buckets))
	for i, own := range t.buckets {
		var around spread
		if own.count > 0 || !own.lost {
			for _, b := range t.buckets[max(i-reach, 0):min(i+reach+1, len(t.buckets))] {
				around.merge(b.spread)
			}
		}
		points[i] = point{x: float64(own.first+own.last) / 2, y: around.mean(), low: around.least, high: around.greatest, lost: own.lost}
	}
	return points
}

// chart draws the quantity against the frame.
func (t *timeline) chart(name, title string, how style) chart {
	c := chart{Name: name, Title: title, XLabel: "frame"}
	if how.wholeX, how.spread = true, t.shift > 0; how.spread {
		c.Note = fmt.Sprintf("mean and range of every %s frames", grouped(1<<t.shift))
	}
	return c.draw(t.points(0), how)
}

// rateChart draws the running mean of a percentage.
func (t *timeline) rateChart(name, title string) chart {
	reach := max(len(t.buckets)/40, 2)
	c := chart{Name: name, Title: title, XLabel: "frame", Note: fmt.Sprintf("over %s frames", grouped((2*reach+1)<<t.shift))}
	return c.draw(t.points(reach), style{wholeX: true, fromZero: true, top: 100})
}
