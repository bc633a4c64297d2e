package merging

import "math"

// The parameters of a crystal. The first four are logarithms.
const (
	byScale   = iota
	byFalloff // B, of exp(-B/2d²)
	bySize    // a factor on the width that all points have
	byMosaic  // a factor on the width that grows with resolution
	byOval    // and the next: how that width varies round the beam
	_
	bySlopes // and on: what a point's slopes are multiplied by

	parameters = bySlopes + len(point{}.slopes)
)

// A fit is what has been learnt of one crystal.
type fit struct {
	values vector

	// These variances say how unsure its scale, its widths and its tilts are.
	doubtScale, doubtWidth, doubtTilt float32

	// misfit is the logarithm of how much worse than others it follows the model.
	misfit float32

	way uint8

	// merged says that it is part of the latest sums.
	started, merged bool
}

// The parameters of the shape that all crystals share.
const (
	ofScale = iota
	ofFalloff
	ofSize      // the logarithm of a width
	ofMosaic    // that of a width for each 1/d
	ofBandwidth // that of a width for each 1/d²
	ofPower     // the logarithm of the profile's power
	ofTails     // the logit of its Lorentzian share
)

// The sources of error.
const (
	fromCounting = iota
	fromScale    // in proportion to what is expected
	fromOffset   // in proportion to the slope of the profile
	fromShape    // in proportion to the whole reflection

	sources
)

// A model says what an observation is expected to be, and how far from that it may lie.
type model struct {
	shape   vector
	profile *profile

	// errors multiply the variances of the sources.
	errors [sources]float64

	// Each crystal's parameters are drawn from a normal distribution.
	mean, variance vector

	// misfit is their mean one, which the errors' factors stand for.
	misfit float64
}

// firstModel starts from the width and the 1/d that strong observations have on the whole.
func firstModel(width, s float64) *model {
	m := &model{errors: [...]float64{1, 0.3 * 0.3, 0.4 * 0.4, 0.03 * 0.03}}
	log := math.Log(width)
	m.setShape(vector{ofSize: log - 0.4, ofMosaic: log - 0.4 - math.Log(s), ofBandwidth: log - 1.5 - 2*math.Log(s), ofPower: math.Ln2, ofTails: -2})
	tilt := 0.4 * width / s
	for i, spread := range (vector{1.5, 0.6 / (s * s), 0.2, 0.3, 0.3, 0.3, tilt, tilt, tilt / s, tilt / s, tilt / s}) {
		m.variance[i] = spread * spread
	}
	return m
}

func (m *model) setShape(shape vector) {
	m.shape, m.profile = shape, profileOf(shape)
}

func profileOf(shape vector) *profile {
	return newProfile(math.Exp(shape[ofPower]), 1/(1+math.Exp(-shape[ofTails])))
}

// A lens is the model as it applies to one crystal.
type lens struct {
	*model
	*fit
	scale, falloff, misfit float64
	widths                 [3]float64 // squared, for 1, 1/d² and 1/d⁴

	// round is the part of the mosaic width that is the same all round the beam.
	round float64
}

func (m *model) lens(f *fit) lens {
	return lens{
		model: m, fit: f, misfit: math.Exp(float64(f.misfit) - m.misfit),
		scale: m.shape[ofScale] + f.values[byScale], falloff: m.shape[ofFalloff] + f.values[byFalloff],
		widths: [...]float64{
			math.Exp(2 * (m.shape[ofSize] + f.values[bySize])),
			math.Exp(2 * (m.shape[ofMosaic] + f.values[byMosaic])),
			math.Exp(2 * m.shape[ofBandwidth]),
		},
		round: math.Sqrt(1 + f.values[byOval]*f.values[byOval] + f.values[byOval+1]*f.values[byOval+1]),
	}
}

// A view is what a lens makes of a point.
type view struct {
	// Of a reflection's intensity, the crystal would give whole on the sphere, and gives part.
	whole, part float64

	// x is the offset in widths, slope the derivative of part by x, and sharpness 1 over the width.
	x, slope, sharpness float64

	// mosaic is what the mosaic spread adds to the square of the width.
	mosaic float64
}

// look gives a point its view.
func (l *lens) look(p *point) {
	by, s := l.values[bySlopes:], &p.slopes
	offset := p.offset + s[0]*by[0] + s[1]*by[1] + s[2]*by[2] + s[3]*by[3] + s[4]*by[4]
	p.mosaic = l.widths[1] * p.s2 * (l.round + l.values[byOval]*p.around[0] + l.values[byOval+1]*p.around[1])
	p.sharpness = 1 / math.Sqrt(l.widths[0]+p.mosaic+l.widths[2]*p.s2*p.s2)
	p.x, p.whole = offset*p.sharpness, boundedExp(l.scale-l.falloff*p.s2/2)
	partiality, slope := l.profile.at(p.x)
	p.part, p.slope = p.whole*partiality, p.whole*slope
}

// lookAt returns a crystal's lens, once it has looked at all the points.
func (m *model) lookAt(f *fit, points []point) lens {
	l := m.lens(f)
	for i := range points {
		l.look(&points[i])
	}
	return l
}

// gradient gives the derivatives of a point's part by the crystal's parameters.
func (l *lens) gradient(p *point, g *vector) {
	widening := -p.slope * p.x * p.sharpness * p.sharpness
	g[byScale], g[byFalloff] = p.part, -p.part*p.s2/2
	g[bySize], g[byMosaic] = widening*l.widths[0], widening*p.mosaic
	for i, around := range p.around {
		g[byOval+i] = widening * l.widths[1] * p.s2 * (l.values[byOval+i]/l.round + around) / 2
	}
	for i, slope := range &p.slopes {
		g[bySlopes+i] = p.slope * p.sharpness * slope
	}
}

// sources returns what each adds to an observation's variance, before the model's factors.
func (l *lens) sources(p *point, b belief) [sources]float64 {
	square := b.square() * l.misfit
	return [...]float64{p.noise + p.gain*p.part*max(b.mean, 0), square * p.part * p.part, square * p.slope * p.slope, square * p.whole * p.whole}
}

// scatter returns an observation's variance about the truth, if the crystal's parameters are right, and
// the share of it that counting gives.
func (l *lens) scatter(p *point, b belief) (variance, counting float64) {
	s, e := l.sources(p, b), &l.errors
	counting = e[fromCounting] * s[fromCounting]
	return counting + e[fromScale]*s[fromScale] + e[fromOffset]*s[fromOffset] + e[fromShape]*s[fromShape], counting
}

// doubt is roughly what the errors of those parameters add to it, as a share of the intensity's square.
// It keeps sigmas honest at the edge of a steep profile.
func (l *lens) doubt(p *point) float64 {
	across := float64(l.doubtWidth)*p.x*p.x + float64(l.doubtTilt)*p.s2*p.sharpness*p.sharpness
	return float64(l.doubtScale)*p.part*p.part + across*p.slope*p.slope
}
