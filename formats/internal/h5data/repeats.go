package h5data

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"slices"

	"github.com/pixelbaton/baton/internal/outfile"
)

// An objectID is the same by every link to a group or data set.
type objectID struct {
	file   outfile.FileID
	header uint64
}

// A holding is a stored data set, or a part of one, which a checksum of its selections stands for.
type holding struct {
	objectID
	part uint64
}

const whole = 0

// Repeats reports which of some stacks, each a list of data sets, hold no stored images but those
// that the rest do. Of equal ones, the first is kept. What cannot be read counts for nothing.
func Repeats(root string, stacks [][]Ref) []bool {
	type entry struct {
		index, wholes int
		holdings      []holding
	}
	entries, known := make([]entry, len(stacks)), inventory{root, map[Ref]*contents{}}
	for i, refs := range stacks {
		e := &entries[i]
		for _, ref := range refs {
			e.holdings = append(e.holdings, known.of(ref).holdings...)
		}
		distinct := map[holding]bool{}
		for _, h := range e.holdings {
			if h.part == whole {
				distinct[h] = true
			}
		}
		e.index, e.wholes = i, len(distinct)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return cmp.Compare(b.wholes, a.wholes) })
	repeats, held := make([]bool, len(stacks)), map[holding]bool{}
	for _, e := range entries {
		isNew := func(h holding) bool { return !held[h] && !held[holding{h.objectID, whole}] }
		repeats[e.index] = e.holdings != nil && !slices.ContainsFunc(e.holdings, isNew)
		for _, h := range e.holdings {
			held[h] = true
		}
	}
	return repeats
}

type contents struct {
	dims     []uint64
	holdings []holding
}

// An inventory looks at each data set once, which also ends a loop.
type inventory struct {
	root  string
	known map[Ref]*contents
}

func (v inventory) of(ref Ref) *contents {
	if c := v.known[ref]; c != nil {
		return c
	}
	c := &contents{}
	v.known[ref] = c
	tree := Tree{Root: v.root}
	a, err := tree.Array(ref)
	if tree.Close(); err != nil {
		return c
	}
	if c.dims = a.Dims; !a.Virtual {
		c.holdings = []holding{{objectID{outfile.IDOf(a.info), a.Header}, whole}}
		return c
	}
	bySource := map[Ref][]mapping{}
	for _, m := range a.mappings {
		bySource[m.ref] = append(bySource[m.ref], m)
	}
	var holdings []holding
	for _, ref := range a.Sources() {
		source := v.of(ref)
		part := partOf(bySource[ref], source.dims)
		for _, h := range source.holdings {
			holdings = append(holdings, holding{h.objectID, h.part*31 + part})
		}
	}
	c.holdings = holdings
	return c
}

// partOf says what some mappings take of their source.
func partOf(mappings []mapping, dims []uint64) uint64 {
	var taken uint64
	sum := fnv.New64()
	for _, m := range mappings {
		elements := volume(dims...)
		if len(m.source) == len(dims) {
			elements = 1
			for i, span := range m.source {
				elements *= span.before(dims[i])
			}
		}
		taken += min(elements, m.virtual.size())
		_, _ = fmt.Fprint(sum, m.source, m.virtual.size()) // which cannot fail
	}
	if taken >= volume(dims...) {
		return whole
	}
	return sum.Sum64()
}

// Distinct leaves out the arrays that repeat others. A virtual data set goes before its source.
func (t *Tree) Distinct(arrays []*Array) (kept []*Array) {
	if len(arrays) < 2 {
		return arrays
	}
	arrays = slices.Clone(arrays)
	slices.SortStableFunc(arrays, func(a, b *Array) int { return cmp.Compare(min(len(b.mappings), 1), min(len(a.mappings), 1)) })
	stacks := make([][]Ref, len(arrays))
	for i, a := range arrays {
		stacks[i] = []Ref{{File: a.File, Path: a.Path}}
	}
	for i, repeat := range Repeats(t.Root, stacks) {
		if !repeat {
			kept = append(kept, arrays[i])
		}
	}
	return kept
}
