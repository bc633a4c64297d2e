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
}

func (c *crystal) place(p *point, hkl symmetry.Miller) {
	q, radius := scattering(&c.reciprocal, hkl), 1/c.wavelength
	p.s2 = squared(q)
	p.offset = math.Sqrt(max(p.s2+2*q[2]*radius+radius*radius, 0)) - radius
	half, cosine, sine := c.wavelength/2, q[0]*q[0]-q[1]*q[1], 2*q[0]*q[1]
	p.slopes = [...]float64{q[0], q[1], half * p.s2, half * cosine, half * sine}
	unit := 1 / (q[0]*q[0] + q[1]*q[1] + 1e-30)
	p.around = [...]float64{cosine * unit, sine * unit}
}

// usable refuses what no measurement gives, and what would overflow the spool's numbers.
func (c *crystal) usable(o Observation, centring symmetry.Centring) bool {
	const most = 1e12
	return o.HKL != symmetry.Miller{} && centring.Allows(o.HKL) && c.wavelength > 0.01 && c.wavelength < 100 &&
		math.Abs(o.Intensity) < most && o.Sigma >= 0 && o.Sigma < most && o.Polarisation > 1e-3 && o.Polarisation < most &&
		squared(scattering(&c.reciprocal, o.HKL)) <= 4/(c.wavelength*c.wavelength)
}

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }
