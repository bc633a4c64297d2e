package h5data

import (
	"cmp"
	"errors"
	"iter"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// A span selects evenly spaced blocks along one dimension. The rank of a selected coordinate is the
// number of those selected before it.
type span hdf5.Span

func (s span) unlimited() bool { return s.Count == hdf5.Unlimited || s.Block == hdf5.Unlimited }

func (s span) size() uint64 { return volume(s.Count, s.Block) }

func (s span) at(rank uint64) uint64 {
	return s.Start + rank/s.Block*s.Stride + rank%s.Block
}

func (s span) last() uint64 {
	if s.unlimited() {
		return math.MaxUint64
	}
	return s.at(s.size() - 1)
}

// before counts the selected coordinates below one.
func (s span) before(coordinate uint64) uint64 {
	if coordinate <= s.Start {
		return 0
	}
	offset := coordinate - s.Start
	if s.Count == 1 {
		return min(offset, s.Block)
	}
	return min(offset/s.Stride*s.Block+min(offset%s.Stride, s.Block), s.size())
}

func (s span) contains(coordinate uint64) bool {
	return s.before(coordinate+1) > s.before(coordinate)
}

// A selection has a span for each dimension of a point.
type selection [4]span

// newSelection joins adjacent blocks. ok is false for a selection that no array here can have.
func newSelection(spans []hdf5.Span) (s selection, ok bool) {
	if len(spans) > len(s) {
		return s, false
	}
	padding := hdf5.SelectAll([]uint64{1, 1, 1, 1}[len(spans):])
	for i, given := range append(padding, spans...) {
		s[i] = span(given)
		if given.Count == 0 || given.Block == 0 || given.Count > 1 && given.Stride < given.Block {
			return s, false
		}
		if given.Stride == given.Block {
			s[i].Count, s[i].Block = 1, s[i].size()
		}
	}
	return s, true
}

// A run is a stretch of coordinates that is unbroken both in a virtual data set and in its source.
type run struct {
	virtual, source, length uint64
}

// runs pairs the coordinates of two spans, for those of the first from start up to end.
func runs(virtual, source span, start, end uint64) iter.Seq[run] {
	return func(yield func(run) bool) {
		for rank, last := virtual.before(start), virtual.before(end); rank < last; {
			length := min(last-rank, virtual.Block-rank%virtual.Block, source.Block-rank%source.Block)
			if !yield(run{virtual.at(rank), source.at(rank), length}) {
				return
			}
			rank += length
		}
	}
}

type mapping struct {
	ref             Ref
	virtual, source selection
	whole           bool // the source selection is all of the source

	// first is the first plane that the mapping fills, and reach the last that it or any before it does.
	first, reach [2]uint64
}

func comparePlanes(a, b [2]uint64) int {
	return cmp.Or(cmp.Compare(a[0], b[0]), cmp.Compare(a[1], b[1]))
}

// setMappings orders the mappings for lookup by plane, and grows the array by what unlimited ones find.
func (a *Array) setMappings(t *Tree) error {
	if t.depth++; t.depth > maxLinks {
		return input.Damaged(a.File, errors.New("its virtual data sets form a loop"))
	}
	defer func() { t.depth-- }()
	for _, given := range a.Mappings {
		virtual, virtualOK := newSelection(given.Virtual)
		source, sourceOK := newSelection(given.Source)
		if !virtualOK || !sourceOK {
			return a.unfit("it maps %s:%s by a selection that is empty or has over 4 dimensions", given.File, given.Path)
		}
		m := mapping{ref: a.sourceRef(given, 0), virtual: virtual, source: source, whole: given.Source == nil}
		switch axis := slices.IndexFunc(virtual[:], span.unlimited); {
		case axis < 0:
			a.mappings = append(a.mappings, m)
		case axis >= rows:
			return a.unfit("its images have no fixed size")
		case m.ref != a.sourceRef(given, 1):
			a.addNumbered(t, m, given, axis)
		default:
			a.addGrowing(t, m, axis)
		}
	}
	copy(a.Dims, a.dims[len(a.dims)-len(a.Dims):])
	a.Mappings = nil
	a.sortMappings()
	return nil
}

// sourceRef names a mapping's source, with a block's number in place of %b.
func (a *Array) sourceRef(m hdf5.Mapping, block int) Ref {
	expand := func(name string) string {
		if !strings.Contains(name, "%") {
			return name
		}
		return strings.NewReplacer("%%", "%", "%b", strconv.Itoa(block)).Replace(name)
	}
	if m.File == "." {
		return Ref{File: a.File, Path: expand(m.Path)}
	}
	return Ref{From: a.File, File: expand(m.File), Path: expand(m.Path)}
}

// addNumbered adds a mapping for each block, up to the last whose source exists. It looks past a few
// that do not, so that a lost file is missed rather than taken for the end.
func (a *Array) addNumbered(t *Tree, m mapping, given hdf5.Mapping, axis int) {
	const maxGap = 16
	blocks := span(given.Virtual[axis-len(a.dims)+len(given.Virtual)])
	for block, end := 0, maxGap; block < end; block++ {
		m.ref = a.sourceRef(given, block)
		m.virtual[axis] = span{Start: blocks.Start + uint64(block)*blocks.Stride, Stride: 1, Count: 1, Block: blocks.Block}
		a.mappings = append(a.mappings, m)
		probe := Tree{Root: t.Root}
		if _, err := probe.Find(m.ref); err == nil {
			a.dims[axis], end = max(a.dims[axis], m.virtual[axis].last()+1), block+1+maxGap
		}
		probe.Close()
	}
}

// addGrowing adds a mapping that takes as many planes as its source has.
func (a *Array) addGrowing(t *Tree, m mapping, axis int) {
	a.mappings = append(a.mappings, m)
	source, err := t.Array(m.ref)
	if err != nil {
		a.dims[axis] = max(a.dims[axis], m.virtual[axis].Start+1) // so that its absence is reported
		return
	}
	if from := slices.IndexFunc(m.source[:], span.unlimited); from >= 0 {
		if count := m.source[from].before(source.dims[from]); count > 0 {
			a.dims[axis] = max(a.dims[axis], m.virtual[axis].at(count-1)+1)
		}
	}
}

func (a *Array) sortMappings() {
	for i := range a.mappings {
		m := &a.mappings[i]
		m.first = [2]uint64{m.virtual[0].Start, m.virtual[1].Start}
		m.reach = [2]uint64{m.virtual[0].last(), m.virtual[1].last()}
	}
	slices.SortStableFunc(a.mappings, func(m, n mapping) int { return comparePlanes(m.first, n.first) })
	for i := 1; i < len(a.mappings); i++ {
		if earlier := a.mappings[i-1].reach; comparePlanes(earlier, a.mappings[i].reach) > 0 {
			a.mappings[i].reach = earlier
		}
	}
}

// mappingsNear returns the mappings that may fill part of a plane.
func (a *Array) mappingsNear(plane [2]uint64) []mapping {
	from := sort.Search(len(a.mappings), func(i int) bool { return comparePlanes(a.mappings[i].reach, plane) >= 0 })
	to := sort.Search(len(a.mappings), func(i int) bool { return comparePlanes(a.mappings[i].first, plane) > 0 })
	return a.mappings[from:max(from, to)]
}

// Sources lists what a virtual data set is made of, in the order of its planes.
func (a *Array) Sources() []Ref {
	refs := make([]Ref, len(a.mappings))
	for i, m := range a.mappings {
		refs[i] = m.ref
	}
	return slices.Compact(refs)
}
