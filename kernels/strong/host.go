package strong

import (
	"math/bits"

	"github.com/pixelbaton/baton/kernels"
)

// stripColumns is how many columns are summed at once, so that their sums stay in the cache.
const stripColumns = 1536

// A plane is one frame with its bit maps.
type plane struct {
	*arguments
	pixels         []int32
	marked, eroded []uint64
}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	a, bands, words := p.arguments(), p.bands(), p.mapWords()/p.Frames
	pixels, maps := kernels.View[int32](call.Buffers[BufferPixels]), kernels.View[uint64](call.Buffers[BufferScratch])
	counts := kernels.View[uint32](call.Buffers[BufferCounts])

	// eachRun calls work with runs of rows, and the position of their first band among the counts.
	eachRun := func(work func(f *plane, top, bottom, band int)) {
		call.Parallel(p.Frames*bands, func(from, to int) {
			for from < to {
				frame := from / bands
				end := min(to, (frame+1)*bands)
				f := plane{arguments: a, pixels: pixels[frame*p.Stride:][:p.Width*p.Height], marked: maps[frame*words:][:words]}
				if p.Extended {
					f.eroded = maps[(p.Frames+frame)*words:][:words]
				}
				work(&f, (from-frame*bands)*bandRows, min((end-frame*bands)*bandRows, p.Height), from)
				from = end
			}
		})
	}
	if p.Extended {
		eachRun(func(f *plane, top, bottom, _ int) { f.testBoxes(top, bottom) })
		eachRun(func(f *plane, top, bottom, _ int) { f.erode(top, bottom) })
	}
	eachRun(func(f *plane, top, bottom, band int) {
		if p.Extended {
			f.testBackground(top, bottom)
		} else {
			f.testBoxes(top, bottom)
		}
		f.count(top, bottom, counts[band:])
	})
	if Total(call.Buffers[BufferCounts]) > p.Capacity {
		return nil
	}
	list := ViewList(call.Buffers[BufferList], p.Frames)
	for frame, end := 0, 0; frame < p.Frames; frame++ {
		end += Total(kernels.AsBytes(counts[frame*bands:][:bands]))
		list.Ends[frame] = uint32(end)
	}
	eachRun(func(f *plane, top, bottom, band int) {
		f.list(top, bottom, list.Pixels[Total(kernels.AsBytes(counts[:band])):])
	})
	return nil
}

func (f *plane) row(bitMap []uint64, y int) []uint64 {
	return bitMap[y*int(f.pitch):][:f.pitch]
}

// testBoxes marks the pixels whose boxes pass. Sums of columns slide down, and their sum slides across.
func (f *plane) testBoxes(top, bottom int) {
	width, height, radius := int(f.width), int(f.height), int(f.radius)
	clear(f.marked[top*int(f.pitch) : bottom*int(f.pitch)])
	for left := 0; left < width; left += stripColumns {
		var (
			s  [stripColumns + 2*MaxRadius]uint32
			mq [stripColumns + 2*MaxRadius]uint64
		)
		columns := min(stripColumns, width-left)
		from, to := max(left-radius, 0), min(left+columns+radius, width)
		inset := from - (left - radius)
		for y := max(top-radius, 0); y < min(top+radius, height); y++ {
			enter(f.pixels[y*width+from:y*width+to], s[inset:], mq[inset:])
		}
		for y := top; y < bottom; y++ {
			if below := y + radius; below < height {
				enter(f.pixels[below*width+from:below*width+to], s[inset:], mq[inset:])
			}
			f.testRow(y, left, s[:columns+2*radius], mq[:columns+2*radius])
			if above := y - radius; above >= 0 {
				leave(f.pixels[above*width+from:above*width+to], s[inset:], mq[inset:])
			}
		}
	}
}

//go:noinline
func enter(row []int32, s []uint32, mq []uint64) {
	s, mq = s[:len(row)], mq[:len(row)]
	for x, value := range row {
		if v := uint64(uint32(value)); v < big {
			s[x] += uint32(v)
			mq[x] += v*v + 1<<countShift
		}
	}
}

//go:noinline
func leave(row []int32, s []uint32, mq []uint64) {
	s, mq = s[:len(row)], mq[:len(row)]
	for x, value := range row {
		if v := uint64(uint32(value)); v < big {
			s[x] -= uint32(v)
			mq[x] -= v*v + 1<<countShift
		}
	}
}

func (f *plane) testRow(y, left int, s []uint32, mq []uint64) {
	span, marks, pixels := 2*int(f.radius), f.row(f.marked, y), f.pixels[y*int(f.width):]
	var (
		boxS  uint32
		boxMQ uint64
	)
	for x := range span {
		boxS, boxMQ = boxS+s[x], boxMQ+mq[x]
	}
	for x := 0; ; x++ {
		var skipped int
		skipped, boxS, boxMQ = nextCandidate(s[x:], mq[x:], span, boxS, boxMQ, f.slope)
		if x += skipped; x+span == len(s) {
			return
		}
		if f.keeps(pixels[left+x], boxS, boxMQ) {
			marks[(left+x)/64] |= 1 << ((left + x) % 64)
		}
		boxS, boxMQ = boxS-s[x], boxMQ-mq[x]
	}
}

// nextCandidate slides a box, of which it is given all but the last column, until it may be
// dispersed. It is the hot loop, and keeps its values in registers because it calls nothing.
//
//go:noinline
func nextCandidate(s []uint32, mq []uint64, span int, boxS uint32, boxMQ uint64, slope uint32) (int, uint32, uint64) {
	lastS := s[span:]
	s, lastMQ, mq := s[:len(lastS)], mq[span:][:len(lastS)], mq[:len(lastS)]
	for x := range lastS {
		boxS, boxMQ = boxS+lastS[x], boxMQ+lastMQ[x]
		if mayBeDispersed(boxS, boxMQ, slope) {
			return x, boxS, boxMQ
		}
		boxS, boxMQ = boxS-s[x], boxMQ-mq[x]
	}
	return len(lastS), boxS, boxMQ
}

func (f *plane) count(top, bottom int, counts []uint32) {
	for y := top; y < bottom; y++ {
		count := 0
		for _, word := range f.row(f.marked, y) {
			count += bits.OnesCount64(word)
		}
		counts[(y-top)/bandRows] += uint32(count)
	}
}

func (f *plane) list(top, bottom int, room []Pixel) {
	for y := top; y < bottom; y++ {
		for w, word := range f.row(f.marked, y) {
			for ; word != 0; word &= word - 1 {
				index := y*int(f.width) + 64*w + bits.TrailingZeros64(word)
				room[0], room = Pixel{Index: uint32(index), Value: f.pixels[index]}, room[1:]
			}
		}
	}
}
