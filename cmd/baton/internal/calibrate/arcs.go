package calibrate

import (
	"cmp"
	"math"
	"slices"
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

// fitBump fits a ring in some sectors, and its width too if that is free. The rings beside it are fitted with it,
// so that their tails do not pull it.
func (c *cake) fitBump(first, joined int, rings pattern, ring int, sigma float64, free bool) (b bump, ok bool) {
	const level, slope, height, shift, widening, mostBeside = 0, 1, 2, 3, 4, 6
	b.sigma = sigma
	for range 8 {
		centre, reach := rings[ring]+b.shift, c.reach(b.sigma)
		from, _ := slices.BinarySearch(rings, rings[ring]-reach-2*b.sigma)
		to, _ := slices.BinarySearch(rings, rings[ring]+reach+2*b.sigma)
		if to-from-1 > mostBeside {
			return b, false
		}
		own := widening
		if free {
			own++
		}
		fit, terms := newSquares(own+to-from-1), make([]float64, 0, own+mostBeside)
		var all cell
		var sides [2]float64
		for _, bin := range c.profile(first, joined, c.binOf(centre-reach), c.binOf(centre+reach)+1) {
			if bin.count == 0 {
				continue
			}
			angle := bin.angles / bin.count
			t := (angle - centre) / b.sigma
			gaussian := math.Exp(-t * t / 2)
			terms = append(terms[:0], 1, t, gaussian, t*gaussian, t*t*gaussian)[:own]
			for other := from; other < to; other++ {
				if other != ring {
					terms = append(terms, math.Exp(-square((angle-rings[other]-b.shift)/b.sigma)/2))
				}
			}
			fit.add(terms, bin.sum/bin.count, bin.count)
			all.add(bin)
			if t < -1.5 {
				sides[0] += bin.count
			} else if t > 1.5 {
				sides[1] += bin.count
			}
		}
		if min(sides[0], sides[1]) < max(sides[0], sides[1], 6)/3 || all.count < float64(2*len(fit.right)) {
			return b, false // a gap or an edge hides one side
		}
		values, covariance := fit.solve()
		if values == nil || !(values[height] > 0) {
			return b, false
		}
		left := all.squares
		for i, value := range values {
			left -= value * fit.right[i]
		}
		variance := max(left, 1e-12*all.squares) / (all.count - float64(len(values)))
		move, growth := min(max(values[shift]/values[height], -1), 1), 0.0
		b.shift, b.shiftError = b.shift+move*b.sigma, b.sigma*math.Sqrt(variance*covariance.At(shift, shift))/values[height]
		b.strength, b.azimuth = values[height]/math.Sqrt(variance*covariance.At(height, height)), all.azimuths/all.count
		if free {
			growth = min(max(values[widening]/values[height], -0.3), 0.3)
			b.sigma = max(b.sigma*(1+growth), 0.8*c.step)
		}
		if math.Abs(b.shift) > 2*b.sigma+3*c.step {
			return b, false
		} else if math.Abs(move) < 0.05 && math.Abs(growth) < 0.05 {
			break
		}
	}
	return b, true
}

// A trace is a ring's number in the pattern, and a point for each arc in which it was seen.
type trace struct {
	ring   int
	points []point

	// width is the full width at half the height, in radians.
	width float64
}

// wholePeaks returns the peaks of all sectors together.
func (c *cake) wholePeaks() []peak {
	const weakest = 6
	return c.peaksOf(c.profile(0, sectors, 0, c.bins), weakest)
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
		joined := c.joinedFor(angle, shortestArc, sectors/8)
		for joined < sectors/8 && whole.strength*math.Sqrt(float64(joined)/sectors) < goodArc {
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
