package drivertest

import (
	_ "embed"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
)

var (
	//go:embed kernels.cu
	source string
	//go:embed kernels.ptx
	ptx string

	program = &kernels.Program{Name: "drivertest", Source: source, PTX: ptx}
)

// Trap is a kernel that takes no buffers and loses the device that runs it, where Target.NVIDIA is
// set. That can spoil the card for the whole process, so run it under [InChild].
// Elsewhere it does nothing, so that its step can be run again on the CPU.
var Trap = fault(1)

func fault(count uint32) *kernels.Kernel {
	return &kernels.Kernel{
		Name: "trap", Program: program,
		Go: func(kernels.Call) error { return nil },
		Passes: func(any, kernels.Target) []kernels.Pass {
			return []kernels.Pass{{Entry: "fault", Params: kernels.BytesOf(&count)}}
		},
	}
}

const groupSize = 64

type affineParams struct {
	count, factor uint32
	offset        uint64
}

func affinePass(p *affineParams, buffers ...int) kernels.Pass {
	return kernels.Pass{
		Entry: "affine", Groups: [3]int{kernels.GroupsFor(int(p.count), groupSize)}, Threads: [3]int{groupSize},
		Buffers: buffers, Params: kernels.BytesOf(p),
	}
}

func affineGo(call kernels.Call, from, to int) {
	p := call.Params.(*affineParams)
	in, out := kernels.View[uint64](call.Buffers[from]), kernels.View[uint64](call.Buffers[to])
	call.Parallel(int(p.count), func(from, to int) {
		for i := from; i < to; i++ {
			value := uint64(i)
			if in != nil {
				value = in[i]
			}
			out[i] = value*uint64(p.factor) + p.offset
		}
	})
}

var affine = &kernels.Kernel{
	Name: "affine", Program: program,
	Go: func(call kernels.Call) error {
		affineGo(call, 0, 1)
		return nil
	},
	Passes: func(params any, _ kernels.Target) []kernels.Pass {
		return []kernels.Pass{affinePass(params.(*affineParams))}
	},
}

// affineTwice takes an output, an input and scratch, and picks among them in its two passes.
var affineTwice = &kernels.Kernel{
	Name: "affine twice", Program: program,
	Go: func(call kernels.Call) error {
		affineGo(call, 1, 2)
		affineGo(call, 2, 0)
		return nil
	},
	Passes: func(params any, _ kernels.Target) []kernels.Pass {
		return []kernels.Pass{affinePass(params.(*affineParams), 1, 2), affinePass(params.(*affineParams), 2, 0)}
	},
}

var locate = &kernels.Kernel{
	Name: "locate", Program: program,
	Go: func(call kernels.Call) error {
		out := kernels.View[uint32](call.Buffers[0])
		for i := range out {
			out[i] = uint32(i/96<<16 | i/16%6<<8 | i%16)
		}
		return nil
	},
	Passes: func(any, kernels.Target) []kernels.Pass {
		return []kernels.Pass{{Entry: "locate", Groups: [3]int{2, 3, 4}, Threads: [3]int{8, 2}}}
	},
}

// counting makes a kernel whose one parameter is a uint32.
func counting(entry string, goForm func(data []byte, count uint32), shape func(count int) kernels.Pass) *kernels.Kernel {
	return &kernels.Kernel{
		Name: entry, Program: program,
		Go: func(call kernels.Call) error {
			goForm(call.Buffers[0], call.Params.(uint32))
			return nil
		},
		Passes: func(params any, _ kernels.Target) []kernels.Pass {
			count := params.(uint32)
			pass := shape(int(count))
			pass.Entry, pass.Params = entry, kernels.BytesOf(&count)
			return []kernels.Pass{pass}
		},
	}
}

var reverse = counting("reverse",
	func(data []byte, count uint32) { slices.Reverse(kernels.View[uint32](data)[:count]) },
	func(count int) kernels.Pass { return kernels.Pass{Threads: [3]int{groupSize}, SharedBytes: 4 * count} })

var arithmetic = counting("arithmetic",
	func(data []byte, count uint32) {
		triples := kernels.View[[3]float32](data)[:count]
		for i, v := range triples {
			triples[i] = [3]float32{v[0] / v[1], float32(math.Sqrt(float64(v[0]))), float32(v[0]*v[1]) + v[2]}
		}
	},
	func(count int) kernels.Pass {
		return kernels.Pass{Groups: [3]int{kernels.GroupsFor(count, groupSize)}, Threads: [3]int{groupSize}}
	})

var churn = counting("churn",
	func(data []byte, count uint32) {
		state := &kernels.View[uint32](data)[0]
		*state = xorshift(*state, count)
	},
	func(int) kernels.Pass { return kernels.Pass{} })

func xorshift(x, steps uint32) uint32 {
	for range steps {
		x ^= x << 13
		x ^= x >> 17
		x ^= x << 5
	}
	return x
}
