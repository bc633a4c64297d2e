package calibrate

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// fullWidth is a Gaussian's at half its height, in standard deviations.
const fullWidth = 2.3548

// A bump is a ring's cross-section, as a Gaussian on a straight background. Its angles are in radians.
type bump struct {
	// shift is from where the ring should be, and sigma is the Gaussian's width.
	shift, shiftError, sigma float64
	azimuth                  float64

	// strength is the height in standard errors.
	strength float64
}

// reach returns how far from a ring its background is taken.
func (c *cake) reach(sigma float64) float64 { return 3.5*sigma + 3*c.step }

// The terms of a bump's linear fit. Those of the rings beside it follow.
const slopeTerm, heightTerm, shiftTerm, widthTerm = 0, 1, 2, 3

// fitBump fits a ring in some sectors, and its width too if that is free. The rings beside it are fitted with it,
// so that their tails do not pull it.
func (c *cake) fitBump(first, joined int, rings pattern, ring int, sigma float64, free bool) (b bump, ok bool) {
	const mostSteps, mostBeside, tail, mostGrowth, still = 8, 8, 3.3, 0.3, 0.05
	b.sigma = sigma
	own := widthTerm
	// The rings beside it widen with it, each by its share of its height.
	var shares map[int]float64
	if free {
		own, shares = own+1, map[int]float64{}
	}
	for range mostSteps {
		centre, reach := rings[ring]+b.shift, c.reach(b.sigma)
		from, _ := slices.BinarySearch(rings, rings[ring]-reach-tail*b.sigma)
		to, _ := slices.BinarySearch(rings, rings[ring]+reach+tail*b.sigma)
		if to-from-1 > mostBeside {
			return b, false
		}
		fitted := c.fitWindow(first, joined, centre, reach, own+to-from-1, func(terms []float64, angle float64) {
			t := (angle - centre) / b.sigma
			gaussian := math.Exp(-t * t / 2)
			terms = append(terms[:0], []float64{t, gaussian, t * gaussian, t * t * gaussian}[:own]...)
			for other := from; other < to; other++ {
				if other == ring {
					continue
				}
				squared := square((angle - rings[other] - b.shift) / b.sigma)
				if terms = append(terms, math.Exp(-squared/2)); free {
					terms[widthTerm] += shares[other] * squared * math.Exp(-squared/2)
				}
			}
		})
		if fitted == nil || !(fitted.values[heightTerm] > 0) {
			return b, false
		}
		height := fitted.values[heightTerm]
		move, growth := min(max(fitted.values[shiftTerm]/height, -1), 1), 0.0
		b.shift, b.shiftError = b.shift+move*b.sigma, b.sigma*fitted.errors[shiftTerm]/height
		b.strength, b.azimuth = height/fitted.errors[heightTerm], fitted.azimuth
		if free {
			growth = min(max(fitted.values[widthTerm]/height, -mostGrowth), mostGrowth)
			b.sigma = max(b.sigma*(1+growth), 0.8*c.step)
			beside := fitted.values[own:]
			for other := from; other < to; other++ {
				if other != ring {
					shares[other], beside = max(beside[0]/height, 0), beside[1:]
				}
			}
		}
		if math.Abs(b.shift) > 2*b.sigma+3*c.step {
			return b, false
		} else if math.Abs(move) < still && math.Abs(growth) < still/5 {
			break
		}
	}
	return b, true
}

// A windowFit has the factor of each term, its standard error, and the mean azimuth of the pixels.
type windowFit struct {
	values, errors []float64
	azimuth        float64
}

