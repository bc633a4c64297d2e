package merging

import (
	"context"
	"math"
)

// A plan says what a pass does.
type plan struct {
	blocks []*block

	// fresh leaves the last pass's sums aside, and has only Wilson's distribution to go by.
	fresh bool

	// steps is how many each crystal's refinement takes. With none, its parameters and its fate stay.
	steps int

	// choose lets crystals change the way they are indexed, and judge lets them be left out.
	choose, judge bool

	// groups is 1 to merge all crystals together. parts is 4 to keep halves and Friedel mates apart, or else 1.
	groups, parts int
}

// A round is a pass and its sums. It keeps all that they were made with, so that the next pass can make
// each crystal's terms again and take them out: no crystal is ever compared with itself.
type round struct {
	plan
	model *model

	// expectations are by unique reflection, and by the groups of the pass before.
	expectations []expectation
	wereGroups   int

	sums   []sum
	wilson *wilson
}

func (r *round) expectation(id int, c *crystal) expectation {
	return r.expectations[id*r.wereGroups+int(c.group)%r.wereGroups]
}

func (r *round) index(id int, c *crystal) int { return id*r.groups + int(c.group)%r.groups }

// A harvest is what a pass gathers besides its sums.
type harvest struct {
	rings      []ringSum
	population population
	witnesses  []witness
}

// A worker takes the crystals of one block at a time through a pass.
type worker struct {
	*solver
	reader reader
	next   *round

	// One in so many observations becomes a witness.
	stride int

	// These are of the block.
	harvest
	terms  []term
	places []int
	seen   int

	// These are of the crystal. own has its part in the last sums, and ownAt the places in own, from 1.
	others, priors []belief
	votes          []vote
	own            []ownSum
	ownAt          []int32
}

type ownSum struct {
	sum
	id int
}

// pass makes the next round's sums, and returns what else it gathered.
func (s *solver) pass(ctx context.Context, p plan) (*harvest, error) {
	const witnesses = 60_000
	next := &round{plan: p, model: s.model, sums: make([]sum, len(s.table.uniques)*p.groups*p.parts)}
	s.expect(next)
	if p.parts > 1 {
		s.last = s.refined // to be impartial is to undo the pull of what crystals were refined against
	}
	records := 0
	for _, b := range p.blocks {
		records += b.records
	}
	for _, w := range s.workers {
		w.next, w.stride = next, records/witnesses+1
	}
	all := &harvest{rings: make([]ringSum, len(s.rings.centres)), witnesses: s.spare[:0]}
	err := inOrder(ctx, p.blocks, s.workers, (*worker).block, func(w *worker) {
		for i, place := range w.places {
			next.sums[place].add(&w.terms[i])
		}
		for i, ring := range w.harvest.rings {
			all.rings[i].merge(ring)
		}
		all.population.merge(&w.population)
		all.witnesses = append(all.witnesses, w.witnesses...)
	})
	if err != nil {
		return nil, err
	}
	s.spare, next.wilson = all.witnesses, s.last.wilson
	for _, ring := range all.rings {
		if ring.count > 0 {
			next.wilson = s.rings.wilson(s.table.uniques, all.rings)
			break
		}
	}
	if s.last = next; p.steps > 0 {
		s.refined = next
	}
	return all, nil
}

// expect gives a round its expectations from the last one.
func (s *solver) expect(next *round) {
	last := s.last
	if next.wereGroups = last.groups; next.fresh {
		next.wereGroups = 1
	}
	next.expectations = make([]expectation, len(s.table.uniques)*next.wereGroups)
	for i := range next.expectations {
		if prior := last.wilson.priors[i/next.wereGroups]; last.model == nil {
			next.expectations[i] = expectation{prior, math.Inf(1), prior.mean}
		} else if next.fresh {
			next.expectations[i] = expectation{prior, outlying * outlying, prior.mean}
		} else {
			next.expectations[i] = last.sums[i].expectation(prior)
		}
	}
}

func (w *worker) block(b *block) error {
	w.harvest = harvest{rings: resized(w.harvest.rings, len(w.solver.rings.centres)), witnesses: w.witnesses[:0]}
	clear(w.harvest.rings)
	w.terms, w.places, w.seen = w.terms[:0], w.places[:0], 0
	return w.reader.each(b, w.crystal)
}

