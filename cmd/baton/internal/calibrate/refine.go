package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A fit is a pose that is refined on traces.
type fit struct {
	pose   pose
	traces []trace

	// covariance has no rows for tilts that are held.
	covariance *mat.SymDense

	// cake is the one in which the traces were found.
	cake *cake
}

func (f *fit) holdsTilts() bool { return f.covariance.SymmetricDim() == tiltX }

// refine traces the rings and fits them in turn, until they stay in place. It returns nil if it loses them.
func (m *mount) refine(ctx context.Context, picture *Picture, p pose, rings pattern) (f *fit, err error) {
	const rounds, still = 6, 0.03 // pixels
	for range rounds {
		c, err := newCake(ctx, picture, m.at(p))
		if err != nil {
			return nil, err
		}
		if f = m.fitTraces(p, c.traces(rings), rings); f == nil {
			return nil, nil
		}
		place, moved := m.at(f.pose), 0.0
		for _, t := range f.traces {
			for _, on := range t.points {
				now := place.see(on.x, on.y)
				moved = max(moved, math.Abs(now.beyond(c.see(on.x, on.y).angle)))
			}
		}
		if p, f.cake = f.pose, c; moved < still {
			break
		}
	}
	return f, nil
}

// fitTraces leaves out a ring that the others contradict, as one on a line of another phase, and holds the
// tilts unless the rings fix them.
func (m *mount) fitTraces(p pose, traces []trace, rings pattern) *fit {
	f := m.fitPoints(p, traces, rings, len(p))
	for range len(traces) / 4 {
		if f == nil {
			return nil
		}
		worst := m.oddRing(f, rings)
		if worst < 0 {
			break
		}
		traces = slices.DeleteFunc(traces, func(t trace) bool { return t.ring == worst })
		f = m.fitPoints(f.pose, traces, rings, len(p))
	}
	if f == nil || f.fixesTilts() {
		return f
	}
	f.pose[tiltX], f.pose[tiltY] = 0, 0
	return m.fitPoints(f.pose, traces, rings, tiltX)
}

// fixesTilts reports whether they are well known, or roughly known and plainly not the given ones. One ring
// cannot tell a tilt from a shift of the beam.
func (f *fit) fixesTilts() bool {
	const well, roughly = 0.2 * degree, 2 * degree
	sigmaX, sigmaY := math.Sqrt(f.covariance.At(tiltX, tiltX)), math.Sqrt(f.covariance.At(tiltY, tiltY))
	sigma := max(sigmaX, sigmaY)
	return len(f.traces) > 1 && (sigma < well || sigma < roughly && math.Hypot(f.pose[tiltX]/sigmaX, f.pose[tiltY]/sigmaY) > 3.5)
}

// oddRing returns the ring that lies far more off than the others, or -1.
func (m *mount) oddRing(f *fit, rings pattern) (ring int) {
	place, offs := m.at(f.pose), make([]float64, len(f.traces))
	for i, t := range f.traces {
		mean, rms := t.offsets(place, rings)
		offs[i] = math.Abs(mean) / (0.02 + rms/math.Sqrt(float64(len(t.points))))
	}
	worst := slices.Max(offs)
	if ring = f.traces[slices.Index(offs, worst)].ring; worst < 4 || worst < 5*median(offs) {
		return -1
	}
	return ring
}

// offsets returns the mean and the root mean square of how many pixels the points lie outside their ring.
func (t *trace) offsets(place *placement, rings pattern) (mean, rms float64) {
	for _, on := range t.points {
		s := place.see(on.x, on.y)
		offset := s.beyond(rings[t.ring])
		mean, rms = mean+offset, rms+offset*offset
	}
	return mean / float64(len(t.points)), math.Sqrt(rms / float64(len(t.points)))
}

// fitPoints refines the first parts of a pose by robust least squares. It returns the traces without their
// outliers, or nil if too few points are left.
func (m *mount) fitPoints(p pose, traces []trace, rings pattern, unknowns int) *fit {
	const passes, outlier, looseTilt = 10, 5, 30 * degree
	var f *fit
	for range passes {
		place := m.at(p)
		var matches []match
		for _, t := range traces {
			for _, on := range t.points {
				s := place.see(on.x, on.y)
				matches = append(matches, match{slopes: s.slopes, offset: s.beyond(rings[t.ring]), sigma: on.sigma})
			}
		}
		roughness, equations := roughnessOf(matches), newSquares(unknowns)
		m.restrain(equations, p, looseTilt)
		f = &fit{}
		var used, misfit float64
		for _, t := range traces {
			kept := trace{ring: t.ring, width: t.width}
			for i, on := range matches[:len(t.points)] {
				sigma := math.Hypot(on.sigma, roughness)
				if off := on.offset / sigma; math.Abs(off) < outlier {
					equations.add(on.slopes[:], -on.offset, square((1-square(off/outlier))/sigma))
					kept.points, used, misfit = append(kept.points, t.points[i]), used+1, misfit+off*off
				}
			}
			if matches = matches[len(t.points):]; kept.points != nil {
				f.traces = append(f.traces, kept)
			}
		}
		step, covariance := equations.solve()
		if step == nil || used < fewestPoints {
			return nil
		}
		// With few points, a small misfit may be luck.
		const luck = 4
		covariance.ScaleSym((misfit+luck)/(used-float64(unknowns)+luck), covariance)
		p = p.plus(step)
		f.pose, f.covariance = p, covariance
	}
	return f
}

// roughnessOf returns the error in pixels that all points have besides their own, as from a powder's grains.
func roughnessOf(matches []match) float64 {
	const least, medianOfSquares = 0.005, 0.455 // of a normal distribution
	excess := make([]float64, len(matches))
	for i, on := range matches {
		excess[i] = square(on.offset)/medianOfSquares - square(on.sigma)
	}
	return math.Sqrt(max(median(excess), least*least))
}
