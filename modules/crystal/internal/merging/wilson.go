package merging

import (
	"cmp"
	"math"
	"slices"
)

// Rings are thin shells of resolution, within which intensities follow Wilson's distribution.
type rings struct {
	of      []int32   // by unique reflection
	centres []float64 // 1/d²
}

func newRings(uniques []unique) (r rings) {
	order := make([]int32, len(uniques))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(uniques[a].s2, uniques[b].s2), cmp.Compare(a, b)) })
	r.of = make([]int32, len(uniques))
	for first := 0; first < len(order); {
		// Low resolution has few reflections, and a mean that changes fast.
		size := max(60, min(first/2, len(order)/50))
		if first+2*size > len(order) {
			size = len(order) - first
		}
		for _, id := range order[first : first+size] {
			r.of[id] = int32(len(r.centres))
		}
		r.centres, first = append(r.centres, uniques[order[first+size/2]].s2), first+size
	}
	return r
}

// A ringSum gathers a ring's mean intensity. Its weights are partialities, which know nothing of intensity.
type ringSum struct {
	observed, expected, noise float64

	// precision sums that of the observations as if they had been whole.
	precision, count float64
}

func (s *ringSum) add(p *point, epsilon uint8) {
	weight := p.part / p.whole
	s.merge(ringSum{weight * p.intensity, weight * p.part * float64(epsilon), weight * weight * p.noise, p.whole * p.whole / p.noise, 1})
}

func (s *ringSum) merge(o ringSum) {
	*s = ringSum{s.observed + o.observed, s.expected + o.expected, s.noise + o.noise, s.precision + o.precision, s.count + o.count}
}

// A wilson knows what to expect of a reflection that has not been measured.
type wilson struct {
	priors []belief // by unique reflection

	// vague is, for each, the variance of a measurement that says next to nothing.
	vague []float64
}

func (r rings) wilson(uniques []unique, sums []ringSum) *wilson {
	var all ringSum
	for _, s := range sums {
		all.merge(s)
	}
	logs, noises := make([]float64, len(sums)), make([]float64, len(sums))
	for i, s := range sums {
		if s.count == 0 {
			s = all
		}
		// Where there is only noise, the mean is as small as can be told.
		logs[i], noises[i] = math.Log(max(s.observed, math.Sqrt(s.noise))/s.expected), s.count/s.precision
	}
	w := &wilson{priors: make([]belief, len(uniques)), vague: make([]float64, len(uniques))}
	for id, u := range uniques {
		ring := int(r.of[id])
		log, next := logs[ring], ring+1
		if u.s2 < r.centres[ring] {
			next = ring - 1
		}
		if next >= 0 && next < len(logs) && r.centres[next] != r.centres[ring] {
			log += (logs[next] - log) * (u.s2 - r.centres[ring]) / (r.centres[next] - r.centres[ring])
		}
		const faint = 0.1 // of a whole reflection
		w.priors[id] = u.prior(math.Exp(log) * float64(u.epsilon))
		w.vague[id] = w.priors[id].variance + noises[ring]/(faint*faint)
	}
	return w
}

func (u unique) prior(mean float64) belief {
	if u.centric {
		return belief{mean: mean, variance: 2 * mean * mean}
	}
	return belief{mean: mean, variance: mean * mean}
}

// estimate divides a measure out. A reflection that was seen only in the far tails would be mere noise,
// magnified without bound. So what a measure lacks of the least useful weight comes from the mean of its ring.
// That weight is less for a reflection that is expected to be strong, since errors grow with it.
func (w *wilson) estimate(id int, expected float64, m measure) Estimate {
	if m.count == 0 {
		return unknown
	}
	weight := max(m.weight, 1/(w.vague[id]+expected*expected/4))
	return Estimate{(m.weighted + (weight-m.weight)*w.priors[id].mean) / weight, 1 / math.Sqrt(weight)}
}

// informed is estimate, but unknown where the ring's mean would have a part in it.
func (w *wilson) informed(id int, expected float64, m measure) Estimate {
	if m.weight*(w.vague[id]+expected*expected/4) < 1 {
		return unknown
	}
	return w.estimate(id, expected, m)
}
