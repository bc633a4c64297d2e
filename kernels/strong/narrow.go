package strong

import (
	"math"
	"math/bits"

	"github.com/pixelbaton/baton/kernels"
)

const (
	// A box is bright if its s reaches this. Otherwise its q, which is at most s², fits 31 bits.
	bright = 46341

	// narrowShift is where m is kept above s. Pixels are cut off at bright, so s stays below it.
	narrowShift = 24
)

// narrowSums is wideSums in half the bits, which suffice for the boxes that are not bright.
type narrowSums struct{ ms, q [stripRoom]uint32 }

// bounds returns what lets assembly settle most boxes in float32, with room for rounding. With d = m q - s², a box
// may be dispersed if d > s (m slope - offset), and one of full pixels is sure to be if d > s sure. The plain
// algorithm also needs (m v - s)² > high s m.
func (a *arguments) bounds() [5]float32 {
	// Rounding moves d by less than s absolute + d relative.
	const absolute, relative = 1.0 / 64, 1.0 / (1 << 20)
	full, slope := (2*a.radius+1)*(2*a.radius+1), float32(a.slope)/256
	others := float64(full - 1)
	sure := a.gain*(others+a.sigmaBackground*math.Sqrt(2*others))*(1+relative) + absolute
	if full < a.minLocal {
		sure = math.Inf(1)
	}
	high := a.sigmaStrong * a.sigmaStrong * a.gain * (1 - relative)
	return [...]float32{slope, slope + absolute, float32(sure), float32(high), float32(full)}
}

// testNarrow tests rows in assembly, and returns the first that it leaves to testWide. It sums bright boxes
// from their pixels, and gives up once that has cost more than narrow sums have saved.
func (t *strip) testNarrow(bottom int) int {
	width, radius := int(t.width), int(t.radius)
	// Whole groups run into the next row, so there must be one.
	if bottom = min(bottom, int(t.height)-radius-kernels.GroupsFor(group, width)); bottom <= t.top {
		return t.top
	}
	var sums narrowSums
	var sure [stripColumns / 64]uint64
	side, groups, bounds, saved := 2*radius+1, kernels.GroupsFor(t.columns, group), t.bounds(), t.columns
	for y := t.top - 2*radius; y < bottom; y++ {
		if sums.slide(t.passing(y)); y < t.top {
			continue
		}
		marks, pixels := t.marks(y), t.pixels[y*width+t.left:]
		if next := &pixels[(radius+1)*width]; t.extended != 0 {
			screenExtendedAVX2(groups, &marks[0], &sums.ms[0], &sums.q[0], radius, &bounds, next, &sure[0])
		} else {
			screenPlainAVX2(groups, &marks[0], &sums.ms[0], &sums.q[0], radius, &bounds, next, &pixels[0])
		}
		saved += t.columns
		for w, word := range marks {
			for word &^= sure[w]; word != 0; word &= word - 1 {
				x := 64*w + bits.TrailingZeros64(word)
				s, mq := sums.sum(x, side)
				if s >= bright {
					if saved -= side * side; saved < 0 {
						return y
					}
					s, mq = t.sumPixels(t.left+x, y)
				}
				t.confirm(x, y, s, mq)
			}
		}
	}
	return bottom
}

func (c *narrowSums) slide(first int, entering, leaving []int32) {
	slideNarrowAVX2(kernels.GroupsFor(len(entering), group), &entering[0], &leaving[0], &c.ms[first], &c.q[first])
	clear(c.ms[first+len(entering):][:group])
	clear(c.q[first+len(entering):][:group])
}

func (c *narrowSums) sum(first, columns int) (s uint32, mq uint64) {
	var ms, q uint32
	columnQ := c.q[first:][:columns]
	for i, columnMS := range c.ms[first:][:columns] {
		ms, q = ms+columnMS, q+columnQ[i]
	}
	return ms & (1<<narrowShift - 1), uint64(ms>>narrowShift)<<countShift | uint64(q)
}

func (f *plane) sumPixels(x, y int) (s uint32, mq uint64) {
	width, radius := int(f.width), int(f.radius)
	left, right := max(x-radius, 0), min(x+radius+1, width)
	for near := max(y-radius, 0); near <= min(y+radius, int(f.height)-1); near++ {
		for _, value := range f.pixels[near*width:][left:right] {
			ownS, ownMQ := sumsOf(value)
			s, mq = s+ownS, mq+ownMQ
		}
	}
	return s, mq
}