// fitWindow fits the pixels within reach of an angle with so many terms, which termsAt fills in. It returns nil
// if a gap or an edge hides one side.
func (c *cake) fitWindow(first, joined int, centre, reach float64, unknowns int, termsAt func(terms []float64, angle float64)) *windowFit {
	from := max(c.binOf(centre-reach), 0)
	profile := c.profile(first, joined, from, c.binOf(centre+reach)+1)
	fit, terms := newSquares(unknowns), make([]float64, len(profile)*unknowns)
	var all cell
	var inner, outer float64
	for i, bin := range profile {
		if bin.count == 0 {
			continue
		}
		angle, row := bin.angles/bin.count, terms[i*unknowns:][:unknowns]
		termsAt(row, angle)
		fit.add(row, bin.sum/bin.count, bin.count)
		if all.add(bin); angle < centre-reach/3 {
			inner += bin.count
		} else if angle > centre+reach/3 {
			outer += bin.count
		}
	}
	if min(inner, outer) < max(inner, outer, 6)/3 {
		return nil
	}
	// Taking out each sector's means gives it a level of its own, as the background may change round the ring.
	left, freedom, means := all.squares, all.count-float64(unknowns), make([]float64, unknowns)
	for sector := first; sector < first+joined; sector++ {
		var own cell
		clear(means)
		for i, bin := range c.cells[sector*c.bins+from:][:len(profile)] {
			own.add(bin)
			floats.AddScaled(means, bin.count, terms[i*unknowns:][:unknowns])
		}
		if own.count > 0 {
			floats.Scale(1/own.count, means)
			fit.add(means, own.sum/own.count, -own.count)
			left, freedom = left-own.sum*own.sum/own.count, freedom-1
		}
	}
	values, covariance := fit.solve()
	if values == nil || freedom < float64(unknowns) {
		return nil
	}
	fitted := &windowFit{values, make([]float64, unknowns), all.azimuths / all.count}
	variance := max(left-floats.Dot(values, fit.right), 1e-12*all.squares) / freedom
	for i := range values {
		fitted.errors[i] = math.Sqrt(variance * covariance.At(i, i))
	}
	return fitted
}

// A trace is a ring's number in the pattern, and a point for each arc in which it was seen.
type trace struct {
	ring   int
	points []point

	// width is the full width at half the height, in radians.
	width float64
}

// traces finds the rings that are where the cake's pose puts them, and clear of each other.
func (c *cake) traces(rings pattern) (traces []trace) {
	const weakestRing, goodArc, weakestArc, shortestArc, apart = 7, 7, 2.5, 8, 3.3
	peaks := c.wholePeaks()
	if peaks == nil {
		return nil
	}
	for ring, angle := range rings {
		if bin := c.binOf(angle); bin < 0 || bin >= c.bins {
			continue
		}
		nearest := slices.MinFunc(peaks, func(a, b peak) int { return cmp.Compare(math.Abs(a.angle-angle), math.Abs(b.angle-angle)) })
		if math.Abs(nearest.angle-angle) > nearest.width {
			continue
		}
		whole, ok := c.fitBump(0, sectors, rings, ring, nearest.width/3, true)
		if inner, outer := rings.neighbours(ring); !ok || min(angle-inner, outer-angle) < apart*whole.sigma {
			continue
		}
		if whole, ok = c.fitBump(0, sectors, rings, ring, whole.sigma, false); !ok || whole.strength < weakestRing {
			continue
		}
		covered := c.covered(angle)
		joined := c.joinedFor(angle, shortestArc, covered/fewestPoints)
		for 2*joined <= covered/fewestPoints && whole.strength*math.Sqrt(float64(joined)/float64(covered)) < goodArc {
			joined *= 2
		}
		t := trace{ring: ring, width: fullWidth * whole.sigma}
		for first := 0; first < sectors; first += joined {
			if b, ok := c.fitBump(first, joined, rings, ring, whole.sigma, false); ok && b.strength >= weakestArc {
				if found, ok := c.pointAt(angle+b.shift, b.azimuth, b.shiftError); ok {
					t.points = append(t.points, found)
				}
			}
		}
		if len(t.points) >= fewestPoints/2 {
			traces = append(traces, t)
		}
	}
	return traces
}
