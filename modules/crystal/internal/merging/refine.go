package merging

import "math"

// scale gives a crystal its first scale.
func (m *model) scale(f *fit, points []point, others []belief) {
	f.values, f.misfit, f.scaled = m.mean, float32(m.misfit), true
	l := m.lens(f)
	var observed, expected, noise float64
	for i := range points {
		p := &points[i]
		v := l.view(p)
		weight := v.part / v.whole
		observed, expected = observed+weight*p.intensity, expected+weight*v.part*max(others[i].mean, 0)
		noise += weight * weight * p.noise
	}
	if expected > 0 {
		f.values[byScale] += clamp(math.Log(max(observed, math.Sqrt(noise))/expected), -20, 20)
	}
}

// refine moves a crystal's parameters towards what other crystals say of its reflections, and returns their
// covariance. Each residual's variance has that of the others' mean in it, so where they know little, the
// priors hold the crystal still.
func (m *model) refine(f *fit, points []point, others []belief, steps int) (covariance [parameters]vector) {
	limits := vector{byScale: 1, bySize: 0.4, byMosaic: 0.4, byOval: 0.7, byOval + 1: 0.7}
	for range steps {
		l := m.lens(f)
		var equations normal
		var g vector
		var misfitScore, misfitWeight, s2 float64
		for i := range points {
			p, b := &points[i], others[i]
			v := l.view(p)
			scatter, counting := l.scatter(p, &v, b)
			variance, residual := scatter+v.part*v.part*b.variance, p.intensity-v.part*b.mean
			s2 = max(s2, p.s2)
			if whole := v.whole * b.mean; whole*whole < 0.01*variance {
				continue // it could hardly move the crystal, and most points of a frame's corners are such
			}
			l.gradient(p, &v, &g)
			for j := range g {
				g[j] *= b.mean
			}
			equations.add(&g, residual, robust(residual, variance))
			if share := (scatter - counting) / variance; b.seen {
				misfitScore += share * (min((residual*residual+l.doubt(p, &v, b))/variance, outlying*outlying) - 1) / 2
				misfitWeight += share * share / 2
			}
		}
		// No step moves the outermost point by more than about its width.
		tilt := math.Sqrt(l.widths[0]/s2 + l.widths[1] + l.widths[2]*s2)
		limits[byFalloff] = 3 / s2
		for j := range parameters {
			equations.restrain(j, f.values[j]-m.mean[j], m.variance[j])
			if j >= bySlopes+2 {
				limits[j] = 2 * tilt / math.Sqrt(s2)
			} else if j >= bySlopes {
				limits[j] = tilt
			}
		}
		step, c, ok := equations.solve(&limits)
		if !ok {
			break
		}
		for j := range step {
			f.values[j] += step[j]
		}
		const misfitVariance = 0.25
		f.misfit += float32(clamp((misfitScore-(float64(f.misfit)-m.misfit)/misfitVariance)/(misfitWeight+1/misfitVariance), -0.5, 0.5))
		covariance = c
		f.noteDoubts(&c, &l, s2/3)
	}
	return covariance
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
		v := l.view(p)
		expected := v.part * prior.mean
		weight := expected / (p.noise + expected*expected)
		signal, power = signal+weight*p.intensity, power+weight*weight*p.noise
		if own, weight := l.contrast(p, &v, prior); weight > 0 {
			theirs := clamp(b.mean/prior.mean-1, -1, contrastLimit)
			weight = 1 / (1/weight + b.variance/(prior.mean*prior.mean))
			along, length = along+weight*own*theirs, length+weight*theirs*theirs
		}
	}
	// The slope, along/length, should be 1.
	unrelated := along < 0.3*length && length-along > 5*math.Sqrt(length)
	return signal > 2*math.Sqrt(power) && !unrelated
}
