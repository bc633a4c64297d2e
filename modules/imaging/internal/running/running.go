// Package running folds the frames of a stream, sample by sample, into a state, and gives the picture of that after each.
package running

import (
	_ "embed"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/rows"
)

var (
	//go:embed running.cu
	source string
	//go:embed running.ptx
	ptx string
)

// A Fold is what a state holds.
type Fold int32

// The folds, as in running.cu.
const (
	Mean       Fold = iota // a sum, and after all of those what rounding took from each
	Maximum                // a key
	Background             // a float
)

// arguments mirrors the Params of running.cu.
type arguments struct {
	raster.Pair
	fold Fold
	rate float32
}

func (a *arguments) samples() int { return int(a.In.Width) * int(a.In.Height) * int(a.In.Channels) }

// Plan launches the fold of a step's frames, but for those that failed, after so many others. It returns the new count.
// A Background moves by a rate of its difference from each frame.
func (f Fold) Plan(step *modules.Step, before int, rate float64) int {
	a := &arguments{Pair: step.Inputs[0].To(step.Output), fold: f, rate: float32(rate)}
	// Each frame has its number among those that count, from 1, or else 0.
	numbers := make([]int32, a.Frames)
	for _, frame := range step.Failed {
		numbers[frame] = -1
	}
	for i := range numbers {
		if numbers[i]++; numbers[i] > 0 {
			before++
			numbers[i] = int32(before)
		}
	}
	bytes := 4 * int64(a.samples())
	if f == Mean {
		bytes *= 2
	}
	old, state := step.State(bytes)
	step.Launch(kernel, a, step.Inputs[0], step.Output, step.Constant(kernels.AsBytes(numbers)), old, state)
	return before
}

var kernel = &kernels.Kernel{
	Name: "running", Program: raster.Program("running", source, ptx), Go: run,
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		a := params.(*arguments)
		return []kernels.Pass{raster.Pass("running", a.Out.Region(), 1, kernels.BytesOf(a), target)}
	},
}

func run(call kernels.Call) error {
	a, numbers := call.Params.(*arguments), kernels.View[int32](call.Buffers[2])
	old, state := kernels.View[float32](call.Buffers[3]), kernels.View[float32](call.Buffers[4])
	raster.Blocks(call, a.Out.Region(), 1, raster.BlockSize(0), func(b *raster.Block) {
		row := raster.Row[float32](b, b.Dx()*int(a.In.Channels))
		for y := b.Min.Y; y < b.Max.Y; y++ {
			at := (y*int(a.In.Width) + b.Min.X) * int(a.In.Channels)
			for part := at; part < len(state); part += a.samples() {
				copy(state[part:][:len(row)], old[part:])
			}
			for frame, number := range numbers {
				in, out := a.In.From(call.Buffers[0], frame, b.Min.X, y), a.Out.From(call.Buffers[1], frame, b.Min.X, y)
				if number == 0 {
					clear(out[:len(row)*a.Out.Sample.Bytes()])
				} else {
					a.take(out, in, row, state[at:], number)
				}
			}
		}
	})
	return nil
}

// take folds some samples of the frame of a number into the state.
func (a *arguments) take(out, in []byte, row, state []float32, number int32) {
	if a.fold == Maximum {
		keys, most := kernels.View[int32](kernels.AsBytes(row)), kernels.View[int32](kernels.AsBytes(state))
		if raster.Read(keys, in, a.In.Sample); number > 1 {
			rows.Greatest(keys, most)
		}
		copy(most, keys)
		raster.Write(out, keys, a.Out.Sample)
		return
	}
	if raster.Read(row, in, a.In.Sample); a.fold == Mean {
		average(row, state, state[a.samples():], float32(number))
	} else {
		follow(row, state, a.rate, number == 1)
	}
	raster.Write(out, row, a.Out.Sample)
}

func finite(value float32) bool { return math.Abs(float64(value)) <= math.MaxFloat32 }

// average adds by Knuth's TwoSum.
func average(row, sums, errors []float32, count float32) {
	for i, value := range row {
		sum := sums[i] + value
		if added := sum - sums[i]; finite(sum) {
			errors[i] += (sums[i] - (sum - added)) + (value - added)
		}
		sums[i], row[i] = sum, (sum+errors[i])/count
	}
}

// follow passes over what is no number, which would else stay for good.
func follow(row, background []float32, rate float32, first bool) {
	for i, value := range row {
		if first || !finite(background[i]) {
			background[i] = value
		} else if finite(value) {
			background[i] += float32((value - background[i]) * rate)
		}
		row[i] = background[i]
	}
}
