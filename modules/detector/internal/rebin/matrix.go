package rebin

import (
	"fmt"
	"iter"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pixelbaton/baton/kernels"
)

// These are as in rebin.cu and the assembly.
const (
	tileWidth  = 128
	tileHeight = 64 // so that a tile's records stay in a core's own cache
	lanes      = 8
	wholeShare = math.MaxUint16
)

const (
	// maxSegment bounds what float32 loses in a sum, and the longest work of a GPU's thread.
	maxSegment = 64 * lanes

	// maxWords bounds the entries and segments of a table, at 1 GiB.
	maxWords = 1 << 28

	segmentWords = 3
)

// An entry has twice a pixel's place in its tile, since an address can take 8 times that but not 16.
// It has the root of its share, which keeps the digits of a hot pixel's small part.
type entry struct{ twicePlace, root uint16 }

func (e entry) share() float32 {
	root := float32(e.root) * (1.0 / wholeShare)
	return root * root
}

// A segment's entries go up to the next one's, and are padded to whole lanes by shares of 0.
type segment struct {
	from   uint32
	origin uint32 // the first pixel of its tile
	cell   uint32
}

// A Layout gives the sizes of a matrix's parts.
type Layout struct {
	width, height, cells, segments, entries int

	// inOrder makes each tile of pixels that follow one another in the frame, which gives shorter segments.
	inOrder bool
}

// parts are those of a matrix, in their order. Each but the members and entries has one element more, for where the last ends.
type parts struct {
	segments []segment
	members  []uint32 // each cell's segments in turn
	cells    []uint32 // each cell's first member
	tiles    []uint32 // each tile's first segment
	entries  []entry
}

// pitch returns the distance between a tile's rows in the frame.
func (l *Layout) pitch() int {
	if l.inOrder {
		return tileWidth
	}
	return l.width
}

func (l *Layout) across() int { return kernels.GroupsFor(l.pitch(), tileWidth) }
func (l *Layout) tiles() int {
	return l.across() * kernels.GroupsFor(l.width*l.height, l.pitch()*tileHeight)
}

func (l *Layout) origin(tile int) int {
	return tile/l.across()*l.pitch()*tileHeight + tile%l.across()*tileWidth
}

// A row of a tile has the frame's pixels from one up to another. place is that of the first in the tile.
type row struct{ place, from, to int }

func (l *Layout) rows(tile int) iter.Seq[row] {
	return func(yield func(row) bool) {
		pixels, length := l.width*l.height, min(tileWidth, l.pitch()-tile%l.across()*tileWidth)
		for y, from := 0, l.origin(tile); y < tileHeight && from < pixels; y, from = y+1, from+l.pitch() {
			if !yield(row{y * tileWidth, from, min(from+length, pixels)}) {
				return
			}
		}
	}
}

// These count words.
func (l *Layout) membersFrom() int { return segmentWords * (l.segments + 1) }
func (l *Layout) cellsFrom() int   { return l.membersFrom() + l.segments }
func (l *Layout) tilesFrom() int   { return l.cellsFrom() + l.cells + 1 }
func (l *Layout) entriesFrom() int {
	return kernels.GroupsFor(l.tilesFrom()+l.tiles()+1, lanes) * lanes
}

func (l *Layout) bytes() int64 { return 4 * int64(l.entriesFrom()+l.entries) }

func (l *Layout) view(data []byte) parts {
	words := kernels.View[uint32](data)
	return parts{
		segments: kernels.View[segment](data)[:l.segments+1], members: words[l.membersFrom():l.cellsFrom()], cells: words[l.cellsFrom():l.tilesFrom()],
		tiles: words[l.tilesFrom():][:l.tiles()+1], entries: kernels.View[entry](data)[l.entriesFrom():][:l.entries],
	}
}

// A sortedTile holds a tile's part of a matrix. Its segments count from its own first entry.
type sortedTile struct {
	segments []segment
	entries  []entry
}

// build computes the matrix. It uses every core, since a live stream's first frames wait for it.
func (g *Grid) build() (Layout, []byte, error) {
	l := Layout{width: g.Width, height: g.Height, cells: g.cells(), inOrder: g.InOrder}
	tiles := make([]sortedTile, l.tiles())
	var taken, words atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(tiles)) {
		workers.Go(func() {
			s, counts := newSplitter(g), make([]uint32, l.cells)
			for i := int(taken.Add(1) - 1); i < len(tiles) && words.Load() <= maxWords; i = int(taken.Add(1) - 1) {
				shares, ok := s.split(l.rows(i))
				if !ok {
					words.Add(maxWords + 1)
					return
				}
				tiles[i] = sortByCell(shares, counts, uint32(l.origin(i)))
				words.Add(int64(len(tiles[i].entries) + (segmentWords+1)*len(tiles[i].segments)))
			}
		})
	}
	if workers.Wait(); words.Load() > maxWords {
		return l, nil, fmt.Errorf("the pixels fall into too many parts for a table of %d GiB: take fewer bins or sectors", 4*maxWords>>30)
	}
	data := l.join(tiles)
	return l, data, nil
}

// sortByCell takes a zero for each cell in counts, and leaves it so.
func sortByCell(shares []share, counts []uint32, origin uint32) (t sortedTile) {
	var cells []uint32
	for _, s := range shares {
		if counts[s.cell]++; counts[s.cell] == 1 {
			cells = append(cells, s.cell)
		}
	}
	slices.Sort(cells)
	var end uint32
	for _, cell := range cells {
		from := end
		end += (counts[cell] + lanes - 1) / lanes * lanes
		for counts[cell] = from; from < end; from += maxSegment {
			t.segments = append(t.segments, segment{from: from, origin: origin, cell: cell})
		}
	}
	t.entries = make([]entry, end)
	for _, s := range shares {
		t.entries[counts[s.cell]] = s.entry
		counts[s.cell]++
	}
	for _, cell := range cells {
		counts[cell] = 0
	}
	return t
}

// join counts the segments and entries, and returns the matrix.
func (l *Layout) join(tiles []sortedTile) []byte {
	if !slices.ContainsFunc(tiles, func(t sortedTile) bool { return t.segments != nil }) {
		tiles[0] = sortedTile{make([]segment, 1), make([]entry, lanes)} // a GPU's grid cannot be empty
	}
	for _, t := range tiles {
		l.segments, l.entries = l.segments+len(t.segments), l.entries+len(t.entries)
	}
	data := make([]byte, l.bytes())
	m, from := l.view(data), uint32(0)
	for i, t := range tiles {
		for j, s := range t.segments {
			s.from += from
			m.cells[s.cell+1]++
			m.segments[int(m.tiles[i])+j] = s
		}
		from += uint32(copy(m.entries[from:], t.entries))
		m.tiles[i+1] = m.tiles[i] + uint32(len(t.segments))
	}
	m.segments[l.segments].from = from
	for cell := range l.cells {
		m.cells[cell+1] += m.cells[cell]
	}
	next := slices.Clone(m.cells)
	for i, s := range m.segments[:l.segments] {
		m.members[next[s.cell]] = uint32(i)
		next[s.cell]++
	}
	return data
}
