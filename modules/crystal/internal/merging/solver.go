package merging

import (
	"context"
	"slices"
)

// A solver learns the model and the intensities together, by passes over a spool.
type solver struct {
	table   *table
	spool   *spool
	rings   rings
	guide   []float32
	workers []*worker

	first, model *model
	spare        []witness // every pass fills it again

	// last is the latest round, and refined the latest that changed the crystals.
	last, refined *round
}

func newSolver(t *table, spool *spool, first *model, guide []float32, threads int) *solver {
	s := &solver{table: t, spool: spool, rings: newRings(t.uniques), guide: guide, first: first, model: first}
	flat := &wilson{priors: make([]belief, len(t.uniques))}
	for id, u := range t.uniques {
		flat.priors[id] = u.prior(1)
	}
	s.last = &round{wilson: flat}
	for range min(threads, len(spool.blocks)) {
		s.workers = append(s.workers, &worker{solver: s, reader: reader{spool: spool, table: t}, ownAt: make([]int32, len(t.uniques))})
	}
	return s
}

// solve leaves the final sums in the last round. What crystals share is learnt from a sample of about so
// many records, so the whole of a large spool is read only a few times.
func (s *solver) solve(ctx context.Context, groups int, sampled int64) (err error) {
	run := func(times int, p plan) {
		p.groups, p.parts = max(p.groups, 1), max(p.parts, 1)
		for ; times > 0 && err == nil; times-- {
			var h *harvest
			if h, err = s.pass(ctx, p); err == nil {
				s.learn(h, p)
			}
		}
	}
	sample, all := s.spool.sample(sampled), s.spool.blocks
	run(1, plan{blocks: sample, fresh: true})
	run(2, plan{blocks: sample, fresh: true, steps: 2})
	for range 2 {
		if len(s.table.ways) > 1 && err == nil {
			err = s.resolve(ctx, sample)
			run(1, plan{blocks: sample, fresh: true})
		}
		run(2, plan{blocks: sample, steps: 2})
	}
	run(4, plan{blocks: sample, steps: 1, choose: true, judge: true})
	if len(sample) < len(all) {
		run(1, plan{blocks: all, steps: 3, choose: true, judge: true})
		run(1, plan{blocks: all, steps: 1, choose: true, judge: true})
	}
	// Groups share all that has been refined. Their errors and outliers are their own, or a true difference would be one.
	if groups > 1 {
		run(3, plan{blocks: all, groups: groups})
	}
	run(1, plan{blocks: all, groups: groups, parts: 4})
	return err
}

func (s *solver) learn(h *harvest, p plan) {
	next := *s.model
	if p.steps > 0 {
		next.learnPriors(&h.population, s.first)
		next.learnShape(h.witnesses, s.first)
	}
	if !p.fresh && len(h.witnesses) > 0 {
		next.learnErrors(h.witnesses, s.first)
	}
	s.model = &next
}

// set returns a group's merged reflections in the order of their indices, on the scale of the mean crystal.
func (s *solver) set(group int) (reflections []Reflection) {
	last := s.last
	mean := last.model.lens(s.meanFit())
	for id, u := range s.table.uniques {
		parts := last.sums[(id*last.groups+group)*last.parts:]
		first, second := parts[0].plus(&parts[1]), parts[2].plus(&parts[3])
		plus, minus, all := parts[0].plus(&parts[2]), parts[1].plus(&parts[3]), first.plus(&second)
		whole := all.overruled()
		if all.measure(whole).count == 0 {
			continue
		}
		if u.centric {
			plus, minus = all, all
		}
		scale, expected := boundedExp(mean.scale-mean.falloff*u.s2/2), last.expectations[id*last.groups+group].mean
		r := Reflection{HKL: u.hkl, Count: int(all.measure(whole).count), Outliers: int(all.measure(true).count - all.measure(whole).count), s2: u.s2, absent: u.absent}
		for i, part := range [...]*sum{&all, &plus, &minus} {
			r.Intensities[i] = last.wilson.estimate(id, expected, part.measure(whole)).times(scale)
			r.Amplitudes[i] = amplitude(r.Intensities[i], last.wilson.priors[id].mean*scale, u.centric)
		}
		for i, half := range [...]*sum{&first, &second} {
			r.halves[i] = last.wilson.informed(id, expected, half.measure(whole)).Value * scale
		}
		reflections = append(reflections, r)
	}
	slices.SortFunc(reflections, func(a, b Reflection) int { return byIndices(a.HKL, b.HKL) })
	return reflections
}

func (s *solver) meanFit() *fit {
	var mean fit
	var count float64
	for c := range s.spool.crystals {
		if c.merged {
			count++
			for i, value := range c.values {
				mean.values[i] += (value - mean.values[i]) / count
			}
		}
	}
	return &mean
}
