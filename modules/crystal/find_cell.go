package crystal

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize/english"
	"golang.org/x/sync/errgroup"

	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal/internal/indexing"
)

// CellHits is how many hits [FindCell] should be given.
const CellHits = 32

// FindCell returns the lattice that most of the patterns have. With a space group, it is in that one's setting.
// It uses every core, and gives the same result with any number.
func FindCell(patterns []Pattern, spaceGroup string) (FoundCell, error) {
	if _, err := symmetry.GroupOf(spaceGroup, symmetry.Cell{}); err != nil {
		return FoundCell{}, err
	}
	all := make(sample, len(patterns))
	for i, pattern := range patterns {
		all[i] = indexing.OfVectors(pattern.Q, pattern.S0)
	}
	// Guessing takes far longer than trying, and a few patterns are mostly enough.
	var plain trial
	for some := range slices.Chunk(all[:min(len(all), 2*CellHits)], 6) {
		for _, cell := range some.guesses() {
			if t := all.try(cell, "P1"); t.evidence > plain.evidence {
				plain = t
			}
		}
		if 3*plain.patterns >= 2*len(all) {
			break
		}
	}
	// One chance lattice among many patterns settles nothing.
	if plain.patterns < min(len(all)/8+1, 3) {
		return FoundCell{}, fmt.Errorf("found no lattice in %s", english.Plural(len(all), "pattern", ""))
	}
	plain = all.try(plain.mean, "P1")
	best, err := all.withSymmetry(plain, spaceGroup)
	if err != nil {
		return FoundCell{}, err
	}
	return FoundCell{
		Reduced: symmetry.Reduce(best.group.Centring.Primitive().Times(best.mean.Basis())).Cell(), Cell: best.mean,
		Bravais: best.group.Bravais, SpaceGroup: best.symbol, Patterns: best.patterns,
	}, nil
}

// A FoundCell is what [FindCell] proposes.
type FoundCell struct {
	// Reduced is Niggli's cell, and Cell the conventional one of the Bravais lattice, such as tP.
	Reduced, Cell symmetry.Cell
	Bravais       string

	// SpaceGroup is the one that was given, or else the one of that lattice with the most rotations and no screws.
	SpaceGroup string

	// Patterns counts those that it indexes.
	Patterns int
}

// A sample is the patterns that a cell is settled on.
type sample []indexing.Pattern

// inParallel returns what work makes of each item.
func inParallel[T, R any](items []T, work func(T) R) []R {
	results := make([]R, len(items))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, item := range items {
		group.Go(func() error { results[i] = work(item); return nil })
	}
	_ = group.Wait() // none fails
	return results
}

// guesses returns the few different cells that single patterns give most evidence of.
func (s sample) guesses() (cells []symmetry.Cell) {
	const most = 3
	lattices := slices.Concat(inParallel(s, indexing.Guesses)...)
	slices.SortStableFunc(lattices, func(a, b indexing.Lattice) int { return cmp.Compare(b.Evidence, a.Evidence) })
	for _, l := range lattices {
		cell := symmetry.Reduce(l.Basis).Cell()
		if len(cells) < most && !slices.ContainsFunc(cells, func(known symmetry.Cell) bool {
			return max(math.Abs(known.A/cell.A-1), math.Abs(known.B/cell.B-1), math.Abs(known.C/cell.C-1), math.Abs(known.Basis().Volume()/cell.Basis().Volume()-1)/2) < 0.01
		}) {
			cells = append(cells, cell)
		}
	}
	return cells
}

// A trial is what indexing a sample with one cell gives. The evidence weighs a cell's size and freedom
// against its fit, so a multiple of the true cell has less.
type trial struct {
	symbol string
	group  *symmetry.Group

	patterns, spots int
	evidence        float64

	// mean is weighted by evidence. It is the cell that was tried if that indexes nothing.
	mean symmetry.Cell
}

func (s sample) try(cell symmetry.Cell, spaceGroup string) trial {
	t := trial{symbol: spaceGroup, mean: cell}
	indexer, err := Index{Cell: cell, SpaceGroup: spaceGroup, AngleTolerance: 4}.indexer()
	if err != nil {
		return t
	}
	t.group = indexer.group
	var sums [6]float64
	for _, found := range inParallel(s, func(p indexing.Pattern) []indexing.Lattice { return indexer.Search(p, 1) }) {
		for _, l := range found {
			t.patterns, t.spots, t.evidence = t.patterns+1, t.spots+min(l.Spots, indexing.MostFitted), t.evidence+l.Evidence
			for i, number := range l.Basis.Cell().Numbers() {
				sums[i] += l.Evidence * number
			}
		}
	}
	if e := t.evidence; t.patterns > 0 {
		t.mean = t.group.Constrain(symmetry.Cell{A: sums[0] / e, B: sums[1] / e, C: sums[2] / e, Alpha: sums[3] / e, Beta: sums[4] / e, Gamma: sums[5] / e})
	}
	return t
}
