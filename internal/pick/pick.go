// Package pick copies some frames of a batch into a smaller one, for a step that runs on those alone.
// Both kernels take the batch, the positions of the frames as uint32, and the smaller batch.
package pick

import (
	_ "embed"

	"github.com/pixelbaton/baton/kernels"
)

var (
	//go:embed pick.cu
	source string
	//go:embed pick.ptx
	ptx string

	program = &kernels.Program{Name: "pick", Source: source, PTX: ptx}
)

// Params describes one launch, which carries a *Params.
type Params struct {
	Frames int // how many are picked

	// Bytes is the size of a frame or a record. Stride is the distance between frames.
	Bytes, Stride int64

	// Header and PickedHeader are where the records begin, in the two lists.
	Header, PickedHeader int64
}

// Pictures picks frames of pixels. A GPU copies whole words, for which every buffer has room.
var Pictures = &kernels.Kernel{
	Name: "pick", Program: program,
	Go: func(call kernels.Call) error {
		p, frames := call.Params.(*Params), kernels.View[uint32](call.Buffers[1])
		call.Parallel(p.Frames, func(from, to int) {
			for i := from; i < to; i++ {
				copy(call.Buffers[2][int64(i)*p.Stride:][:p.Bytes], call.Buffers[0][int64(frames[i])*p.Stride:])
			}
		})
		return nil
	},
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		p, threads := params.(*Params), min(256, target.MaxThreads)
		words := kernels.GroupsFor(int(p.Bytes), 4)
		return p.pass("pick_pictures", kernels.GroupsFor(words, threads), threads, words, p.Stride/4)
	},
}

// groupsPerList is how many groups share one frame's records, whose number only the device knows.
const groupsPerList = 16

// Lists picks frames of a list.
var Lists = &kernels.Kernel{
	Name: "pick", Program: program,
	Go: func(call kernels.Call) error {
		p, from, to := call.Params.(*Params), call.Buffers[0], call.Buffers[2]
		ends, picked := kernels.View[uint32](from), uint32(0)
		for i, frame := range kernels.View[uint32](call.Buffers[1]) {
			var first uint32
			if frame > 0 {
				first = ends[frame-1]
			}
			copy(to[p.PickedHeader+int64(picked)*p.Bytes:], from[p.Header:][int64(first)*p.Bytes:int64(ends[frame])*p.Bytes])
			picked += ends[frame] - first
			kernels.View[uint32](to)[i] = picked
		}
		return nil
	},
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		p, threads := params.(*Params), min(256, target.MaxThreads)
		return p.pass("pick_lists", groupsPerList, threads, groupsPerList*threads, p.Bytes)
	},
}

// maxRows is the most that a CUDA grid has, as in pick.cu.
const maxRows = 65535

func (p *Params) pass(entry string, groups, threads, words int, stride int64) []kernels.Pass {
	values := []uint32{uint32(p.Frames), uint32(words), uint32(stride), uint32(p.Header), uint32(p.PickedHeader)}
	grid := [3]int{groups, min(p.Frames, maxRows), kernels.GroupsFor(p.Frames, maxRows)}
	return []kernels.Pass{{Entry: entry, Groups: grid, Threads: [3]int{threads}, Params: kernels.AsBytes(values)}}
}
