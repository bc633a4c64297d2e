package indexing

import (
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/search"
)

// fewestSpots is the least that a lattice is looked for in.
const fewestSpots = 6

// A Lattice is one that has been accepted.
type Lattice struct {
	Basis symmetry.Basis
	Spots int

	Shift, ShiftError [3]float64

	// Pixels is the root mean square of the spots' misses across their rays, and Spread that of their points'
	// distances from the Ewald sphere. Reach is the length of q that a twentieth of them exceed.
	Pixels, Spread, Reach float64

	// Evidence is the logarithm of how much likelier the spots are with some such lattice than at random.
	Evidence float64
}

// Ask makes the first search of a pattern, which is the long one.
func (t *Target) Ask(query *search.Query, p Pattern) {
	if len(p.spots) < fewestSpots {
		p.spots = nil
	}
	query.Set(t.searched(p).shifted(vector{}), search.MostTrials, t.lengths...)
}

// Search is [Target.Ask], the search and [Target.Find], on the calling goroutine.
func (t *Target) Search(p Pattern, most int) []Lattice {
	var query search.Query
	var candidates search.Candidates
	t.Ask(&query, p)
	query.Run(&candidates)
	return t.Find(p, &candidates, most)
}

// Find returns at most so many lattices, given the candidates of the search that [Target.Ask] made.
// The short searches that may follow it runs itself.
func (t *Target) Find(p Pattern, candidates *search.Candidates, most int) (lattices []Lattice) {
	var found []*model
	best := t.bestOf(p, t.searched(p), candidates, t.tried, vector{})
	if best == nil {
		best = t.searchFiner(p, &model{})
	}
	for attempt := 0; best != nil && attempt < 2*most; attempt++ {
		lattice, others := best.describe(p)
		// What is left of a split or bent crystal is not another.
		if !slices.ContainsFunc(found, func(earlier *model) bool { return Alike(earlier.basis, best.basis, 0.1) }) {
			found, lattices = append(found, best), append(lattices, lattice)
		}
		// Fewer spots than this could hardly give the evidence.
		if p = others; len(lattices) == most || len(p.spots) < 8 {
			break
		}
		if best = t.searchLike(p, t.searched(p), found[0], 1); best == nil {
			best = t.searchFiner(p, found[0])
		}
	}
	return lattices
}

// searched returns the spots by which orientations are found: those of low resolution, which a cell that
// is a little wrong still fits, but not only the few nearest the beam, which fit almost any.
func (t *Target) searched(p Pattern) Pattern {
	const orders, least = 10, 48
	return p.within(orders/row(&t.edges, 1).Length(), least).thinned(search.MaxSpots)
}

// searchLike looks for a crystal that has another's cell, on a detector that is shifted as for that one.
func (t *Target) searchLike(p, searched Pattern, other *model, trials int) *model {
	var query search.Query
	var candidates search.Candidates
	query.Set(searched.shifted(other.shift), trials, t.lengthsOf(other.strain))
	query.Run(&candidates)
	return t.bestOf(p, searched, &candidates, []deformation{other.strain}, other.shift)
}

// searchFiner takes spots of twice the resolution, if there are many more. Those of low resolution may all lie in one layer.
func (t *Target) searchFiner(p Pattern, other *model) *model {
	usual := t.searched(p)
	if len(p.spots) <= 2*len(usual.spots) {
		return nil
	}
	return t.searchLike(p, p.within(2*usual.finest(), 0).thinned(search.MaxSpots), other, search.MostTrials)
}

// Alike reports whether two bases span one lattice, each index of the one being so near a whole number in the other.
func Alike(a, b symmetry.Basis, tolerance float64) bool {
	change := a.Times(inverse(b))
	for i := range 9 {
		if value := change[i/3][i%3]; math.Abs(value-math.RoundToEven(value)) > tolerance {
			return false
		}
	}
	return math.Abs(math.Abs(change.Volume())-1) < 0.5
}

// describe returns the model as a lattice, and the spots that it does not explain.
func (m *model) describe(p Pattern) (l Lattice, others Pattern) {
	l = Lattice{Basis: m.toGiven.Times(m.basis), Shift: [3]float64{m.shift.X, m.shift.Y, m.shift.Z}, ShiftError: m.shiftError, Evidence: m.evidence}
	var at match
	var sizes []float64
	others, matcher := p.with(nil), m.matcher(p, 0)
	for i, s := range p.spots {
		if matcher.match(&p.spots[i], &at); at.odds < 1 {
			others.spots = append(others.spots, s)
			continue
		}
		sizes = append(sizes, s.size)
		if p.still() {
			l.Pixels, l.Spread = l.Pixels+at.across/(at.bend*at.bend*p.pixel*p.pixel), l.Spread+at.along*at.along
		}
	}
	l.Spots = len(sizes) // at least the fewest, or it would not have been accepted
	l.Pixels, l.Spread = math.Sqrt(l.Pixels/float64(l.Spots)), math.Sqrt(l.Spread/float64(l.Spots))
	l.Reach = sizes[l.Spots-1-(l.Spots+19)/20]
	return l, others
}
