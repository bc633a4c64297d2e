package strong

import (
	"math/bits"
	"slices"

	"github.com/pixelbaton/baton/kernels"
)

//go:generate go run -C ../internal/avogen ./strong -pkg strong -out ../../strong/generated_amd64.s -stubs ../../strong/generated_amd64.go

const (
	// stripColumns is how many columns are summed at once, so that their sums stay in the cache.
	stripColumns = 1536
	stripRoom    = stripColumns + 2*MaxRadius + 2*group

	// group is how many pixels assembly takes at a time.
	group = 8
)

// outside stands for a row beyond the frame.
var outside = slices.Repeat([]int32{-1}, stripRoom)

// A strip is some columns of a plane, from the row top down.
type strip struct {
	*plane
	left, columns, top int

	// from and to bound its columns and their margins, within the frame.
	from, to int
}

// testBoxes marks the pixels whose boxes pass.
func (f *plane) testBoxes(top, bottom int) {
	width, radius := int(f.width), int(f.radius)
	clear(f.marked[top*int(f.pitch) : bottom*int(f.pitch)])
	if f.eroded != nil {
		clear(f.eroded[top*int(f.pitch) : bottom*int(f.pitch)])
	}
	for left := 0; left < width; left += stripColumns {
		columns := min(stripColumns, width-left)
		t := strip{plane: f, left: left, columns: columns, top: top, from: max(left-radius, 0), to: min(left+columns+radius, width)}
		if f.assembly {
			t.top = t.testNarrow(bottom)
		}
		if t.top < bottom {
			t.testWide(bottom)
		}
	}
}

// passing returns the rows that enter and leave the boxes as they move down to y, and the place of
// their first column among the sums.
func (t *strip) passing(y int) (first int, entering, leaving []int32) {
	radius := int(t.radius)
	row := func(y int) []int32 {
		if y < max(t.top-radius, 0) || y >= int(t.height) {
			return outside[:t.to-t.from]
		}
		return t.pixels[y*int(t.width):][t.from:t.to]
	}
	return t.from - (t.left - radius), row(y + radius), row(y - radius - 1)
}

func (t *strip) marks(y int) []uint64 {
	return t.row(t.marked, y)[t.left/64:][:kernels.GroupsFor(t.columns, 64)]
}

// confirm takes a mark away unless its box passes the exact tests. It notes for erosion if the box is not full.
func (t *strip) confirm(x, y int, s uint32, mq uint64) {
	side, word, bit := 2*int(t.radius)+1, y*int(t.pitch)+(t.left+x)>>6, uint64(1)<<(x&63)
	if x >= t.columns || !t.keeps(t.pixels[y*int(t.width)+t.left+x], s, mq) {
		t.marked[word] &^= bit
	} else if t.eroded != nil && int(mq>>countShift) < side*side {
		t.eroded[word] |= bit
	}
}

// wideSums holds, for a strip's columns and margins, the sums over a box's height.
type wideSums struct {
	s  [stripRoom]uint32
	mq [stripRoom]uint64
}

// testWide tests the rows down to bottom, whatever their counts.
func (t *strip) testWide(bottom int) {
	var sums wideSums
	span := 2 * int(t.radius)
	for y := t.top - span; y < bottom; y++ {
		first, entering, leaving := t.passing(y)
		if sums.slide(first, entering, leaving, t.assembly); y < t.top {
			continue
		}
		marks := t.marks(y)
		sums.screen(marks, t.columns, span, t.slope, t.assembly)
		for w, word := range marks {
			for ; word != 0; word &= word - 1 {
				x := 64*w + bits.TrailingZeros64(word)
				s, mq := sums.sum(x, span+1)
				t.confirm(x, y, s, mq)
			}
		}
	}
}

// slide moves the columns from first on down by one row.
func (c *wideSums) slide(first int, entering, leaving []int32, assembly bool) {
	s, mq, leaving := c.s[first:][:len(entering)], c.mq[first:][:len(entering)], leaving[:len(entering)]
	done := uint(0)
	if groups := len(entering) / group; assembly && groups > 0 {
		slideAVX2(groups, &entering[0], &leaving[0], &s[0], &mq[0])
		done = uint(groups * group)
	}
	for x := done; x < uint(len(entering)); x++ {
		inS, inMQ := sumsOf(entering[x])
		outS, outMQ := sumsOf(leaving[x])
		s[x], mq[x] = s[x]+inS-outS, mq[x]+inMQ-outMQ
	}
}

func sumsOf(value int32) (s uint32, mq uint64) {
	if v := uint64(uint32(value)); v < big {
		return uint32(v), v*v + 1<<countShift
	}
	return 0, 0
}

// screen marks the boxes that may be dispersed. Assembly may also mark some just past the last.
func (c *wideSums) screen(marks []uint64, columns, span int, slope uint32, assembly bool) {
	if assembly {
		screenAVX2(kernels.GroupsFor(columns, group), &marks[0], &c.s[0], &c.mq[0], span, uint64(slope))
		return
	}
	s, mq := c.sum(0, span)
	for x := range columns {
		s, mq = s+c.s[x+span], mq+c.mq[x+span]
		if mayBeDispersed(s, mq, slope) {
			marks[x>>6] |= 1 << (x & 63)
		}
		s, mq = s-c.s[x], mq-c.mq[x]
	}
}

func (c *wideSums) sum(first, columns int) (s uint32, mq uint64) {
	columnMQ := c.mq[first:][:columns]
	for i, columnS := range c.s[first:][:columns] {
		s, mq = s+columnS, mq+columnMQ[i]
	}
	return s, mq
}
