package merging

import (
	"math"
	"sync"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// Moments describe where a crystal's strong observations lie.
type moments struct{ weight, offsets, s2 float64 }

func momentsOf(points []point) (m moments) {
	for i := range points {
		p := &points[i]
		// The weak ones count just enough to stand in if there are no others.
		weight := clamp(p.intensity/math.Sqrt(p.noise)-3, 1e-3, 30)
		m = m.plus(moments{weight, weight * p.offset * p.offset, weight * p.s2})
	}
	return m
}

func (m moments) plus(o moments) moments {
	return moments{m.weight + o.weight, m.offsets + o.offsets, m.s2 + o.s2}
}

func (m moments) model() *model { return firstModel(m.width(), math.Sqrt(m.s2/m.weight)) }

func (m moments) width() float64 { return max(math.Sqrt(m.offsets/m.weight), 1e-6) }

const runningRings = 200

// A running merge takes each crystal once, as it comes: with a scale, a rough partiality, and the way of
// indexing that suits those before it.
type running struct {
	// reference has the contrasts of any, by unique reflection.
	reference map[symmetry.Miller]float32

	mutex    sync.Mutex
	moments  moments
	table    table
	poll     poll
	crystals []int // by group

	// rings have the mean intensity in steps of 1/d.
	rings [runningRings]struct{ observed, expected float64 }

	// sums are by unique reflection, group and half.
	sums []runningSum

	// These are of the latest crystal.
	parts []float64
	votes []vote
}

type runningSum struct {
	observed, expected, variance float64
	count                        int32
}

func (s runningSum) plus(o runningSum) runningSum {
	return runningSum{s.observed + o.observed, s.expected + o.expected, s.variance + o.variance, s.count + o.count}
}

func ringOf(s2 float64) int { return min(int(math.Sqrt(s2)*100), runningRings-1) }

func (r *running) mean(p *point) float64 {
	if ring := r.rings[ringOf(p.s2)]; ring.observed > 0 && ring.expected > 0 {
		return ring.observed / ring.expected
	}
	return 0
}

func (r *running) add(t *table, c *crystal, points []point) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.table, r.poll.table = *t, &r.table
	r.crystals[c.group]++
	if r.reference != nil {
		for _, u := range t.uniques[len(r.poll.guide):] {
			r.poll.guide = append(r.poll.guide, r.reference[u.hkl])
		}
	}
	r.moments = r.moments.plus(momentsOf(points))
	// Half of the square of the width is taken to grow with resolution.
	width, typical := r.moments.width(), r.moments.s2/r.moments.weight
	r.parts = resized(r.parts, len(points))
	parts := r.parts
	var observed, expected float64
	for i := range points {
		p := &points[i]
		parts[i] = math.Exp(-p.offset*p.offset/(width*width*(1+p.s2/typical))) + 1e-9
		if mean := r.mean(p); mean > 0 {
			observed, expected = observed+parts[i]*p.intensity, expected+parts[i]*parts[i]*mean
		}
	}
	scale := 1.0
	if expected > 0 {
		scale = max(observed/expected, 1e-3)
	}
	groups, way := len(r.crystals), r.choose(points, parts, scale)
	r.sums = append(r.sums, make([]runningSum, 2*groups*len(t.uniques)-len(r.sums))...)
	for i := range points {
		p, part := &points[i], parts[i]
		ring := &r.rings[ringOf(p.s2)]
		ring.observed, ring.expected = ring.observed+part*p.intensity, ring.expected+part*part*scale
		const modelError = 0.3
		variance := p.noise + p.gain*max(p.intensity, 0) + modelError*modelError*p.intensity*p.intensity
		s := &r.sums[(t.mate(p.slot, int(way)).id()*groups+int(c.group))*2+int(c.half)]
		*s = s.plus(runningSum{part * p.intensity, part * part * scale, part * part * variance, 1})
	}
}

func (r *running) choose(points []point, parts []float64, scale float64) uint8 {
	if len(r.poll.ways) == 1 {
		return 0
	}
	votes := r.votes[:0]
	for i := range points {
		p := &points[i]
		if expected := scale * parts[i] * r.mean(p); parts[i] > 0.3 && expected*expected > p.noise {
			votes = append(votes, vote{slot: p.slot, contrast: float32(clamp(p.intensity/expected-1, -1, contrastLimit)), weight: 1})
		}
	}
	way, _ := r.poll.bestWay(votes, 0, r.poll.contrast)
	r.poll.cast(votes, way, 1)
	r.votes = votes
	return way
}

// rows counts a group's crystals and returns its reflections, whose sigmas are scaled to the differences between the halves.
func (r *running) rows(group int) (crystals int, rows []row) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	groups := len(r.crystals)
	rows = make([]row, 0, len(r.table.uniques))
	var squares, pairs float64
	for id := range r.table.uniques {
		u, halves := &r.table.uniques[id], r.sums[(id*groups+group)*2:][:2]
		all := halves[0].plus(halves[1])
		if all.count == 0 {
			continue
		}
		row := row{s2: u.s2, absent: u.absent, count: all.count, signal: all.observed / math.Sqrt(all.variance)}
		var variance float64
		for i, half := range halves {
			// A half that has only the far tails of a reflection does not know it.
			if row.halves[i] = math.NaN(); half.expected > 0.1 {
				row.halves[i], variance = half.observed/half.expected, variance+half.variance/(half.expected*half.expected)
			}
		}
		if apart := row.halves[0] - row.halves[1]; row.paired() {
			squares, pairs = squares+min(apart*apart/variance, outlying*outlying), pairs+1
		}
		rows = append(rows, row)
	}
	if pairs >= fewestPairs && squares > 0 {
		for i := range rows {
			rows[i].signal /= math.Sqrt(squares / pairs)
		}
	}
	return r.crystals[group], rows
}
