package merging

import "math"

// amplitude is French and Wilson's estimate: the mean and the standard deviation of |F|, given a measured
// intensity and Wilson's distribution about a mean.
func amplitude(intensity Estimate, mean float64, centric bool) Estimate {
	if math.IsNaN(intensity.Value) {
		return unknown
	}
	if centric {
		mean *= 2
	}
	// In units of sigma, the density of F is exp(-(F² - h)²/2), times F unless the reflection is centric.
	h := intensity.Value/intensity.Sigma - intensity.Sigma/mean
	const steps, reach = 48, 6
	from, to := math.Sqrt(max(h-reach, 0)), math.Sqrt(h+reach)
	if h < 0 {
		to = math.Sqrt(reach * reach / (math.Hypot(h, reach) - h))
	}
	var total, first, second float64
	for i := range steps {
		above := (float64(i) + 0.5) / steps * (to - from)
		f := from + above
		exponent := (f*f - h) * (f*f - h)
		if h < 0 {
			exponent = f * f * (f*f - 2*h) // less h², which could underflow the density
		}
		density := boundedExp(-exponent / 2)
		if !centric {
			density *= f
		}
		total, first, second = total+density, first+density*above, second+density*above*above
	}
	first, second = first/total, second/total
	unit := math.Sqrt(intensity.Sigma)
	return Estimate{unit * (from + first), unit * math.Sqrt(max(second-first*first, 0))}
}
