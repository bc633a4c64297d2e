package raster

import (
	_ "embed"
	"image"

	"github.com/pixelbaton/baton/kernels"
)

//go:embed raster.cuh
var header string

// Program returns GPU code whose source builds on raster.cuh. The PTX may be empty.
func Program(name, source, ptx string) *kernels.Program {
	return &kernels.Program{Name: name, Source: header + "#line 1\n" + source, PTX: ptx}
}

// Pass returns a dispatch with a thread for each pixel of an area in each frame, as PIXEL_OF expects.
func Pass(entry string, area image.Rectangle, frames int, params []byte, target kernels.Target) kernels.Pass {
	const width, mostRows, mostGroups = 32, 8, 1<<16 - 1
	rows := min(mostRows, max(target.MaxThreads/width, 1))
	pass := kernels.Pass{
		Entry: entry, Params: params, Threads: [3]int{width, rows},
		Groups: [3]int{kernels.GroupsFor(area.Dx(), width), kernels.GroupsFor(area.Dy(), rows), frames},
	}
	// CUDA has too few groups down for a very tall picture.
	if pass.Groups[1] > mostGroups && target.MaxThreads >= width*mostRows {
		pass.Threads = [3]int{mostRows, width}
		pass.Groups[0], pass.Groups[1] = kernels.GroupsFor(area.Dx(), mostRows), kernels.GroupsFor(area.Dy(), width)
	}
	return pass
}

// Pass returns a dispatch with a thread for each pixel of the output.
func (p *Pair) Pass(entry string, params []byte, target kernels.Target) kernels.Pass {
	return Pass(entry, p.Out.Region(), int(p.Frames), params, target)
}
