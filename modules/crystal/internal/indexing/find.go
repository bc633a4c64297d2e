package indexing

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/search"
)

const (
	// fewestSpots is the least that a lattice is looked for in.
	fewestSpots = 6

	// MostFitted spots are as good as any more.
	MostFitted = 512
)

// A Lattice is one that has been accepted.
type Lattice struct {
	Basis symmetry.Basis
	Spots int

	Shift, ShiftError [3]float64

	// Pixels is the root mean square of the spots' misses on the detector, and Spread that of their points'
	// distances from the Ewald sphere. Reach is the length of q that a twentieth of them exceed.
	Pixels, Spread, Reach float64

	// Evidence is the logarithm of how much likelier the spots are with some such lattice than at random.
	Evidence float64
}

// Ask makes the first search of a pattern, which is the long one.
func (t *Target) Ask(query *search.Query, p Pattern) {
	if len(p.spots) < fewestSpots {
		p.spots = nil
	}
	query.Set(t.searched(p).shifted(vector{}), int(T("trials", 4)), t.lengths...)
}

// Search is [Target.Ask], the search and [Target.Find], on the calling goroutine.
func (t *Target) Search(p Pattern, most int) []Lattice {
	var query search.Query
	var candidates search.Candidates
	t.Ask(&query, p)
	query.Run(&candidates)
	return t.Find(p, &candidates, most)
}

// Find returns at most so many lattices, given the candidates of the search that [Target.Ask] made.
// The short searches that may follow, among the spots that are left, it runs itself.
func (t *Target) Find(p Pattern, candidates *search.Candidates, most int) (lattices []Lattice) {
	var found []*model
	best, evidence := t.bestOf(p, t.searched(p), candidates, t.tried, vector{})
	if evidence <= T("accept", 10) {
		best, evidence = t.deeper(p, &model{})
	}
	for attempt := 0; evidence > T("accept", 10) && attempt < 2*most; attempt++ {
		lattice, others := best.describe(p)
		// What is left of a split or bent crystal is not another.
		if !slices.ContainsFunc(found, func(earlier *model) bool { return Alike(earlier.basis, best.basis, T("alike", 0.1)) }) {
			lattice.Evidence = evidence
			found, lattices = append(found, best), append(lattices, lattice)
		}
		if p = others; len(lattices) == most {
			break
		}
		if best, evidence = t.another(p, t.searched(p), found[0]); evidence <= T("accept", 10) {
			best, evidence = t.deeper(p, found[0])
		}
	}
	return lattices
}

// another searches for a crystal that has the first one's cell, on a detector that is shifted as for that.
func (t *Target) another(p, searched Pattern, first *model) (*model, float64) {
	if len(p.spots) < int(T("again", 8)) {
		return nil, math.Inf(-1)
	}
	var query search.Query
	var candidates search.Candidates
	query.Set(searched.shifted(first.shift), 1+len(searched.spots)/int(T("per", 20)), t.lengthsOf(first.strain))
	query.Run(&candidates)
	return t.bestOf(p, searched, &candidates, []deformation{first.strain}, first.shift)
}

// deeper searches among spots of twice the resolution, if there are many more.
func (t *Target) deeper(p Pattern, first *model) (*model, float64) {
	usual := t.searched(p).spots
	if len(usual) == 0 || len(p.spots) < int(T("many", 2)*float64(len(usual))) {
		return nil, math.Inf(-1)
	}
	return t.another(p, p.within(T("deep", 2)*usual[len(usual)-1].size, 0).thinned(search.MaxSpots), first)
}

// Alike reports whether two bases span one lattice, each index of the one being so near a whole number in the other.
func Alike(a, b symmetry.Basis, tolerance float64) bool {
	change := a.Times(inverse(b))
	for i := range 9 {
		if value := change[i/3][i%3]; math.Abs(value-math.RoundToEven(value)) > tolerance {
			return false
		}
	}
	return math.Abs(math.Abs(change.Volume())-1) < 0.5
}

