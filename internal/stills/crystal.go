package stills

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// A Crystal is one lattice in the beam, with what it diffracts onto the panels.
type Crystal struct {
	Basis       symmetry.Basis // in NeXus's axes
	Scale       float64
	Reflections []Reflection
}

// A Reflection is a lattice point within three standard deviations of the Ewald sphere.
type Reflection struct {
	HKL symmetry.Miller

	// Q is the scattering vector as it is observed, so it lies on the sphere. X and Y are in pixels of the frame.
	Q    geometry.Vector
	X, Y float64

	// Offset is how far the lattice point lies outside the sphere, per ångström. Partiality is a Gaussian of
	// that, and 1 on the sphere.
	Offset, Partiality float64

	Polarisation float64

	// Counts is the product of the crystal's scale, the intensity, the partiality and the polarisation.
	Counts float64
}

// Crystal returns one in a uniformly random orientation.
func (e *Experiment) Crystal(random *rand.Rand) Crystal {
	direction := func() geometry.Vector {
		return geometry.Vector{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}.Unit()
	}
	x := direction()
	y := x.Cross(direction()).Unit()
	size := 1 + e.CellSpread*random.NormFloat64()
	turn := basisOf([3]geometry.Vector{x.Scaled(size), y.Scaled(size), x.Cross(y).Scaled(size)})
	return e.Diffract(e.Cell.Basis().Times(turn), math.Exp(e.ScaleSpread*random.NormFloat64()))
}

// Diffract returns the crystal that has a given basis and scale.
func (e *Experiment) Diffract(basis symmetry.Basis, scale float64) Crystal {
	const reach = 3 // standard deviations
	crystal := Crystal{Basis: basis, Scale: scale}
	s0, limit := e.S0(), e.limit()
	nearSphere(basis, s0, limit, reach*e.spread(limit), func(m symmetry.Miller, point geometry.Vector) {
		if m == (symmetry.Miller{}) || !e.Centring.Allows(m) {
			return
		}
		ray := point.Plus(1, s0)
		offset := ray.Length() - s0.Z
		away := offset / e.spread(point.Length())
		if math.Abs(away) > reach {
			return
		}
		x, y, ok := e.meets(ray)
		if !ok {
			return
		}
		r := Reflection{
			HKL: m, Q: ray.Unit().Scaled(s0.Z).Plus(-1, s0), X: x, Y: y,
			Offset: offset, Partiality: math.Exp(-away * away / 2), Polarisation: ray.Polarisation(e.Polarisation),
		}
		r.Counts = scale * e.intensity(m) * r.Partiality * r.Polarisation
		crystal.Reflections = append(crystal.Reflections, r)
	})
	return crystal
}

// Sweep returns a crystal at even steps of a right-handed rotation from one angle to another, in degrees.
// The steps share its scale, so together they make one frame of a sweep.
func (e *Experiment) Sweep(basis symmetry.Basis, scale float64, axis geometry.Vector, from, to float64) []Crystal {
	// From step to step, no point moves by more than twice its standard deviation.
	limit := e.limit()
	steps := make([]Crystal, 1+int(math.Abs(to-from)*math.Pi/180*limit/(2*e.spread(limit))))
	for i := range steps {
		turned := rows(basis)
		for j, row := range turned {
			turned[j] = row.Turned(axis, from+(to-from)*(float64(i)+0.5)/float64(len(steps)))
		}
		steps[i] = e.Diffract(basisOf(turned), scale/float64(len(steps)))
	}
	return steps
}

// limit returns the longest scattering vector that can be seen.
func (e *Experiment) limit() float64 {
	_, sinSquared := e.Setup.Span(geometry.NoParallax)
	return min(2*math.Sqrt(sinSquared)*e.S0().Z, 1/e.Resolution)
}

func (e *Experiment) spread(length float64) float64 {
	return math.Hypot(1/cmp.Or(e.DomainSize, 4000), e.Mosaic*math.Pi/180*length)
}

func (e *Experiment) intensity(m symmetry.Miller) float64 {
	if e.Intensity == nil {
		return 1000
	}
	return e.Intensity(m)
}

// meets returns where a ray lands on the first panel that it meets.
func (e *Experiment) meets(ray geometry.Vector) (x, y float64, ok bool) {
	for i := range e.Setup.Panels {
		panel := &e.Setup.Panels[i]
		if x, y, ok := panel.Meets(ray); ok && holds(panel, x, y) {
			return x, y, true
		}
	}
	return 0, 0, false
}

func holds(panel *geometry.FlatPanel, x, y float64) bool {
	x, y = x-float64(panel.Column), y-float64(panel.Row)
	return x >= 0 && y >= 0 && x < float64(panel.Width) && y < float64(panel.Height)
}

// nearSphere visits the points up to a length that lie within a margin of the Ewald sphere. Each row along c*
// crosses that shell at most twice, so only those stretches are walked.
func nearSphere(basis symmetry.Basis, s0 geometry.Vector, limit, margin float64, visit func(symmetry.Miller, geometry.Vector)) {
	direct, reciprocal := rows(basis), rows(basis.Reciprocal())
	mostH, mostK, step := int32(limit*direct[0].Length()), int32(limit*direct[1].Length()), reciprocal[2]
	for h := -mostH; h <= mostH; h++ {
		for k := -mostK; k <= mostK; k++ {
			start := pointOf(reciprocal, symmetry.Miller{h, k, 0})
			first, last := inBall(start, step, limit)
			if first > last {
				continue
			}
			outerFirst, outerLast := inBall(start.Plus(1, s0), step, s0.Z+margin)
			innerFirst, innerLast := inBall(start.Plus(1, s0), step, s0.Z-margin)
			for l := max(first, outerFirst); l <= min(last, outerLast); l++ {
				if l >= innerFirst && l <= innerLast {
					l = innerLast
					continue
				}
				visit(symmetry.Miller{h, k, l}, start.Plus(float64(l), step))
			}
		}
	}
}

// inBall returns the range of whole n for which start + n × step is within a radius of the origin.
func inBall(start, step geometry.Vector, radius float64) (first, last int32) {
	squared := step.Dot(step)
	middle := -start.Dot(step) / squared
	halfSquared := middle*middle - (start.Dot(start)-radius*radius)/squared
	if halfSquared < 0 {
		return 1, 0
	}
	half := math.Sqrt(halfSquared)
	return int32(math.Ceil(middle - half)), int32(math.Floor(middle + half))
}

func pointOf(reciprocal [3]geometry.Vector, m symmetry.Miller) geometry.Vector {
	return reciprocal[0].Scaled(float64(m[0])).Plus(float64(m[1]), reciprocal[1]).Plus(float64(m[2]), reciprocal[2])
}

func rows(basis symmetry.Basis) (vectors [3]geometry.Vector) {
	for i, row := range basis {
		vectors[i] = geometry.Vector{X: row[0], Y: row[1], Z: row[2]}
	}
	return vectors
}

func basisOf(vectors [3]geometry.Vector) (basis symmetry.Basis) {
	for i, v := range vectors {
		basis[i] = [3]float64{v.X, v.Y, v.Z}
	}
	return basis
}
