package merging

import "math"

const profileSteps, profileReach = 32, 24

// A profile is a table of partiality by the distance from the Ewald sphere, in widths. It is 1 on the sphere.
type profile [profileSteps*profileReach + 2]float64

// newProfile mixes a core, which is Gaussian at a power of 2 and flatter above, with a share of a Lorentzian.
// All fall to a half at the same distance, so that the shape can be fitted apart from the width.
func newProfile(power, tails float64) *profile {
	var p profile
	for i := range p {
		x := float64(i) / profileSteps / math.Sqrt(2*math.Ln2)
		// The floor keeps a weight, however slight, for a reflection that was only seen far out.
		p[i] = (1-tails)*math.Exp2(-math.Pow(x, power)) + tails/(1+x*x) + 1e-9
	}
	return &p
}

// at returns the partiality and its derivative.
func (p *profile) at(x float64) (value, slope float64) {
	place := math.Abs(x) * profileSteps
	if !(place < profileSteps*profileReach) {
		return p[profileSteps*profileReach], 0
	}
	i := int(place)
	rise := p[i+1] - p[i]
	return p[i] + rise*(place-float64(i)), rise * math.Copysign(profileSteps, x)
}
