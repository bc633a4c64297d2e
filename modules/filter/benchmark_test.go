package filter_test

import (
	"testing"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/filter"
)

const side = 1024

type gain struct{ Factor float32 }

// timeLoop times one thread on a picture of floats.
func timeLoop(b *testing.B, name string, loop func(in, out []float32)) {
	in := draw(shape(messages.Float32, side, side, 1, 1), func(_, x, y, _ int) float32 { return float32(x ^ y) })
	out := make([]float32, side*side)
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			loop(kernels.View[float32](in.data), out)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*side*side), "ns/sample")
	})
}

func timeKernel(b *testing.B, name string, module planner) {
	m := shape(messages.Float32, side, side, 1, 1)
	planned, err := plan(module, kernels.Target{Backend: kernels.CPU}, m, picture{Image: m})
	if err != nil {
		b.Fatal(err)
	}
	launch, result := planned.Launches[0], make([]byte, 64)
	timeLoop(b, name, func(in, out []float32) {
		buffers := [][]byte{kernels.AsBytes(in), nil, kernels.AsBytes(out), result}
		if err := launch.Kernel.Go(kernels.Call{Params: launch.Params, Buffers: buffers, Parallel: kernels.Serial}); err != nil {
			b.Fatal(err)
		}
	})
}

func BenchmarkPoint(b *testing.B) {
	g := gain{1.5}
	timeLoop(b, "loop", func(in, out []float32) {
		for i, sample := range in {
			out[i] = sample * g.Factor
		}
	})
	timeKernel(b, "rows", planning(filter.NewRows(func(g gain, in *filter.Input[float32], out []float32, _, y int) {
		for i, sample := range in.Row(y, 0) {
			out[i] = sample * g.Factor
		}
	}, ""), g))
	timeKernel(b, "samples", planning(filter.New(func(g gain, in *filter.Input[float32], x, y, c int) float32 {
		return in.At(x, y, c) * g.Factor
	}, ""), g))
}

func BenchmarkThreeByThree(b *testing.B) {
	g := gain{1.0 / 9}
	timeLoop(b, "loop", func(in, out []float32) { // which is spared the edges
		for y := 1; y < side-1; y++ {
			u, v, w, row := in[(y-1)*side:], in[y*side:], in[(y+1)*side:], out[y*side+1:][:side-2]
			for i := range row {
				row[i] = (u[i] + u[i+1] + u[i+2] + v[i] + v[i+1] + v[i+2] + w[i] + w[i+1] + w[i+2]) * g.Factor
			}
		}
	})
	timeKernel(b, "rows", planning(filter.NewRows(func(g gain, in *filter.Input[float32], out []float32, _, y int) {
		u, v, w := in.Row(y-1, 1), in.Row(y, 1), in.Row(y+1, 1)
		for i := range out {
			out[i] = (u[i] + u[i+1] + u[i+2] + v[i] + v[i+1] + v[i+2] + w[i] + w[i+1] + w[i+2]) * g.Factor
		}
	}, ""), g))
	timeKernel(b, "samples", planning(filter.New(func(g gain, in *filter.Input[float32], x, y, c int) (sum float32) {
		for dy := -1; dy <= 1; dy++ {
			sum += in.At(x-1, y+dy, c) + in.At(x, y+dy, c) + in.At(x+1, y+dy, c)
		}
		return sum * g.Factor
	}, ""), g))
}

func BenchmarkSum(b *testing.B) {
	timeLoop(b, "loop", func(in, out []float32) {
		var sum float64
		for _, sample := range in {
			sum += float64(sample)
		}
		out[0] = float32(sum)
	})
	timeKernel(b, "floats", measuring(summing[float64](), gain{}))
	timeKernel(b, "integers", measuring(summing[int64](), gain{}))
}

func summing[T filter.Term]() *filter.Reduction[gain, T] {
	return filter.NewReduction(func(_ gain, in *filter.Input[float32], terms [][]T, y int) {
		row := terms[0]
		for i, sample := range in.Row(y, 0) {
			row[i] = T(sample)
		}
	}, "", filter.Sum)
}