// bestOf turns each leading candidate to the spots that were searched, and refines the best on all.
func (t *Target) bestOf(p, searched Pattern, candidates *search.Candidates, tried []deformation, shift vector) (best *model, evidence float64) {
	var turned []*model
	var e equations
	for rank, position := range leaders(candidates) {
		first, across := candidates[position].Axes()
		// The search knows neither edge's sign, which matters to the third.
		for _, sign := range []float64{1, -1} {
			m := t.modelAt(rowsOf(first.Scaled(sign), across.Scaled(sign), first.Cross(across)), tried[candidates[position].Edges()], shift)
			if slices.ContainsFunc(turned, m.leadsTo) {
				continue
			}
			start := *m
			if m.turnTo(searched, &e) {
				turned = append(turned, m)
			}
			// Nor does it know the third's length.
			if t.third != nil && rank < int(T("thirds", 2)) && !m.fitsWell() {
				for _, share := range []float64{T("t1", 0.3), -T("t1", 0.3), T("t2", 0.65), -T("t2", 0.65)} {
					longer := start
					floats.AddScaled(longer.strain[:], share*t.lengthShare, t.third[:])
					if longer.update(); longer.turnTo(searched, &e) && longer.gain > m.gain+T("tm", 2) {
						*m = longer
					}
				}
			}
		}
	}
	slices.SortStableFunc(turned, func(a, b *model) int { return cmp.Compare(b.gain, a.gain) })
	evidence = math.Inf(-1)
	consider := func(m *model) {
		if own := m.refine(p, searched); own > evidence {
			best, evidence = m, own
		}
	}
	var gain float64
	for i, m := range turned[:min(len(turned), int(T("refined", 4)))] {
		if gain = max(gain, m.gain); m.gain > T("lg", 10) && (i == 0 || m.gain >= T("half", 0.5)*gain && (best == nil || !m.leadsTo(best))) {
			consider(m)
		}
	}
	if found := best; evidence > 0 {
		for _, change := range t.lookalikes {
			turn, strain := t.nearest(change.Times(found.basis))
			consider(t.modelAt(turn, strain, found.shift))
		}
	}
	return best, evidence
}

// turnTo fits the orientation alone.
func (m *model) turnTo(p Pattern, e *equations) bool {
	return m.step(p, firstShift, T("s1", 0.006), e) && m.step(p, firstShift, T("s2", 0.003), e) && m.step(p, firstShift, T("s3", 0.001), e)
}

// leadsTo reports whether refining the model would only give another again. One that fits well draws from farther.
func (m *model) leadsTo(other *model) bool {
	if other.fitsWell() {
		return Alike(m.basis, other.basis, T("loose", 0.08))
	}
	return Alike(m.basis, other.basis, T("known", 0.02))
}

func (t *Target) modelAt(turn symmetry.Basis, strain deformation, shift vector) *model {
	start := T("start", 0.06) / row(&t.edges, 1).Length()
	m := &model{Target: t, turn: turn, strain: strain, shift: shift, across: start * start, along: start * start / 4, share: 0.5}
	m.update()
	return m
}

// refine fits all parameters, to ever higher resolution, and returns the evidence.
func (m *model) refine(p, searched Pattern) float64 {
	var e equations
	all := firstStrain + len(m.strains)
	size := searched.spots[len(searched.spots)-1].size
	for part := searched; ; {
		for _, slack := range []float64{T("r1", 0.003), T("r2", 0.001), 0} {
			if !m.step(part, all, slack, &e) {
				return math.Inf(-1)
			}
		}
		if size >= p.spots[len(p.spots)-1].size && len(part.spots) >= min(len(p.spots), MostFitted) {
			break
		}
		size *= 2
		part = p.within(size, 0).thinned(MostFitted)
	}
	fitted := p.thinned(MostFitted)
	for range int(T("last", 2)) {
		if !m.step(fitted, all, 0, &e) {
			return math.Inf(-1)
		}
	}
	if !m.admits(m.toGiven.Times(m.basis).Cell()) || m.partial(fitted) {
		return math.Inf(-1)
	}
	m.shiftError = e.deviations()
	return m.evidence(fitted, &e)
}

