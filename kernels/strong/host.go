package strong

import (
	"math/bits"

	"github.com/pixelbaton/baton/kernels"
)

// A plane is one frame with its bit maps.
type plane struct {
	*arguments
	pixels         []int32
	marked, eroded []uint64
	assembly       bool
}

// runBands is the fewest bands that a thread takes, since it must first sum the rows above them.
const runBands = 4

func run(call kernels.Call, assembly bool) error {
	p := call.Params.(*Params)
	a, bands, words := p.arguments(), p.bands(), p.mapWords()/p.Frames
	pixels, maps := kernels.View[int32](call.Buffers[bufferPixels]), kernels.View[uint64](call.Buffers[bufferScratch])
	counts := kernels.View[uint32](call.Buffers[bufferCounts])

	// eachRun calls work with runs of rows, and the position of their first band among the counts.
	eachRun := func(work func(f *plane, top, bottom, band int)) {
		call.Parallel(kernels.GroupsFor(p.Frames*bands, runBands), func(from, to int) {
			for from, to = from*runBands, min(to*runBands, p.Frames*bands); from < to; {
				frame := from / bands
				end := min(to, (frame+1)*bands)
				f := plane{arguments: a, assembly: assembly, pixels: pixels[frame*p.Stride:][:p.Width*p.Height], marked: maps[frame*words:][:words]}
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
	if Total(call.Buffers[bufferCounts]) > p.Capacity {
		return nil
	}
	list := ViewList(call.Buffers[bufferList], p.Frames)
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
	listed := 0
	for y := top; y < bottom; y++ {
		for w, word := range f.row(f.marked, y) {
			for ; word != 0; word &= word - 1 {
				room[listed].Index = uint32(y*int(f.width) + 64*w + bits.TrailingZeros64(word))
				listed++
			}
		}
	}
	// In a loop of their own, the reads from memory overlap.
	for i, pixel := range room[:listed] {
		room[i].Value = f.pixels[pixel.Index]
	}
}
