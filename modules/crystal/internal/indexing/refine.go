package indexing

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pixelbaton/baton/modules/crystal/internal/search"
)

// MostFitted spots are as good as any more.
const MostFitted = 512

// bestOf refines the candidates that fit best once they are turned, and returns the one with most evidence.
// It is nil if none has enough.
func (t *Target) bestOf(p, searched Pattern, candidates *search.Candidates, tried []deformation, shift vector) (best *model) {
	const most, leastGain = 4, 10
	turned := t.turned(searched, candidates, tried, shift)
	slices.SortStableFunc(turned, func(a, b *model) int { return cmp.Compare(b.gain, a.gain) })
	consider := func(m *model) {
		if m.refine(p, searched) && (best == nil || m.evidence > best.evidence) {
			best = m
		}
	}
	least := float64(leastGain)
	for _, m := range turned[:min(len(turned), most)] {
		if least = max(least, m.gain/2); m.gain >= least && (best == nil || !m.leadsTo(best)) {
			consider(m)
		}
	}
	if found := best; found != nil {
		for _, change := range t.lookalikes {
			turn, strain := t.nearest(change.Times(found.basis))
			consider(t.modelAt(turn, strain, found.shift))
		}
	}
	return best
}

// turned returns a model for each of the leading candidates that differ, with only its orientation fitted.
func (t *Target) turned(searched Pattern, candidates *search.Candidates, tried []deformation, shift vector) (models []*model) {
	const leaders, stretched = 12, 2
	var e equations
	for rank, candidate := range candidates.Leaders(leaders) {
		first, across := candidate.Axes()
		// The search knows neither edge's sign, which matters to the third.
		for _, sign := range []float64{1, -1} {
			m := t.modelAt(rowsOf(first.Scaled(sign), across.Scaled(sign), first.Cross(across)), tried[candidate.Edges()], shift)
			start := *m
			if slices.ContainsFunc(models, m.leadsTo) || !m.turnTo(searched, &e) {
				continue
			}
			models = append(models, m)
			if t.third == nil || rank >= stretched || m.fitsWell() {
				continue
			}
			// Nor does it know the third's length.
			for _, share := range []float64{0.3, -0.3, 0.65, -0.65} {
				other := start
				floats.AddScaled(other.strain[:], share*t.lengthShare, t.third[:])
				if other.update(); other.turnTo(searched, &e) && other.gain > m.gain+2 {
					*m = other
				}
			}
		}
	}
	return models
}

// turnTo fits the orientation alone.
func (m *model) turnTo(p Pattern, e *equations) bool {
	return m.fit(p, firstShift, e, 0.006, 0.003, 0.001)
}

// fit takes a step with each of some angles by which the model may still be wrong.
func (m *model) fit(p Pattern, parameters int, e *equations, slacks ...float64) bool {
	for _, slack := range slacks {
		if !m.step(p, parameters, slack, e) {
			return false
		}
	}
	return true
}

func (m *model) fitsWell() bool { return m.gain > 3*float64(m.spots) }

// leadsTo reports whether refining the model would only give another again. One that fits well draws from farther.
func (m *model) leadsTo(other *model) bool {
	if other.fitsWell() {
		return Alike(m.basis, other.basis, 0.08)
	}
	return Alike(m.basis, other.basis, 0.02)
}

// refine fits all parameters, to ever higher resolution, and reports whether the result is accepted.
func (m *model) refine(p, searched Pattern) bool {
	var e equations
	all, fitted := firstStrain+len(m.strains), p.thinned(MostFitted)
	// An edge that is far the longest has its indices right only near the beam at first.
	size := min(searched.finest(), 25/row(&m.edges, 2).Length())
	for last := false; !last; size *= 2 {
		last = size >= p.finest()
		if !m.fit(p.within(size, 24).thinned(2*search.MaxSpots), all, &e, 0.003, 0.001) {
			return false
		}
	}
	for step, before := 0, math.Inf(-1); step < 2 || step < 8 && m.gain > before+0.02*m.own; step++ {
		if before = m.gain; !m.step(fitted, all, 0, &e) {
			return false
		}
	}
	if !m.admits(m.toGiven.Times(m.basis).Cell()) {
		return false
	}
	m.evidence, m.shiftError = m.evidenceIn(fitted, &e), e.deviations(firstShift)
	// Spots in one row leave the turn about it open.
	const vague = 0.02
	angles := e.deviations(0)
	return m.evidence > enoughEvidence && slices.Max(angles[:]) < vague && !m.partial(p.thinned(2*MostFitted))
}