// evidence integrates the likelihood over the parameters, by Laplace's method. On random spots it then
// exceeds x in at most about e⁻ˣ of patterns, however hard the search has tried.
func (m *model) evidence(p Pattern, e *equations) float64 {
	// Spots on one lattice point, such as the parts of a split one, count once.
	odds := make(map[vector]float64, len(p.spots))
	var at match
	sum, matcher := product{factor: 1}, m.matcher(p, 0)
	for i := range p.spots {
		matcher.match(&p.spots[i], &at)
		before := odds[at.indices]
		odds[at.indices] = max(before, at.odds)
		sum.times((1 - m.share) * (1 + max(before, at.odds)) / (1 + before))
	}
	const scatterCost = 4 // of fitting the two variances and the share
	evidence := sum.log() - scatterCost + 1.5*math.Log(2*math.Pi) - math.Log(8*math.Pi*math.Pi/float64(m.rotations))
	values, deviations := m.priors(p)
	for k := range e.size {
		evidence -= math.Log(e.matrix[k*maxParameters+k]*deviations[k]) + values[k]*values[k]/(2*deviations[k]*deviations[k])
	}
	return evidence
}

// partial reports whether the lattice fits only one or two of the spots' three indices, as a wrong cell can.
// That is no chance, and has much evidence. A mosaic crystal blurs the index of a long edge too, but
// over many spots it still leans to whole numbers.
func (m *model) partial(p Pattern) bool {
	// Indices at random miss by 0.29, and lean by 0 ± 1.
	const sharp, byChance, leaning = 0.115, 0.15, 4.5
	var at match
	var squares, leans, variances [3]float64
	own, matcher := 0.0, m.matcher(p, 0)
	for i := range p.spots {
		if matcher.match(&p.spots[i], &at); at.odds >= 1 {
			miss := times(&m.basis, at.miss)
			own, squares = own+1, [3]float64{squares[0] + miss.X*miss.X, squares[1] + miss.Y*miss.Y, squares[2] + miss.Z*miss.Z}
		}
	}
	blurred := func(squares float64) bool { return math.Sqrt(squares) > sharp*math.Sqrt(own)+byChance }
	if own < fewestSpots || !slices.ContainsFunc(squares[:], blurred) {
		return own < fewestSpots
	}
	for i := range p.spots {
		matcher.match(&p.spots[i], &at)
		miss := times(&m.basis, at.miss).Scaled(2 * math.Pi)
		cosines := [3]float64{math.Cos(miss.X), math.Cos(miss.Y), math.Cos(miss.Z)}
		for axis, cosine := range cosines {
			weight := (1 + cosines[(axis+1)%3]) * (1 + cosines[(axis+2)%3])
			leans[axis], variances[axis] = leans[axis]+weight*cosine, variances[axis]+weight*weight/2
		}
	}
	for axis := range 3 {
		if blurred(squares[axis]) && leans[axis] < leaning*math.Sqrt(variances[axis]) {
			return true
		}
	}
	return false
}

// describe returns the model as a lattice, and the spots that it does not explain.
func (m *model) describe(p Pattern) (l Lattice, others Pattern) {
	l = Lattice{Basis: m.toGiven.Times(m.basis), Shift: [3]float64{m.shift.X, m.shift.Y, m.shift.Z}, ShiftError: m.shiftError}
	var at match
	var sizes []float64
	others = p.with(nil)
	matcher := m.matcher(p, 0)
	for i, s := range p.spots {
		if matcher.match(&p.spots[i], &at); at.odds < 1 {
			others.spots = append(others.spots, s)
			continue
		}
		sizes = append(sizes, s.size)
		if p.still() {
			l.Pixels, l.Spread = l.Pixels+at.across/(at.bend*at.bend*p.pixel*p.pixel), l.Spread+at.along*at.along
		}
	}
	if l.Spots = len(sizes); l.Spots == 0 {
		return l, others
	}
	l.Pixels, l.Spread = math.Sqrt(l.Pixels/float64(l.Spots)), math.Sqrt(l.Spread/float64(l.Spots))
	l.Reach = sizes[max(l.Spots-1-(l.Spots+19)/20, 0)]
	return l, others
}
