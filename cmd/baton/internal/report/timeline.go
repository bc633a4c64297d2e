package report

import "math"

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

func (s spread) point(x float64) point {
	if s.count == 0 {
		return point{x: x, y: math.NaN()}
	}
	return point{x: x, y: s.sum / float64(s.count), low: s.least, high: s.greatest}
}

// The quantities that are followed from frame to frame.
const (
	ofCounts = iota
	ofSpots
	ofHits
	ofResolution
	quantities
)

type bucket struct {
	values [quantities]spread
	lost   int
}

func (b *bucket) merge(other bucket) {
	for i := range b.values {
		b.values[i].merge(other.values[i])
	}
	b.lost += other.lost
}

// A timeline keeps frames in buckets, which double in width whenever there are too many.
type timeline struct {
	first, frames int
	shift         uint // a bucket holds 1<<shift frames
	buckets       []bucket
}

func bucketOf(frame Frame) (b bucket) {
	if frame.Lost {
		return bucket{lost: 1}
	}
	b.values[ofCounts], b.values[ofSpots], b.values[ofHits] = single(float64(frame.Counts)), single(float64(frame.Spots)), single(0)
	if frame.Hit {
		b.values[ofHits] = single(100)
	}
	if frame.Resolution > 0 {
		b.values[ofResolution] = single(frame.Resolution)
	}
	return b
}

func (t *timeline) add(frame Frame) {
	if t.frames == 0 {
		t.first = frame.Number
	}
	if t.frames>>t.shift == maxBuckets {
		for i := range maxBuckets / 2 {
			t.buckets[i] = t.buckets[2*i]
			t.buckets[i].merge(t.buckets[2*i+1])
		}
		t.buckets, t.shift = t.buckets[:maxBuckets/2], t.shift+1
	}
	if t.frames>>t.shift == len(t.buckets) {
		t.buckets = append(t.buckets, bucket{})
	}
	t.buckets[len(t.buckets)-1].merge(bucketOf(frame))
	t.frames++
}

// middle returns the frame number at the middle of a bucket.
func (t *timeline) middle(bucket int) float64 {
	last := min((bucket+1)<<t.shift, t.frames) - 1
	return float64(t.first) + float64(bucket<<t.shift+last)/2
}

// points gives a quantity in each bucket, taken together with reach neighbours on either side.
func (t *timeline) points(quantity, reach int) []point {
	points := make([]point, len(t.buckets))
	for i, own := range t.buckets {
		var around spread
		if own.values[quantity].count > 0 {
			for _, b := range t.buckets[max(i-reach, 0):min(i+reach+1, len(t.buckets))] {
				around.merge(b.values[quantity])
			}
		}
		points[i] = around.point(t.middle(i))
		points[i].lost = own.lost > 0
	}
	return points
}
