package strong

import "math/bits"

// erode keeps the marked pixels that have no unmarked one nearer than the box's half-width.
func (f *plane) erode(top, bottom int) {
	reach := int(f.radius) - 1
	for y := top; y < bottom; y++ {
		eroded := f.row(f.eroded, y)
		for w, kept := range f.row(f.marked, y) {
			for near := max(y-reach, 0); kept != 0 && near <= min(y+reach, int(f.height)-1); near++ {
				before, word, after := f.markedOrOutside(near, w-1), f.markedOrOutside(near, w), f.markedOrOutside(near, w+1)
				kept &= word
				for shift := 1; shift <= reach; shift++ {
					kept &= (word<<shift | before>>(64-shift)) & (word>>shift | after<<(64-shift))
				}
			}
			eroded[w] = kept
		}
	}
}

// markedOrOutside returns a word of the map in which places outside the frame erode nothing.
func (f *plane) markedOrOutside(y, w int) uint64 {
	if w < 0 || w >= int(f.pitch) {
		return ^uint64(0)
	}
	return f.row(f.marked, y)[w] | ^uint64(0)<<(int(f.width)-64*w)
}

// testBackground marks anew: the pixels that erosion left and that stand above their background.
func (f *plane) testBackground(top, bottom int) {
	for y := top; y < bottom; y++ {
		marks := f.row(f.marked, y)
		for w, word := range f.row(f.eroded, y) {
			marks[w] = 0
			for ; word != 0; word &= word - 1 {
				x := 64*w + bits.TrailingZeros64(word)
				if m, s := f.background(x, y); f.overBackground(f.pixels[y*int(f.width)+x], m, s) {
					marks[w] |= word & -word
				}
			}
		}
	}
}

func (f *plane) background(x, y int) (m, s uint64) {
	width, reach := int(f.width), int(f.radius)+2
	left, right := max(x-reach, 0), min(x+reach+1, width)
	for near := max(y-reach, 0); near <= min(y+reach, int(f.height)-1); near++ {
		row := f.row(f.eroded, near)
		eroded := row[left/64]>>(left%64) | row[(right-1)/64]<<(64-left%64)
		for _, value := range f.pixels[near*width+left : near*width+right] {
			if uint32(value) < big {
				counted := ^eroded & 1
				m, s = m+counted, s+counted*uint64(value)
			}
			eroded >>= 1
		}
	}
	return m, s
}
