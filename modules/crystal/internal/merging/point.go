package merging

import (
	"math"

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

// usable refuses what no measurement gives, and what would overflow the spool's numbers.
func (c *crystal) usable(o Observation, centring symmetry.Centring) bool {
	const most = 1e12
	return o.HKL != symmetry.Miller{} && centring.Allows(o.HKL) && c.wavelength > 0.01 && c.wavelength < 100 &&
		math.Abs(o.Intensity) < most && o.Sigma >= 0 && o.Sigma < most && o.Polarisation > 1e-3 && o.Polarisation < most &&
		squared(scattering(&c.reciprocal, o.HKL)) <= 4/(c.wavelength*c.wavelength)
}

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }
