package merging

import (
	"context"
	"math"
	"slices"
)

// contrastLimit keeps a few strong reflections from outvoting all others.
const contrastLimit = 4

// contrast returns by what share an observation exceeds the mean of its ring, and 1 over the variance of
// that. The weight is 0 if it says too little to be worth a look.
func (l *lens) contrast(p *point, prior belief) (contrast, weight float64) {
	const modelError = 0.25
	expected := p.part * prior.mean
	square := expected * expected
	if weight = square / (p.noise + p.gain*expected + modelError*square + 0.01*p.whole*p.whole*prior.variance); weight < 0.1 {
		return 0, 0
	}
	return clamp(p.intensity/expected-1, -contrastLimit, contrastLimit), weight
}

// A vote is an observation as it bears on the way in which its crystal was indexed.
type vote struct {
	slot             uint32
	contrast, weight float32
}

// votes appends a crystal's, with their mean taken off, since that tells only of its scale.
func (l *lens) votes(votes []vote, points []point, prior func(*point) belief) []vote {
	first := len(votes)
	var total, weights float64
	for i := range points {
		p := &points[i]
		if contrast, weight := l.contrast(p, prior(p)); weight > 0 {
			votes = append(votes, vote{p.slot, float32(contrast), float32(weight)})
			total, weights = total+weight*contrast, weights+weight
		}
	}
	for i := range votes[first:] {
		votes[first+i].contrast -= float32(total / weights)
	}
	return votes
}

// bestWay returns the way in which votes agree most with the contrasts of their reflections, and how much.
// It keeps the present one unless another is better by more than rounding.
func (t *table) bestWay(votes []vote, present uint8, contrast func(id int) float64) (best uint8, most float64) {
	for turn := range t.ways {
		way, agreement := (int(present)+turn)%len(t.ways), 0.0
		for _, v := range votes {
			agreement += float64(v.weight/(1+v.weight)*v.contrast) * contrast(t.mate(v.slot, way).id())
		}
		if turn == 0 || agreement > most+0.01 {
			best, most = uint8(way), agreement
		}
	}
	return best, most
}

// A poll sums the votes of crystals by unique reflection.
type poll struct {
	*table
	sums []struct{ weighted, weight float32 }

	// guide has the contrasts of any reference, by unique reflection.
	guide []float32
}

func (p *poll) cast(votes []vote, way uint8, sign float32) {
	p.sums = append(p.sums, make([]struct{ weighted, weight float32 }, len(p.uniques)-len(p.sums))...)
	for _, v := range votes {
		s := &p.sums[p.mate(v.slot, int(way)).id()]
		s.weighted, s.weight = s.weighted+sign*v.weight*v.contrast, s.weight+sign*v.weight
	}
}

func (p *poll) contrast(id int) float64 {
	var guide float32
	if id < len(p.guide) {
		guide = p.guide[id]
	}
	if id >= len(p.sums) {
		return float64(guide)
	}
	return float64((guide + p.sums[id].weighted) / (1 + p.sums[id].weight))
}

// settle lets each crystal in turn take the way that agrees best with all the others, until none changes.
// It returns their agreement. Crystals from cast on have no way yet.
func (p *poll) settle(ballots [][]vote, ways []uint8, order []int, cast int) (agreement float64) {
	const sweeps = 30
	clear(p.sums)
	for _, i := range order[:cast] {
		p.cast(ballots[i], ways[i], 1)
	}
	for range sweeps {
		changed := cast < len(order)
		agreement = 0
		for turn, i := range order {
			if turn < cast {
				p.cast(ballots[i], ways[i], -1)
			}
			way, agreed := p.bestWay(ballots[i], ways[i], p.contrast)
			changed, agreement, ways[i] = changed || way != ways[i], agreement+agreed, way
			p.cast(ballots[i], way, 1)
		}
		if cast = len(order); !changed {
			break
		}
	}
	return agreement
}

// resolve breaks the symmetry among the crystals of some blocks, whose votes it holds in memory. A pass
// could not, since there all crystals choose at once, against a mean that is still twinned.
func (s *solver) resolve(ctx context.Context, blocks []*block) error {
	var crystals []*crystal
	var ballots [][]vote
	var ways []uint8
	r := reader{spool: s.spool, table: s.table}
	for _, b := range blocks {
		err := r.each(b, func(c *crystal, points []point) {
			l := s.model.lookAt(&c.fit, points)
			votes := l.votes(nil, points, func(p *point) belief { return s.last.wilson.priors[s.table.mate(p.slot, int(c.way)).id()] })
			crystals, ballots, ways = append(crystals, c), append(ballots, slices.Clone(votes)), append(ways, c.way)
		})
		if err != nil {
			return err
		}
	}
	p := poll{table: s.table, guide: s.guide}
	order := make([]int, len(ways))
	for i := range order {
		order[i] = i
	}
	// Few crystals can settle into a patchwork. So the ways that they have compete with some fresh starts.
	starts, most := 2+min(2000/len(ways), 10), math.Inf(-1)
	for start := range starts {
		if err := ctx.Err(); err != nil {
			return err
		}
		cast := 0
		if start == 0 && s.guide == nil {
			cast = len(order)
		}
		if agreement := p.settle(ballots, ways, order, cast); start == 0 || agreement > most+0.001*math.Abs(most)+0.01 {
			most = agreement
			for i, c := range crystals {
				c.way = ways[i]
			}
		}
		turn := len(order) / starts
		order = slices.Concat(order[turn:], order[:turn])
	}
	return nil
}
