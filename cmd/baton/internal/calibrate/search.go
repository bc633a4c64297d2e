package calibrate

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	// fewestPoints make a ring.
	fewestPoints = 6

	// farthest is the factor by which the given distance may be wrong.
	farthest = 2.2

	// likelyTilt is how far from the given ones the tilts are expected.
	likelyTilt = 5 * degree
)

// A candidate is one way to number the rings. Its merit is a log-likelihood in which a whole ring counts once.
type candidate struct {
	pose  pose
	merit float64
}

// search takes each of a few circles for each ring that it could be, adds the other rings, and returns the
// pose that explains the crossings best. It also returns a rival, if one numbers them otherwise and does as well.
func (m *mount) search(ctx context.Context, crossings []crossing, rings pattern) (best, rival *candidate) {
	const highest, high, clearLead = 6, 20, 1.5
	circles, points := m.circles(ranked(crossings, highest, 800)), ranked(crossings, high, 1000)
	whole := 0
	var all []candidate
	for _, c := range circles {
		whole = max(whole, len(c.points))
		angle := m.angleOf(c, pose{})
		for _, ring := range rings {
			// A circle's centre is not yet known, so that its radius is rough.
			factor := math.Tan(min(angle, 80*degree)) / math.Tan(min(ring, 80*degree))
			if factor > farthest || factor < 1/farthest || math.Abs(ring-angle) > 25*degree || ctx.Err() != nil {
				continue
			}
			if grown, ok := m.grow(m.scaled(factor), c, ring, points, rings); ok {
				all = append(all, candidate{grown, m.likelihood(grown, points, rings)})
			}
		}
	}
	if all == nil {
		return nil, nil
	}
	for i := range all {
		all[i].merit = all[i].merit/float64(min(whole, sectors)) + m.plausibility(all[i].pose)
	}
	slices.SortStableFunc(all, func(a, b candidate) int { return cmp.Compare(b.merit, a.merit) })
	for i, other := range all {
		if other.merit > all[0].merit-clearLead && m.disagree(all[0].pose, other.pose, points, rings) {
			return &all[0], &all[i]
		}
	}
	return &all[0], nil
}

// ranked returns at most so many points, evenly chosen from the highest few of each sector.
func ranked(crossings []crossing, few, most int) (points []point) {
	high := slices.DeleteFunc(slices.Clone(crossings), func(c crossing) bool { return c.rank >= few })
	most = min(most, len(high))
	slices.SortStableFunc(high, func(a, b crossing) int { return a.rank - b.rank })
	for i := range most {
		points = append(points, high[i*len(high)/most].point)
	}
	return points
}

func (m *mount) angleOf(c circle, p pose) (mean float64) {
	place := m.at(p)
	for _, on := range c.points {
		mean += place.see(on.x, on.y).angle / float64(len(c.points))
	}
	return mean
}

// A match is a point that is taken for a ring's. It lies offset pixels outside it, and could lie doubt pixels off.
type match struct {
	slopes               pose
	offset, sigma, doubt float64
}

// grow fits a circle as one ring. Then it adds the points whose ring the fit so far leaves in no doubt, and
// fits again, so that it reaches closely spaced rings only when it can tell them apart.
func (m *mount) grow(p pose, first circle, angle float64, points []point, rings pattern) (_ pose, ok bool) {
	const firstRounds, rounds, gate = 3, 10, 3
	var covariance *mat.SymDense
	matches := make([]match, 0, len(points))
	for round, before := 0, 0; round < firstRounds+rounds; round++ {
		place := m.at(p)
		if matches = matches[:0]; round < firstRounds {
			for _, on := range first.points {
				s := place.see(on.x, on.y)
				offset := s.beyond(angle)
				matches = append(matches, match{s.slopes, offset, max(on.sigma, first.tolerance/2), first.tolerance + math.Abs(offset)})
			}
		} else {
			for _, on := range points {
				s := place.see(on.x, on.y)
				ring, next := rings.nearest(s.angle)
				// The errors of a ring's points are not independent, so the fit is less sure than it seems.
				offset, doubt := s.beyond(rings[ring]), math.Sqrt(square(on.sigma)+4*varianceOf(s.slopes[:], covariance))
				if math.Abs(offset) < gate*doubt && next/s.perPixel > gate*doubt {
					matches = append(matches, match{s.slopes, offset, on.sigma, doubt})
				}
			}
		}
		var step []float64
		if step, covariance = m.settle(p, matches); step == nil {
			return p, false
		}
		if p = p.plus(step); round > firstRounds && len(matches) <= before+before/50 {
			break
		}
		before = len(matches)
	}
	moved := m.at(p).pivot.Length() / m.pivot.Length()
	return p, moved < 1.2*farthest && moved > 1/(1.2*farthest) && math.Hypot(p[tiltX], p[tiltY]) < 45*degree
}

// settle returns the step that fits matches, or nil. It trusts those that stay far off less with each pass.
func (m *mount) settle(from pose, matches []match) (step []float64, covariance *mat.SymDense) {
	if len(matches) < fewestPoints {
		return nil, nil
	}
	step = make([]float64, len(from))
	for share := 1.0; share > 0.05 && step != nil; share /= 3 {
		fit := newSquares(len(from))
		m.restrain(fit, from, likelyTilt)
		for i := range matches {
			on := &matches[i]
			left := (on.offset + floats.Dot(on.slopes[:], step)) / max(on.sigma, share*on.doubt)
			fit.add(on.slopes[:], -on.offset, 1/square(on.sigma*(1+left*left/6)))
		}
		step, covariance = fit.solve()
	}
	return step, covariance
}

// likelihood compares the rings of a pose with chance. Rings that lie close together would meet any point,
// and so count for little.
func (m *mount) likelihood(p pose, points []point, rings pattern) (sum float64) {
	const stray = 0.2
	place := m.at(p)
	for _, on := range points {
		s := place.see(on.x, on.y)
		ring, _ := rings.nearest(s.angle)
		inner, outer := rings.neighbours(ring)
		room := max((outer-inner)/2/s.perPixel/(on.sigma*math.Sqrt(2*math.Pi)), 1)
		sum += math.Log(stray + (1-stray)*room*math.Exp(-square(s.beyond(rings[ring])/on.sigma)/2))
	}
	return sum
}

// plausibility favours the poses near the given one, with long tails since that may be far out.
func (m *mount) plausibility(p pose) float64 {
	const likelyShift, likelyShare = 30, 0.1
	return -2*math.Log1p(square(math.Log(m.at(p).pivot.Length()/m.pivot.Length())/likelyShare)) -
		2*math.Log1p(square(math.Hypot(p[tiltX], p[tiltY])/likelyTilt)) - math.Log1p(square(math.Hypot(p[shiftX], p[shiftY])/likelyShift))
}

// disagree reports whether two poses give most points to different rings.
func (m *mount) disagree(a, b pose, points []point, rings pattern) bool {
	first, second, differ := m.at(a), m.at(b), 0
	for _, on := range points {
		one, _ := rings.nearest(first.see(on.x, on.y).angle)
		if other, _ := rings.nearest(second.see(on.x, on.y).angle); one != other {
			differ++
		}
	}
	return 2*differ > len(points)
}
