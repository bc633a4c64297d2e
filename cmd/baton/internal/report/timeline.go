package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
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
	peak        int // the frame of the greatest value
	lost        bool
}

func (b *bucket) extend(later bucket) {
	if later.count > 0 && (b.count == 0 || later.greatest > b.greatest) {
		b.peak = later.peak
	}
	b.merge(later.spread)
	b.last, b.lost = later.last, b.lost || later.lost
}

// A timeline follows one quantity from frame to frame, in buckets that double in width whenever there are too many.
type timeline struct {
	all     spread
	added   int
	span    int  // the most frames that one value stands for
	shift   uint // a bucket holds 1<<shift values
	buckets []bucket

	fractions bool // some values are not whole, as the counts of floats
}

// maxDrawn keeps sums and axes finite.
const maxDrawn = 1e290

// add takes a frame's value, which is NaN if it has none.
func (t *timeline) add(frame *Frame, value float64) {
	b := bucket{first: frame.Number, last: frame.Number + frame.span() - 1, peak: frame.Number, lost: frame.Lost}
	if !frame.Lost && math.Abs(value) < maxDrawn {
		b.spread, t.fractions = single(value), t.fractions || value != math.Round(value)
	}
	if t.added>>t.shift == maxBuckets {
		t.halve()
	}
	if t.added>>t.shift == len(t.buckets) {
		t.buckets = append(t.buckets, b)
	} else {
		t.buckets[len(t.buckets)-1].extend(b)
	}
	t.all.merge(b.spread)
	t.added, t.span = t.added+1, max(t.span, frame.span())
}

// halve joins the buckets in pairs.
func (t *timeline) halve() {
	for i, b := range t.buckets {
		if i%2 == 0 {
			t.buckets[i/2] = b
		} else {
			t.buckets[i/2].extend(b)
		}
	}
	t.buckets, t.shift = t.buckets[:(len(t.buckets)+1)/2], t.shift+1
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
	c := chart{Name: name, Title: title}
	if t.fractions {
		how.wholeY, how.anyScale = false, true
	}
	if how.spread = t.shift > 0; how.spread {
		c.Note = fmt.Sprintf("mean and range of every %s frames", spell.Number(t.span<<t.shift))
	} else if t.span > 1 {
		c.Note = fmt.Sprintf("sums of %s frames", spell.Number(t.span))
	}
	return t.draw(c, t.points(0), how)
}

// rateChart draws the running mean of a percentage.
func (t *timeline) rateChart(name, title string) chart {
	reach := max(len(t.buckets)/40, 2)
	c := chart{Name: name, Title: title, Note: fmt.Sprintf("over %s frames", spell.Number((2*reach+1)*t.span<<t.shift))}
	c = t.draw(c, t.points(reach), style{fromZero: true, top: 100})
	c.Frames.Rate = true
	return c
}

func (t *timeline) draw(c chart, points []point, how style) chart {
	c.XLabel, c.Frames = "frame", &frameAxis{First: t.buckets[0].first, Last: t.buckets[len(t.buckets)-1].last, Span: t.span, buckets: t.buckets}
	how.wholeX = true
	return c.draw(points, how)
}

// A frameAxis lets the live page open the frames of a chart.
type frameAxis struct {
	First, Last, Span int
	Rate              bool // a frame's own value is not what is drawn
	buckets           []bucket
}

// Peaks lists FRAME:VALUE for the greatest value of each bucket, which is empty if there is none.
func (a *frameAxis) Peaks() string {
	var text []byte
	for _, b := range a.buckets {
		text = append(strconv.AppendInt(text, int64(b.peak), 10), ':')
		if b.count > 0 {
			text = strconv.AppendFloat(text, b.greatest, 'g', 10, 64)
		}
		text = append(text, ' ')
	}
	return string(text[:len(text)-1])
}