func (w *worker) crystal(c *crystal, points []point) {
	next, m := w.next, w.next.model
	if w.last.model == nil { // nothing is known yet
		l := m.lookAt(&c.fit, points)
		w.contribute(c, &l, points, nil)
		return
	}
	w.recall(c, points)
	w.consult(c, points)
	var covariance [parameters]vector
	if next.steps > 0 {
		if !c.started {
			m.start(&c.fit, points, w.priors)
		}
		if next.choose && len(w.table.ways) > 1 {
			w.choose(c, points)
		}
		covariance = m.refine(&c.fit, points, w.others, next.steps)
	} else if !c.merged {
		return
	}
	l := m.lookAt(&c.fit, points)
	if next.steps > 0 {
		if c.merged = !next.judge || l.belongs(points, w.others, w.priors); !c.merged {
			return
		}
		w.population.add(m, &c.fit, &covariance)
	}
	if next.parts > 1 {
		comparison := l.compare(points, w.others)
		_, covariance, _ = comparison.solve(&vector{})
		w.contribute(c, &l, points, &covariance)
	} else {
		w.witness(&l, points, &covariance)
		w.contribute(c, &l, points, nil)
	}
}

// recall makes the terms again that a crystal gave to the last sums.
func (w *worker) recall(c *crystal, points []point) {
	for _, own := range w.own {
		w.ownAt[own.id] = 0
	}
	if w.own = w.own[:0]; w.next.fresh || !c.merged {
		return
	}
	l := w.last.model.lookAt(&c.fit, points)
	for i := range points {
		p := &points[i]
		id := w.table.mate(p.slot, int(c.way)).id()
		if w.ownAt[id] == 0 {
			w.own = append(w.own, ownSum{id: id})
			w.ownAt[id] = int32(len(w.own))
		}
		t := l.term(p, l.doubt(p), w.last.expectation(id, c))
		w.own[w.ownAt[id]-1].add(&t)
	}
}

// without returns what the other crystals say of a reflection.
func (w *worker) without(c *crystal, id int) belief {
	prior := w.last.wilson.priors[id]
	if w.next.fresh {
		return prior
	}
	all := &w.last.sums[w.last.index(id, c)]
	others := all.measure(all.overruled())
	if at := w.ownAt[id]; at > 0 {
		others = others.minus(w.own[at-1].measure(all.overruled()))
	}
	return prior.given(others)
}

// consult finds what the others, and Wilson alone, say of each point.
func (w *worker) consult(c *crystal, points []point) {
	w.others, w.priors = resized(w.others, len(points)), resized(w.priors, len(points))
	for i := range points {
		id := w.table.mate(points[i].slot, int(c.way)).id()
		w.others[i], w.priors[i] = w.without(c, id), w.last.wilson.priors[id]
	}
}

func (w *worker) choose(c *crystal, points []point) {
	l := w.next.model.lookAt(&c.fit, points)
	w.votes = l.votes(w.votes[:0], points, func(p *point) belief { return w.last.wilson.priors[w.table.mate(p.slot, int(c.way)).id()] })
	way, _ := w.table.bestWay(w.votes, c.way, func(id int) float64 {
		prior, others := w.last.wilson.priors[id], w.without(c, id)
		contrast := min(others.mean/prior.mean-1, contrastLimit)
		if w.guide != nil {
			contrast += float64(w.guide[id]) * others.variance / prior.variance
		}
		return contrast
	})
	if way != c.way {
		c.way = way
		w.consult(c, points)
	}
}

func (w *worker) witness(l *lens, points []point, covariance *[parameters]vector) {
	for i := (w.stride - w.seen%w.stride) % w.stride; i < len(points); i += w.stride {
		p, others := &points[i], w.others[i]
		var g vector
		l.gradient(p, &g)
		absorbed := spread(covariance, &g) * others.mean * others.mean
		if w.next.steps == 0 {
			absorbed = l.doubt(p) * others.square()
		}
		w.witnesses = append(w.witnesses, witness{point: *p, fit: l.fit, others: others, absorbed: absorbed})
	}
	w.seen += len(points)
}

// contribute makes a crystal's terms. With a covariance they are impartial, and cannot be recalled.
func (w *worker) contribute(c *crystal, l *lens, points []point, covariance *[parameters]vector) {
	next := w.next
	for i := range points {
		p := &points[i]
		mate := w.table.mate(p.slot, int(c.way))
		id, doubt := mate.id(), l.doubt(p)
		if covariance != nil {
			doubt = l.impartial(p, w.others[i], covariance)
		}
		t := l.term(p, doubt, next.expectation(id, c))
		place := next.index(id, c)
		if next.parts > 1 {
			place = place*next.parts + 2*int(c.half) + mate.sign()
		}
		w.terms, w.places = append(w.terms, t), append(w.places, place)
		if !t.outlier {
			w.harvest.rings[w.solver.rings.of[id]].add(p, w.table.uniques[id].epsilon)
		}
	}
}
