// Package grid turns arithmetic on pixels into kernels: a thread a pixel on a GPU, and rows or
// cache-sized tiles on the CPU.
package grid

import (
	_ "embed"
	"image"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/raster"
)

//go:embed grid.cuh
var header string

// Program returns GPU code whose source builds on grid.cuh.
func Program(name, source, ptx string) *kernels.Program {
	return &kernels.Program{Name: name, Source: header + source, PTX: ptx}
}

// Params is a struct of 32-bit fields that a GPU takes as it is. A launch carries a pointer to it.
type Params interface {
	Area() pixel.Window
}

// Kernel returns the kernel that is one entry point on a GPU, with a thread for each pixel.
func Kernel[P Params](program *kernels.Program, entry string, host func(p *P, call kernels.Call)) *kernels.Kernel {
	return &kernels.Kernel{
		Name:    entry,
		Program: program,
		Go: func(call kernels.Call) error {
			host(call.Params.(*P), call)
			return nil
		},
		Passes: func(params any, target kernels.Target) []kernels.Pass {
			p := params.(*P)
			return []kernels.Pass{Pass(entry, (*p).Area().Rectangle(), kernels.BytesOf(p), target)}
		},
	}
}

// RowKernel is [Kernel] for a Go form that computes one row at a time.
func RowKernel[P Params](program *kernels.Program, entry string, row func(p *P, buffers [][]byte, y int)) *kernels.Kernel {
	return Kernel(program, entry, func(p *P, call kernels.Call) {
		area := (*p).Area()
		call.Parallel(int(area.Height), func(from, to int) {
			for y := from; y < to; y++ {
				row(p, call.Buffers, int(area.Y)+y)
			}
		})
	})
}

// Pass returns a dispatch with a thread for each pixel of an area.
func Pass(entry string, area image.Rectangle, params []byte, target kernels.Target) kernels.Pass {
	const width, mostRows = 32, 8
	rows := min(mostRows, max(target.MaxThreads/width, 1))
	return kernels.Pass{
		Entry:   entry,
		Groups:  [3]int{kernels.GroupsFor(area.Dx(), width), kernels.GroupsFor(area.Dy(), rows)},
		Threads: [3]int{width, rows},
		Params:  params,
	}
}

// Pictures returns some pictures if they are set, and else those of a geometry: one frame of three float32 channels.
func Pictures(g pixel.Geometry, pictures raster.Pair) raster.Pair {
	if pictures.Frames > 0 {
		return pictures
	}
	layout := func(w pixel.Window) raster.Layout {
		return raster.Layout{X: w.X, Y: w.Y, Width: w.Width, Height: w.Height, WholeWidth: g.Width, WholeHeight: g.Height, Channels: 3, Sample: raster.Float32}
	}
	return raster.Pair{In: layout(g.In), Out: layout(g.Out), Frames: 1}
}

// spares holds a *sync.Pool for each type of scratch, under a nil pointer of that type.
var spares sync.Map

// Tiles works on an area in tiles of at most a size, in parallel. It lends each a Scratch, which
// holds whatever an earlier tile left in it, of this launch or another.
func Tiles[Scratch any](call kernels.Call, area image.Rectangle, size image.Point, work func(*Scratch, image.Rectangle)) {
	across := kernels.GroupsFor(area.Dx(), size.X)
	pool, _ := spares.LoadOrStore((*Scratch)(nil), &sync.Pool{New: func() any { return new(Scratch) }})
	spare := pool.(*sync.Pool)
	call.Parallel(across*kernels.GroupsFor(area.Dy(), size.Y), func(from, to int) {
		scratch := spare.Get().(*Scratch)
		defer spare.Put(scratch)
		for i := from; i < to; i++ {
			corner := area.Min.Add(image.Pt(i%across*size.X, i/across*size.Y))
			work(scratch, image.Rectangle{Min: corner, Max: corner.Add(size)}.Intersect(area))
		}
	})
}
