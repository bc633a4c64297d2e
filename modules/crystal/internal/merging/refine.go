package merging

import "math"

// start gives a crystal the mean parameters, and a scale of its own.
func (m *model) start(f *fit, points []point, priors []belief) {
	f.values, f.misfit, f.started = m.mean, float32(m.misfit), true
	m.lookAt(f, points)
	var observed, expected, noise float64
	for i := range points {
		p := &points[i]
		weight := p.part / p.whole
		observed, expected = observed+weight*p.intensity, expected+weight*p.part*priors[i].mean
		noise += weight * weight * p.noise
	}
	if expected > 0 {
		f.values[byScale] += clamp(math.Log(max(observed, math.Sqrt(noise))/expected), -20, 20)
	}
}

// A comparison is that of a crystal with what the others say of its reflections. Each residual's variance has
// that of their mean in it, so where they know little, the priors hold the crystal still.
type comparison struct {
	normal
	misfitScore, misfitWeight float64
	reach                     float64 // the greatest 1/d²
}

func (l *lens) compare(points []point, others []belief) (c comparison) {
	var g vector
	for i := range points {
		p, b := &points[i], others[i]
		scatter, counting := l.scatter(p, b)
		variance, residual := scatter+p.part*p.part*b.variance, p.intensity-p.part*b.mean
		c.reach = max(c.reach, p.s2)
		if negligible(p, b, variance) {
			continue
		}
		l.gradient(p, &g)
		for j := range g {
			g[j] *= b.mean
		}
		c.add(&g, residual, robust(residual, variance))
		if share := (scatter - counting) / variance; b.seen {
			c.misfitScore += share * (min((residual*residual+l.doubt(p)*b.square())/variance, outlying*outlying) - 1) / 2
			c.misfitWeight += share * share / 2
		}
	}
	for j := range parameters {
		c.restrain(j, l.values[j]-l.mean[j], l.variance[j])
	}
	return c
}

// negligible reports whether a point could hardly move its crystal, as most in a frame's corners cannot.
func negligible(p *point, b belief, variance float64) bool {
	return p.whole*p.whole*b.mean*b.mean < 0.01*variance
}

// refine moves a crystal's parameters towards the others' intensities, and returns their covariance.
func (m *model) refine(f *fit, points []point, others []belief, steps int) (covariance [parameters]vector) {
	for range steps {
		l := m.lookAt(f, points)
		c := l.compare(points, others)
		// No step moves the outermost point by more than about its width.
		tilt := math.Sqrt(l.widths[0]/c.reach + l.widths[1] + l.widths[2]*c.reach)
		strain := 2 * tilt / math.Sqrt(c.reach)
		step, solved, ok := c.solve(&vector{1, 3 / c.reach, 0.4, 0.4, 0.7, 0.7, tilt, tilt, strain, strain, strain})
		if !ok {
			break
		}
		for j := range step {
			f.values[j] += step[j]
		}
		const misfitVariance = 0.25
		f.misfit += float32(clamp((c.misfitScore-(float64(f.misfit)-m.misfit)/misfitVariance)/(c.misfitWeight+1/misfitVariance), -0.5, 0.5))
		covariance = solved
		f.noteDoubts(&covariance, &l, c.reach/3)
	}
	return covariance
}

// impartial changes a point's part to what it would be, had its crystal been refined without that point, and returns
// the share of an intensity's square that the parameters' errors then add to the variance. Otherwise every
// observation would be drawn a little towards the others' mean, which flatters CC½ and shrinks true differences.
func (l *lens) impartial(p *point, b belief, covariance *[parameters]vector) (doubt float64) {
	scatter, _ := l.scatter(p, b)
	variance, residual := scatter+p.part*p.part*b.variance, p.intensity-p.part*b.mean
	var g vector
	l.gradient(p, &g)
	if doubt = spread(covariance, &g); negligible(p, b, variance) {
		return doubt
	}
	weight := robust(residual, variance)
	doubt /= 1 - min(weight*doubt*b.mean*b.mean, 0.8) // that is its leverage
	p.part *= math.Exp(clamp(-doubt*b.mean*weight*residual/p.part, -0.5, 0.5))
	return doubt
}

// noteDoubts keeps three figures of a covariance, for points of a typical 1/d².
func (f *fit) noteDoubts(c *[parameters]vector, l *lens, s2 float64) {
	width := l.widths[0] + (l.widths[1]+l.widths[2]*s2)*s2
	f.doubtScale = float32(spread(c, &vector{byScale: 1, byFalloff: -s2 / 2}))
	f.doubtWidth = float32(spread(c, &vector{bySize: l.widths[0] / width, byMosaic: l.widths[1] * s2 / width}))
	f.doubtTilt = float32(c[bySlopes][bySlopes]+c[bySlopes+1][bySlopes+1]) * 0.75 // half as much again, for the cell
}

// spread returns the variance of a linear function of the parameters.
func spread(covariance *[parameters]vector, g *vector) (variance float64) {
	for i := range g {
		for j := range g {
			variance += g[i] * covariance[i][j] * g[j]
		}
	}
	return variance
}

// belongs reports whether a crystal has a signal, and whether that follows the others' strong and weak
// reflections. Where there is too little overlap to tell, it does.
func (l *lens) belongs(points []point, others, priors []belief) bool {
	var signal, power, along, length float64
	for i := range points {
		p, b, prior := &points[i], others[i], priors[i]
		expected := p.part * prior.mean
		weight := expected / (p.noise + expected*expected)
		signal, power = signal+weight*p.intensity, power+weight*weight*p.noise
		if own, weight := l.contrast(p, prior); weight > 0 {
			theirs := clamp(b.mean/prior.mean-1, -1, contrastLimit)
			weight = 1 / (1/weight + b.variance/(prior.mean*prior.mean))
			along, length = along+weight*own*theirs, length+weight*theirs*theirs
		}
	}
	// The slope, along/length, should be 1.
	unrelated := along < 0.3*length && length-along > 5*math.Sqrt(length)
	return signal > 2*math.Sqrt(power) && !unrelated
}
