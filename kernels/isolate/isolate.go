// Package isolate makes the picture of a frame in which spots are looked for. As in DIALS, no box or
// spot reaches from one panel into another, and pixels at unwanted resolutions count as masked.
// Users do not need it: they run detector.Spots.
package isolate

import (
	_ "embed"
	"math/bits"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// The buffers of a launch, in order.
const (
	bufferFrames   = iota // int32, Params.FrameStride pixels apart
	bufferTable           // Layout.Table
	bufferPictures        // int32, Params.PictureStride pixels apart
)

// Params describes one launch, which carries a *Params.
type Params struct {
	Layout                             *Layout
	Frames, FrameStride, PictureStride int
}

var (
	//go:embed isolate.cu
	source string
	//go:embed isolate.ptx
	ptx string
)

// Kernel makes the picture of each frame of a batch.
var Kernel = &kernels.Kernel{
	Name:    "isolate",
	Go:      run,
	Program: &kernels.Program{Name: "isolate", Source: source, PTX: ptx},
	Passes:  passes,
}

// The shape of a group, as in isolate.cu.
const (
	groupColumns = 128
	groupRows    = 8
)

func passes(params any, _ kernels.Target) []kernels.Pass {
	p := params.(*Params)
	l := p.Layout
	arguments := []int32{int32(l.width), int32(l.height), int32(l.pitch()), int32(p.FrameStride), int32(p.PictureStride)}
	return []kernels.Pass{{
		Entry: "isolate", Threads: [3]int{groupColumns}, Params: kernels.AsBytes(arguments),
		Groups: [3]int{kernels.GroupsFor(l.width, groupColumns) * kernels.GroupsFor(l.height, groupRows), p.Frames},
	}}
}

func run(call kernels.Call) error {
	p := call.Params.(*Params)
	l := p.Layout
	t := l.view(call.Buffers[bufferTable])
	frames, pictures := kernels.View[int32](call.Buffers[bufferFrames]), kernels.View[int32](call.Buffers[bufferPictures])
	call.Parallel(p.Frames*l.height, func(from, to int) {
		for i := from; i < to; i++ {
			frame, y := i/l.height, i%l.height
			row := pictures[frame*p.PictureStride+y*l.width:][:l.width]
			copy(row, frames[frame*p.FrameStride+int(t.starts[y]):])
			for w, kept := range t.kept[y*l.pitch():][:l.pitch()] {
				part := row[32*w : min(32*w+32, len(row))]
				for rest := ^kept & (1<<len(part) - 1); rest != 0; rest &= rest - 1 {
					part[bits.TrailingZeros32(rest)] = preprocess.Bad
				}
			}
		}
	})
	return nil
}
