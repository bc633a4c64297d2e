package indexing

import (
	"math"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// A model's parameters are three angles, then three shifts of the detector, then the target's strains.
const (
	firstShift, firstStrain = 3, 6
	maxParameters           = 12
)

// A model is one crystal's account of a pattern. A share of the spots lie about its lattice points, by
// Student's t, and the others at random.
type model struct {
	*Target

	// turn has the crystal's axes for its rows.
	turn   symmetry.Basis
	strain deformation
	shift  vector

	// across and along are the variances of spots of low resolution, across their rays and along them, per
	// square ångström. The second is the thickness of the Ewald sphere.
	across, along float64
	share         float64

	// basis is primitive. points, times indices, gives a lattice point.
	basis, points symmetry.Basis

	// gain is the logarithm of how much likelier so many spots are than at random, and own how many of
	// them are the lattice's, as of the last step.
	gain  float64
	spots int
	own   float64

	// These are known once it is refined.
	evidence   float64
	shiftError [3]float64
}

const freedom = 5 // of Student's t

func (t *Target) modelAt(turn symmetry.Basis, strain deformation, shift vector) *model {
	const misses = 0.06 // of an index, as the search leaves them
	start := misses / row(&t.edges, 1).Length()
	m := &model{Target: t, turn: turn, strain: strain, shift: shift, across: start * start, along: start * start / 4, share: 0.5}
	m.update()
	return m
}

func (m *model) update() {
	m.basis = m.deformed(m.strain).Times(m.turn)
	m.points = inverse(m.basis)
}

// A match is a spot beside its nearest lattice point.
type match struct {
	indices, point, miss vector

	// ray is zero in a sweep. bend is how much of a shift across it goes into q.
	ray  vector
	bend float64

	// along is the part of miss in the direction of the ray, and across the square of the rest.
	along, across float64

	// widening is how many times greater the variances are at this resolution.
	widening float64

	// The weights are the inverse variances, and distance the square of miss by them.
	alongWeight, acrossWeight, distance float64

	// odds are those that the spot is the lattice's.
	odds float64
}

// A matcher holds what all of one step's matches share.
type matcher struct {
	*model
	Pattern
	slack, density float64
	thick          bool
}

// matcher takes the angle by which the model may still be wrong.
func (m *model) matcher(p Pattern, slack float64) matcher {
	const peak = 0.0725 // Γ(4) / Γ(5/2) / (5π)^(3/2), of Student's t in three dimensions
	return matcher{m, p, slack, peak * m.share / (1 - m.share) / m.basis.Volume(), p.still() && math.Sqrt(m.along)*row(&m.basis, 2).Length() > 0.1}
}

func (m *matcher) match(s *spot, to *match) {
	const mosaicFrom = 0.3 // the length of q at which mosaic spread doubles the variances
	q := s.q
	if m.still() {
		place := s.place.Plus(1, m.shift)
		nearness := 1 / place.Length()
		to.ray, to.bend = place.Scaled(nearness), m.waves*nearness
		q = to.ray.Scaled(m.waves).Plus(-1, m.s0)
	}
	to.widening = 1 + s.size*s.size*(1/(mosaicFrom*mosaicFrom))
	loose := m.slack * m.slack * s.size * s.size
	to.acrossWeight = 1 / (m.across*to.widening + loose)
	if to.alongWeight = to.acrossWeight; m.still() {
		to.alongWeight = 1 / (m.along*to.widening + loose)
	}
	indices := times(&m.basis, q)
	m.measure(q, rounded(indices), to)
	// Where the sphere is thicker than the points are apart, a spot may be of one farther along its ray.
	if m.thick && to.distance > 4 {
		step := times(&m.basis, to.ray).Scaled(1.5 / math.Sqrt(to.alongWeight))
		for _, sign := range [...]float64{-1, 1} {
			other := *to
			if m.measure(q, rounded(indices.Plus(sign, step)), &other); other.distance < to.distance {
				*to = other
			}
		}
	}
	tail := freedom / (freedom + to.distance)
	if to.odds = m.density * to.acrossWeight * math.Sqrt(to.alongWeight) * (tail * tail) * (tail * tail); to.indices == (vector{}) {
		to.odds = 0
	}
}

func (m *matcher) measure(q, indices vector, to *match) {
	to.indices, to.point = indices, times(&m.points, indices)
	to.miss = q.Plus(-1, to.point)
	to.along = to.miss.Dot(to.ray)
	to.across = to.miss.Dot(to.miss) - to.along*to.along
	to.distance = to.across*to.acrossWeight + to.along*to.along*to.alongWeight
}

// LikelyShift returns how far a detector is taken to be from its stated place, as standard deviations.
func LikelyShift(pixel, distance float64) [3]float64 {
	return [3]float64{1.5 * pixel, 1.5 * pixel, 0.005 * distance}
}

// priors returns each parameter's value and standard deviation before the spots are seen.
func (m *model) priors(p Pattern) (values, deviations [maxParameters]float64) {
	const anyAngle = 1
	shift := LikelyShift(p.pixel, p.distance)
	deviations = [maxParameters]float64{anyAngle, anyAngle, anyAngle, shift[0], shift[1], shift[2]}
	values = [maxParameters]float64{firstShift: m.shift.X, m.shift.Y, m.shift.Z}
	for k := range m.strains {
		values[firstStrain+k], deviations[firstStrain+k] = m.strain[k], m.lengthShare/4
	}
	return values, deviations
}

// step moves the first so many parameters to the spots, by Gauss and Newton, and then the variances and the
// share. It leaves in e the Cholesky factor of those parameters' precision.
func (m *model) step(p Pattern, parameters int, slack float64, e *equations) bool {
	*e = equations{size: parameters}
	var strains [maxParameters - firstStrain]symmetry.Basis
	for k := range parameters - firstStrain {
		strains[k] = m.turn.Transposed().Times(m.strains[k]).Times(m.turn)
	}
	var at match
	var slopes [maxParameters]vector
	var own, across, along float64
	gain, matcher := product{factor: 1}, m.matcher(p, slack)
	for i := range p.spots {
		matcher.match(&p.spots[i], &at)
		gain.times((1 - m.share) * (1 + at.odds))
		chance := at.odds / (1 + at.odds)
		if chance < 0.01 {
			continue
		}
		weight := chance * (freedom + 3) / (freedom + at.distance)
		own, across, along = own+chance, across+weight*at.across/at.widening, along+weight*at.along*at.along/at.widening

		g := at.point
		slopes[0], slopes[1], slopes[2] = vector{Y: -g.Z, Z: g.Y}, vector{X: g.Z, Z: -g.X}, vector{X: -g.Y, Y: g.X}
		if parameters > firstShift {
			slopes[firstShift] = at.ray.Scaled(at.bend*at.ray.X).Plus(-at.bend, vector{X: 1})
			slopes[firstShift+1] = at.ray.Scaled(at.bend*at.ray.Y).Plus(-at.bend, vector{Y: 1})
			slopes[firstShift+2] = at.ray.Scaled(at.bend*at.ray.Z).Plus(-at.bend, vector{Z: 1})
		}
		for k := range parameters - firstStrain {
			slopes[firstStrain+k] = times(&strains[k], g.Scaled(-1))
		}
		e.add(slopes[:parameters], &at, weight)
	}
	m.gain, m.spots, m.own = gain.log(), len(p.spots), own
	values, deviations := m.priors(p)
	for k := range parameters {
		precision := 1 / (deviations[k] * deviations[k])
		e.matrix[k*maxParameters+k] += precision
		e.right[k] -= precision * values[k]
	}
	if !e.solve() || own < 1 {
		return false
	}
	m.move(e.right[:])
	m.scatter(p, own, across, along, parameters)
	return true
}

func (m *model) move(by []float64) {
	axis := vector{X: by[0], Y: by[1], Z: by[2]}
	degrees := axis.Length() * 180 / math.Pi
	m.turn = rowsOf(row(&m.turn, 0).Turned(axis, degrees), row(&m.turn, 1).Turned(axis, degrees), row(&m.turn, 2).Turned(axis, degrees))
	m.shift = m.shift.Plus(1, vector{X: by[firstShift], Y: by[firstShift+1], Z: by[firstShift+2]})
	for k := range m.strains {
		m.strain[k] += by[firstStrain+k]
	}
	m.update()
}

// scatter estimates the variances from sums of squares over so many of the lattice's own spots. A few
// imagined spots of a usual scatter keep those that the parameters have fitted from seeming perfect.
func (m *model) scatter(p Pattern, own, across, along float64, parameters int) {
	const imagined, usualAcross, usualAlong = 2, 3e-4, 1e-4
	spare := max(own-float64(parameters)/4, 0) + imagined
	dimensions := 3.0
	if p.still() {
		dimensions = 2
	}
	m.across = (across/dimensions + imagined*usualAcross*usualAcross) / spare
	m.along = (along + imagined*usualAlong*usualAlong) / spare
	m.share = (own + 1) / (float64(len(p.spots)) + 2)
}
