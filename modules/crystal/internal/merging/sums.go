package merging

import "math"

// outlying is how many standard deviations from what is expected make an outlier.
const outlying = 5

// A belief is a normal distribution for the intensity of a reflection.
type belief struct {
	mean, variance float64

	// seen says that it rests on observations, and not only on Wilson's distribution.
	seen bool
}

// square is the expected square of the intensity.
func (b belief) square() float64 { return max(b.mean, 0)*max(b.mean, 0) + b.variance }

// given returns the belief after some observations.
func (b belief) given(m measure) belief {
	variance := 1 / (1/b.variance + max(m.weight, 0))
	return belief{(b.mean/b.variance + m.weighted) * variance, variance, m.votes > 0.5}
}

// A measure is the weighted mean of some observations, before its division.
type measure struct {
	weighted, weight float64
	count            int32

	// votes counts them as far as they say anything about the intensity.
	votes float32
}

func (m measure) plus(o measure) measure {
	return measure{m.weighted + o.weighted, m.weight + o.weight, m.count + o.count, m.votes + o.votes}
}

func (m measure) minus(o measure) measure {
	return measure{m.weighted - o.weighted, m.weight - o.weight, m.count - o.count, m.votes - o.votes}
}

// A sum holds a reflection's observations, with the outliers apart.
type sum struct {
	kept, outliers measure

	// worst is the greatest square of a deviation, in standard deviations.
	worst float64
}

func (s *sum) add(t *term) {
	if s.worst = max(s.worst, t.deviation); t.outlier {
		s.outliers = s.outliers.plus(t.measure)
	} else {
		s.kept = s.kept.plus(t.measure)
	}
}

func (s *sum) plus(o *sum) sum {
	return sum{s.kept.plus(o.kept), s.outliers.plus(o.outliers), max(s.worst, o.worst)}
}

// overruled reports whether the outliers are the majority. It was then the expectation that was wrong.
func (s *sum) overruled() bool { return s.kept.count == 0 || s.outliers.votes > s.kept.votes+0.25 }

func (s *sum) measure(withOutliers bool) measure {
	if withOutliers {
		return s.kept.plus(s.outliers)
	}
	return s.kept
}

// An expectation is what a reflection's observations are weighed and judged by.
type expectation struct {
	belief

	// limit is the square of the deviation beyond which one is an outlier.
	limit float64

	// usual is the mean of its ring.
	usual float64
}

func (s *sum) expectation(prior belief) expectation {
	if !s.overruled() {
		return expectation{prior.given(s.kept), outlying * outlying, prior.mean}
	}
	e := expectation{prior.given(s.outliers), outlying * outlying, prior.mean}
	if s.kept.votes < 0.5 {
		// One wild observation can make all the rest look wild too, so the worst goes first.
		e.limit = max(e.limit, 0.8*s.worst)
	}
	return e
}

// A term is what one observation adds to a sum.
type term struct {
	measure
	deviation float64
	outlier   bool
}

// term adds a share of the intensity's square, the doubt, to the variance.
func (l *lens) term(p *point, doubt float64, e expectation) (t term) {
	// So far beyond Wilson's distribution, it has no weight even where it is the only one.
	const incredible, tails = 60, 0.1
	if excess := p.intensity - incredible*(p.part+tails*p.whole)*e.usual; excess > 0 && excess*excess > outlying*outlying*p.noise && !math.IsInf(e.limit, 1) {
		return term{measure: measure{count: 1}, outlier: true}
	}
	variance, _ := l.scatter(p, e.belief)
	variance += doubt * e.square()
	signal, residual := p.part*p.part*e.usual*e.usual, p.intensity-p.part*e.mean
	t.measure = measure{p.part * p.intensity / variance, p.part * p.part / variance, 1, float32(signal / (signal + p.noise))}
	t.deviation = residual * residual / (variance + p.part*p.part*e.variance)
	t.outlier = t.deviation > e.limit
	return t
}
