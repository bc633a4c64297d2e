// Package summation adds up preprocessed frames, a few at a time, so that a sum of any number needs
// the memory of only a few. For each slice of frames, [Stage] prepares the preprocessing kernel's
// buffers and [Add] takes what it made.
// Users do not need it: they run detector.Preprocess.
package summation

import (
	_ "embed"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

var (
	//go:embed summation.cu
	source string
	//go:embed summation.ptx
	ptx string

	program = &kernels.Program{Name: "summation", Source: source, PTX: ptx}
)

// RecordBytes is the size of a [preprocess.Record].
const RecordBytes = 32

// Staging picks one slice's index among all, in 32-bit words.
type Staging struct{ From, Words, Frames uint32 }

// Stage copies a slice's index from the first buffer to the second, and clears the records in the third.
var Stage = &kernels.Kernel{
	Name: "stage", Program: program,
	Go: func(call kernels.Call) error {
		p := call.Params.(*Staging)
		copy(call.Buffers[1], call.Buffers[0][4*int(p.From):][:4*p.Words])
		clear(call.Buffers[2])
		return nil
	},
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		p := params.(*Staging)
		return threadEach("stage", p.Words, kernels.BytesOf(p), target)
	},
}

// Adding describes a slice: Frames frames that are Stride pixels apart, from frame First of the sum on.
type Adding struct{ Pixels, Stride, Frames, First uint32 }

// Add takes a slice's pixels and records, the total, and a result of one record and then a word for
// each frame of the sum, to which it copies that frame's BadBlock. A pixel of the total is bad if
// it is in any frame or falls below int32, and else saturated if it is in any or rises above int32.
var Add = &kernels.Kernel{
	Name: "add", Program: program, Go: addOnHost,
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		p := params.(*Adding)
		return threadEach("add", max(p.Pixels, p.Frames), kernels.BytesOf(p), target)
	},
}

func threadEach(entry string, items uint32, params []byte, target kernels.Target) []kernels.Pass {
	threads := min(256, target.MaxThreads)
	return []kernels.Pass{{Entry: entry, Groups: [3]int{kernels.GroupsFor(int(items), threads)}, Threads: [3]int{threads}, Params: params}}
}

func addOnHost(call kernels.Call) error {
	p := call.Params.(*Adding)
	frames, total := kernels.View[int32](call.Buffers[0]), kernels.View[int32](call.Buffers[2])
	badBlocks := kernels.View[uint32](call.Buffers[3][RecordBytes:])[p.First:]
	for frame, record := range kernels.View[preprocess.Record](call.Buffers[1])[:p.Frames] {
		badBlocks[frame] = record.BadBlock
	}
	call.Parallel(int(p.Pixels), func(from, to int) {
		for frame := range int(p.Frames) {
			if pixels := frames[frame*int(p.Stride):][from:to]; p.First == 0 && frame == 0 {
				copy(total[from:to], pixels)
			} else {
				accumulate(total[from:to], pixels)
			}
		}
	})
	return nil
}

func accumulate(total, pixels []int32) {
	for i, pixel := range pixels[:len(total)] {
		sum := total[i]
		switch exact := int64(sum) + int64(pixel); {
		case uint32(sum|pixel) < 1<<30:
			total[i] = sum + pixel
		case sum == preprocess.Bad || pixel == preprocess.Bad || exact <= preprocess.Bad:
			total[i] = preprocess.Bad
		case sum == preprocess.Saturated || pixel == preprocess.Saturated || exact >= preprocess.Saturated:
			total[i] = preprocess.Saturated
		default:
			total[i] = int32(exact)
		}
	}
}
