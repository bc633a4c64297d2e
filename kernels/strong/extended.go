package strong

import (
	"math/bits"

	"github.com/pixelbaton/baton/kernels"
)

// erode keeps the marked pixels that have no usable, unmarked one nearer than the box's half-width.
// Beforehand the eroded map holds those that may have neighbours that are unusable or outside the frame.
func (f *plane) erode(top, bottom int) {
	reach := int(f.radius) - 1
	columns := make([]uint64, f.pitch+2) // marked all the way up and down, between two empty words
	for y := top; y < bottom; y++ {
		inner, eroded := columns[1:][:f.pitch], f.row(f.eroded, y)
		if y < reach || y+reach >= int(f.height) {
			clear(inner)
		} else {
			copy(inner, f.row(f.marked, y))
			for step := 1; step <= reach; step++ {
				above, below := f.row(f.marked, y-step)[:len(inner)], f.row(f.marked, y+step)[:len(inner)]
				for w := range inner {
					inner[w] &= above[w] & below[w]
				}
			}
		}
		for w, word := range inner {
			if word|eroded[w] == 0 {
				continue
			}
			before, kept, after := columns[w], word, columns[w+2]
			for shift := uint(1); shift <= uint(reach); shift++ {
				kept &= (word<<(shift&63) | before>>(-shift&63)) & (word>>(shift&63) | after<<(-shift&63))
			}
			for rest := eroded[w] &^ kept; rest != 0; rest &= rest - 1 {
				if !f.touchesBackground(64*w+bits.TrailingZeros64(rest), y, reach) {
					kept |= rest & -rest
				}
			}
			eroded[w] = kept
		}
	}
}

// touchesBackground reports whether a usable, unmarked pixel lies within reach of one.
func (f *plane) touchesBackground(x, y, reach int) bool {
	for near := max(y-reach, 0); near <= min(y+reach, int(f.height)-1); near++ {
		marks := f.row(f.marked, near)
		for i := max(x-reach, 0); i <= min(x+reach, int(f.width)-1); i++ {
			if marks[i/64]>>(i%64)&1 == 0 && usable(f.pixels[near*int(f.width)+i]) {
				return true
			}
		}
	}
	return false
}

// testBackground marks anew: the pixels that erosion left and that stand above their background.
func (f *plane) testBackground(top, bottom int) {
	var room backgroundSums
	for y := top; y < bottom; y++ {
		marks := f.row(f.marked, y)
		clear(marks)
		for w, word := range f.row(f.eroded, y) {
			for word != 0 {
				first := bits.TrailingZeros64(word)
				length := bits.TrailingZeros64(^(word >> first))
				marks[w] |= f.testRun(&room, 64*w+first, y, length) << first
				word &= word + word&-word
			}
		}
	}
}

// testRun returns which of some neighbours in a word of a row stand above their backgrounds.
func (f *plane) testRun(room *backgroundSums, x, y, length int) (marks uint64) {
	reach := int(f.radius) + 2
	columns := f.sumBackground(room, x-reach, x+length+reach, max(y-reach, 0), min(y+reach+1, int(f.height)))
	var box uint64
	for _, column := range columns[:2*reach] {
		box += column
	}
	for i, value := range f.pixels[y*int(f.width)+x:][:length] {
		var mark uint64 // set apart, it needs no branch
		if box += columns[i+2*reach]; f.overBackground(value, box) {
			mark = 1
		}
		marks, box = marks|mark<<(i&63), box-columns[i]
	}
	return marks
}

// backgroundSums has room for the columns of a word, with margins of whole groups.
type backgroundSums [64 + 4*group]uint64

// sumBackground returns the m and s of each column of a rectangle, which may stick out at the sides.
func (f *plane) sumBackground(room *backgroundSums, left, right, top, bottom int) []uint64 {
	width, first, groups := int(f.width), left/group, kernels.GroupsFor(right, group)-left/group
	if f.assembly && left >= 0 && (first+groups)*group <= width {
		eroded := kernels.AsBytes(f.row(f.eroded, top))
		backgroundAVX2(groups, &room[0], &f.pixels[top*width+first*group], &eroded[first], bottom-top, width, len(eroded))
		return room[left%group:]
	}
	clear(room[:right-left])
	for from, end := max(left, 0), min(right, width); from < end; from += 64 {
		inside := room[from-left : min(from+64, end)-left]
		for y := top; y < bottom; y++ {
			row := f.row(f.eroded, y)
			addBackground(inside, f.pixels[y*width+from:], row[from/64]>>(from%64)|row[(from+len(inside)-1)/64]<<(64-from%64))
		}
	}
	return room[:]
}

func addBackground(columns []uint64, pixels []int32, eroded uint64) {
	for i, value := range pixels[:len(columns)] {
		if uint32(value) < big {
			columns[i] += (^eroded & 1) * (uint64(value) + 1<<backgroundShift)
		}
		eroded >>= 1
	}
}
