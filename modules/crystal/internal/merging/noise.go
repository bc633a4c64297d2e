package merging

import "slices"

// A splitter turns observations into points, with buffers that it uses again.
type splitter struct {
	points  []point
	order   []int32
	scratch []float64
}

// split corrects for polarisation, and parts each variance into the background's and the signal's.
// Weights that came from an observation's own sigma would favour those that fell low by chance, and with
// many crystals that bias outgrows the noise. So each takes the background of its neighbours in resolution.
func (s *splitter) split(c *crystal, observations []Observation) {
	const neighbours, polled = 24, 9
	s.points = resized(s.points, len(observations))
	for i := range observations {
		c.place(&s.points[i], observations[i].HKL)
	}
	s.sort()
	gain := s.gain(observations)
	background := func(o *Observation) float64 { return o.Sigma*o.Sigma - gain*max(o.Intensity, 0) }
	for runs, run := max(len(s.order)/neighbours, 1), 0; run < runs; run++ {
		near := s.order[run*len(s.order)/runs : (run+1)*len(s.order)/runs]
		usual := s.quantile(0.5, len(near), polled, func(i int) float64 { return background(&observations[near[i]]) })
		usual = max(usual, gain, 1e-12)
		for _, i := range near {
			o, noise := &observations[i], usual
			if own := background(o); own > 3*usual+gain*max(o.Intensity, 0)/2 {
				noise = own
			}
			p, correction := &s.points[i], 1/o.Polarisation
			p.intensity, p.noise, p.gain = o.Intensity*correction, noise*correction*correction, gain*correction
		}
	}
}

// sort orders the points by resolution, roughly and in linear time.
func (s *splitter) sort() {
	const steps = 256
	var most float64
	for i := range s.points {
		most = max(most, s.points[i].s2)
	}
	step := func(i int) int { return int(s.points[i].s2 / most * (steps - 1)) }
	var starts [steps + 1]int32
	for i := range s.points {
		starts[step(i)+1]++
	}
	for i := range steps {
		starts[i+1] += starts[i]
	}
	s.order = resized(s.order, len(s.points))
	for i := range s.points {
		s.order[starts[step(i)]] = int32(i)
		starts[step(i)]++
	}
}

// gain returns how much variance a count of signal adds, by the strongest observation in each of some lots.
func (s *splitter) gain(observations []Observation) float64 {
	const lots, polled = 9, 32
	background := s.quantile(0.25, len(observations), polled, func(i int) float64 { return observations[i].Sigma * observations[i].Sigma })
	var strongest [lots]Observation
	for i, o := range observations {
		if o.Intensity > 3*o.Sigma && o.Intensity > strongest[i%lots].Intensity {
			strongest[i%lots] = o
		}
	}
	strong := slices.DeleteFunc(strongest[:], func(o Observation) bool { return o.Intensity == 0 })
	if len(strong) == 0 {
		return 0
	}
	return s.quantile(0.5, len(strong), lots, func(i int) float64 { return max(strong[i].Sigma*strong[i].Sigma-background, 0) / strong[i].Intensity })
}

// quantile polls some of so many values, evenly.
func (s *splitter) quantile(share float64, values, polled int, value func(int) float64) float64 {
	s.scratch = resized(s.scratch, min(values, polled))
	for i := range s.scratch {
		s.scratch[i] = value(i * values / len(s.scratch))
	}
	slices.Sort(s.scratch)
	return s.scratch[int(share*float64(len(s.scratch)))]
}
