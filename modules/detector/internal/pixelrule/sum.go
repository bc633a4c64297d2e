package pixelrule

import (
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/summation"
)

// ForAdding returns the rule for frames that are to be added up. It marks masked floats as −Inf, so that
// their sum can tell them from errors.
func (r Rule) ForAdding() Rule {
	if r.Float() {
		r.masked = minusInfinity
	}
	return r
}

// OfSum returns the rule for what [Add] makes.
func OfSum() Rule {
	inf := math.Inf(1)
	return Rule{
		dummyLow: -inf, dummyHigh: -inf, floor: -inf, least: -math.MaxFloat32, most: inf, limit: inf,
		kind: float, masked: nan, bad: nan, saturated: infinity,
	}
}

// Add is [summation.Add] for floats. It takes frames, a total of float64 that it adds them to in order, and a frame
// for that total as float32. A pixel of that is masked if it is in any frame, else an error if it is in any or falls
// below float32, and else saturated if it is in any or rises above float32.
var Add = &kernels.Kernel{
	Name: "add_floats", Program: program, Go: addOnHost,
	Passes: func(params any, _ kernels.Target) []kernels.Pass {
		p := params.(*summation.Adding)
		return []kernels.Pass{{Entry: "add_floats", Groups: [3]int{kernels.GroupsFor(int(p.Pixels), lanes)}, Threads: [3]int{lanes}, Params: kernels.BytesOf(p)}}
	},
}

func addOnHost(call kernels.Call) error {
	p := call.Params.(*summation.Adding)
	frames, total, narrow := kernels.View[float32](call.Buffers[0]), kernels.View[float64](call.Buffers[1]), kernels.View[float32](call.Buffers[2])
	call.Parallel(int(p.Pixels), func(from, to int) {
		sums := total[from:to]
		if p.First == 0 {
			clear(sums)
		}
		for frame := range int(p.Frames) {
			for i, pixel := range frames[frame*int(p.Stride):][from:to] {
				if pixel < -math.MaxFloat32 || sums[i] < -math.MaxFloat64 {
					sums[i] = math.Inf(-1)
				} else {
					sums[i] += float64(pixel)
				}
			}
		}
		for i, sum := range sums {
			if sum < -math.MaxFloat32 && sum >= -math.MaxFloat64 {
				sum = math.NaN()
			}
			narrow[from+i] = float32(sum)
		}
	})
	return nil
}
