package merging

import (
	"cmp"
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
}

func (c *crystal) place(p *point, hkl symmetry.Miller) {
	q, radius := scattering(&c.reciprocal, hkl), 1/c.wavelength
	p.s2 = squared(q)
	p.offset = math.Sqrt(max(p.s2+2*q[2]*radius+radius*radius, 0)) - radius
	half := c.wavelength / 2
	p.slopes = [...]float64{q[0], q[1], half * p.s2, half * (q[0]*q[0] - q[1]*q[1]), half * 2 * q[0] * q[1]}
}

// usable refuses what no measurement gives, and what would overflow the spool's numbers.
func (c *crystal) usable(o Observation, centring symmetry.Centring) bool {
	const most = 1e12
	return o.HKL != symmetry.Miller{} && centring.Allows(o.HKL) && c.wavelength > 0.01 && c.wavelength < 100 &&
		math.Abs(o.Intensity) < most && o.Sigma >= 0 && o.Sigma < most && o.Polarisation > 1e-3 && o.Polarisation < most &&
		squared(scattering(&c.reciprocal, o.HKL)) <= 4/(c.wavelength*c.wavelength)
}

// pointsOf corrects for polarisation, and splits each variance into the background's and the signal's.
// Weights that came from an observation's own sigma would favour those that fell low by chance, and with
// many crystals that bias outgrows the noise. So each takes the background of its neighbours in resolution.
func (c *crystal) pointsOf(observations []Observation) []point {
	const neighbours = 24
	points, order := make([]point, len(observations)), make([]int, len(observations))
	for i, o := range observations {
		c.place(&points[i], o.HKL)
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(points[a].s2, points[b].s2) })
	gain := gainOf(observations)
	background := func(o Observation) float64 { return o.Sigma*o.Sigma - gain*max(o.Intensity, 0) }
	var scratch []float64
	for runs, run := max(len(order)/neighbours, 1), 0; run < runs; run++ {
		near := order[run*len(order)/runs : (run+1)*len(order)/runs]
		scratch = scratch[:0]
		for _, i := range near {
			scratch = append(scratch, background(observations[i]))
		}
		usual := max(median(scratch), gain, 1e-12)
		for _, i := range near {
			o, noise := observations[i], usual
			if own := background(o); own > 3*usual+gain*max(o.Intensity, 0)/2 {
				noise = own
			}
			p := &points[i]
			p.intensity, p.noise, p.gain = o.Intensity/o.Polarisation, noise/(o.Polarisation*o.Polarisation), gain/o.Polarisation
		}
	}
	return points
}

// gainOf returns how much variance a count of signal adds, by the strongest observations.
func gainOf(observations []Observation) float64 {
	variances := make([]float64, len(observations))
	var strong []Observation
	for i, o := range observations {
		if variances[i] = o.Sigma * o.Sigma; o.Intensity > 3*o.Sigma {
			strong = append(strong, o)
		}
	}
	if strong == nil {
		return 0
	}
	slices.Sort(variances)
	slices.SortFunc(strong, func(a, b Observation) int { return cmp.Compare(b.Intensity, a.Intensity) })
	var gains []float64
	for _, o := range strong[:min(len(strong), 9)] {
		gains = append(gains, max(o.Sigma*o.Sigma-variances[len(variances)/4], 0)/o.Intensity)
	}
	return median(gains)
}

// median sorts its values, of which there must be some.
func median(values []float64) float64 {
	slices.Sort(values)
	return values[len(values)/2]
}

func clamp(x, least, most float64) float64 { return min(max(x, least), most) }
