package merging

import "math"

// A population gathers what the crystals of a pass say of their parameters' distribution.
type population struct {
	// known counts the crystals as far as their own data, and not the prior, settled each parameter.
	known, away, squares vector

	crystals, misfits float64
}

func (p *population) add(m *model, f *fit, covariance *[parameters]vector) {
	p.crystals, p.misfits = p.crystals+1, p.misfits+float64(f.misfit)
	for i, value := range f.values {
		away := value - m.mean[i]
		p.known[i] += max(1-covariance[i][i]/m.variance[i], 0)
		p.away[i] += away
		p.squares[i] += min(away*away, 16*m.variance[i])
	}
}

func (p *population) merge(o *population) {
	p.crystals, p.misfits = p.crystals+o.crystals, p.misfits+o.misfits
	for i := range parameters {
		p.known[i], p.away[i], p.squares[i] = p.known[i]+o.known[i], p.away[i]+o.away[i], p.squares[i]+o.squares[i]
	}
}

// learnPriors takes a step of MacKay's re-estimation. The first model counts for a few crystals.
func (m *model) learnPriors(p *population, first *model) {
	const few = 2
	if p.crystals > 0 {
		m.misfit = p.misfits / p.crystals
	}
	for i := range parameters {
		m.mean[i] += 0.7 * p.away[i] / (p.known[i] + few)
		m.variance[i] = (p.squares[i] + few*first.variance[i]) / (p.known[i] + few)
	}
}

// A witness is an observation that is kept from a pass, to fit what all crystals share.
type witness struct {
	point
	fit    *fit
	others belief

	// absorbed is the variance that fitting its crystal took out of its residual.
	absorbed float64
}

// each lends visit every witness once its lens has looked at it.
func (m *model) each(witnesses []witness, visit func(*witness, *lens)) {
	var l lens
	for i := range witnesses {
		w := &witnesses[i]
		if l.fit != w.fit {
			l = m.lens(w.fit)
		}
		l.look(&w.point)
		visit(w, &l)
	}
}

// learnShape takes a step in the widths and the profile.
func (m *model) learnShape(witnesses []witness, first *model) {
	const nudge = 0.01
	steeper, wider := m.shape, m.shape
	steeper[ofPower] += nudge
	wider[ofTails] += nudge
	nudged := [...]*profile{profileOf(steeper), profileOf(wider)}
	var equations normal
	m.each(witnesses, func(w *witness, l *lens) {
		var own vector
		l.gradient(&w.point, &own)
		g := vector{ofScale: own[byScale], ofFalloff: own[byFalloff], ofSize: own[bySize], ofMosaic: own[byMosaic]}
		g[ofBandwidth] = -w.slope*w.x - g[ofSize] - g[ofMosaic]
		for i, profile := range nudged {
			partiality, _ := profile.at(w.x)
			g[ofPower+i] = (w.whole*partiality - w.part) / nudge
		}
		for i := range g {
			g[i] *= w.others.mean
		}
		variance, _ := l.scatter(&w.point, w.others)
		residual := w.intensity - w.part*w.others.mean
		equations.add(&g, residual, robust(residual, variance+w.part*w.part*w.others.variance))
	})
	for i, variance := range [...]float64{1, first.variance[byFalloff], 1, 1, 1, 0.1, 4} {
		equations.restrain(i, m.shape[i]-first.shape[i], variance)
	}
	// These two are often absent, and would then swing about their bound.
	equations.restrain(ofBandwidth, 0, 0.05)
	equations.restrain(ofTails, 0, 0.2)
	if step, _, ok := equations.solve(&vector{0.5, 0, 2, 2, 4, 0.3, 1.5}); ok {
		for i := range step {
			if i >= ofSize && i <= ofBandwidth { // their squares add, so a step in the logarithm would overshoot
				step[i] = math.Log(clamp(1+2*step[i], 0.3, 3)) / 2
			}
			step[i] += m.shape[i]
		}
		m.setShape(step)
	}
}

// learnErrors takes a step of Fisher's scoring in the logarithms of the sources' factors.
func (m *model) learnErrors(witnesses []witness, first *model) {
	var equations normal
	m.each(witnesses, func(w *witness, l *lens) {
		// With nothing to compare it to, it tells only of counting, and only if it is too weak to be more than noise.
		if !w.others.seen && w.whole*w.whole*w.others.variance > w.noise {
			return
		}
		var g vector
		theirs := w.part * w.part * w.others.variance
		variance := theirs
		for i, source := range l.sources(&w.point, w.others) {
			g[i] = m.errors[i] * source
			variance += g[i]
		}
		// The others' variance came from the same factors, and will follow them.
		for i := range sources {
			g[i] /= variance - theirs
		}
		if !w.others.seen {
			clear(g[fromCounting+1:])
		}
		residual := w.intensity - w.part*w.others.mean
		if square := (residual*residual + w.absorbed) / variance; square < 4*outlying*outlying {
			equations.add(&g, min(square, outlying*outlying)-1, 0.5)
		}
	})
	for i := range sources {
		equations.restrain(i, math.Log(m.errors[i]/first.errors[i]), 2)
	}
	if step, _, ok := equations.solve(&vector{}); ok {
		for i := range sources {
			m.errors[i] *= clamp(1+step[i], 0.3, 3)
		}
	}
}
