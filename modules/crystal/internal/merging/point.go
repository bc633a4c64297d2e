package merging

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// An Observation is one measurement, with no correction yet.
type Observation struct {
	HKL                            symmetry.Miller
	Intensity, Sigma, Polarisation float64
}

// A crystal is what stays in memory of one.
type crystal struct {
	reciprocal symmetry.Basis
	wavelength float64
	points     int32
	group      uint16
	half       uint8
	fit
}

// A point is an observation with its place in reciprocal space.
type point struct {
	slot      uint32
	intensity float64

	// Counting gives it a variance of noise + gain × its expected value.
	noise, gain float64

	// offset is how far it lies outside the Ewald sphere, as indexed.
	s2, offset float64

	// slopes say how the offset follows two tilts across the beam, a swelling of the cell, and two shears.
	slopes [5]float64

	// around has the cosine and the sine of twice its angle round the beam.
	around [2]float64

	// view is from the latest lens that looked at it.
	view
}

func (c *crystal) place(p *point, hkl symmetry.Miller) {
	x, y, z := scattering(&c.reciprocal, hkl)
	radius, half, cosine, sine := 1/c.wavelength, c.wavelength/2, x*x-y*y, 2*x*y
	p.s2 = squared(x, y, z)
	p.offset = math.Sqrt(squared(x, y, z+radius)) - radius
	p.slopes[0], p.slopes[1], p.slopes[2], p.slopes[3], p.slopes[4] = x, y, half*p.s2, half*cosine, half*sine
	unit := 1 / (x*x + y*y + 1e-30)
	p.around[0], p.around[1] = cosine*unit, sine*unit
}

// usable removes what no measurement gives, and what would overflow the spool's numbers.
func (c *crystal) usable(observations []Observation, centring symmetry.Centring) []Observation {
	if !(c.wavelength > 0.01 && c.wavelength < 100) {
		return observations[:0]
	}
	const most, farthest = 1e12, 0.1 // the second is from the Ewald sphere, in 1/Å
	kept, radius := observations[:0], 1/c.wavelength
	for i := range observations {
		o := &observations[i]
		x, y, z := scattering(&c.reciprocal, o.HKL)
		if o.HKL != (symmetry.Miller{}) && centring.Allows(o.HKL) && math.Abs(math.Sqrt(squared(x, y, z+radius))-radius) < farthest &&
			math.Abs(o.Intensity) < most && o.Sigma >= 0 && o.Sigma < most && o.Polarisation > 1e-3 && o.Polarisation < most {
			kept = append(kept, *o)
		}
	}
	return withoutBadPixels(kept)
}

// withoutBadPixels removes observations that are a thousand times the strongest of most lots. The test for
// outliers comes too late for those: they would have set the crystal's scale and the mean of their ring.
func withoutBadPixels(observations []Observation) []Observation {
	const lots, fewest, ratio = 9, 27, 1000
	if len(observations) < fewest {
		return observations
	}
	var strongest [lots]float64
	for i := range observations {
		if size := math.Abs(observations[i].Intensity) + observations[i].Sigma; size > strongest[i%lots] {
			strongest[i%lots] = size
		}
	}
	slices.Sort(strongest[:])
	limit := ratio * strongest[lots/2]
	if limit == 0 || strongest[lots-1] < limit {
		return observations
	}
	return slices.DeleteFunc(observations, func(o Observation) bool { return math.Abs(o.Intensity) > limit })
}

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }
