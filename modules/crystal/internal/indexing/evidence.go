package indexing

import (
	"math"
	"slices"
)

// enoughEvidence accepts a lattice. By Markov's inequality, about 1 random pattern in 22,000 could reach it.
const enoughEvidence = 10

// evidenceIn integrates the likelihood over the parameters, by Laplace's method. On random spots it then
// exceeds x in at most about e⁻ˣ of patterns, however hard the search has tried.
func (m *model) evidenceIn(p Pattern, e *equations) float64 {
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
	if own < fewestSpots {
		return true
	}
	if !slices.ContainsFunc(squares[:], blurred) {
		return false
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

// A product of many factors is kept with few logarithms.
type product struct{ factor, logarithm float64 }

func (p *product) times(factor float64) {
	if p.factor *= factor; p.factor > 1e100 || p.factor < 1e-100 {
		p.factor, p.logarithm = 1, p.log()
	}
}

func (p *product) log() float64 { return p.logarithm + math.Log(p.factor) }
