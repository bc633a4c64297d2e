// Package resize resamples pictures, first down and then across, by tables of weights.
// It is a part of the modules that resize and bin, and users do not need it.
package resize

import (
	_ "embed"
	"image"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/raster"
)

var (
	//go:embed resize.cu
	source string
	//go:embed resize.ptx
	ptx string

	program = raster.Program("resize", source, ptx)
)

// Params describes a launch, with the [Axis.Taps] of the width and the height.
type Params struct {
	pixel.Geometry
	TapsAcross, TapsDown int32

	// Pictures, if set, stands for the Geometry, which describes one frame of three float32 channels.
	Pictures raster.Pair
}

func (p *Params) pictures() *raster.Pair { return new(grid.Pictures(p.Geometry, p.Pictures)) }

// ScratchBytes returns the size of the scratch, which holds the input at its new height.
func (p *Params) ScratchBytes(target kernels.Target) int64 {
	if target.Backend == kernels.CPU {
		return 0
	}
	both := p.pictures()
	return 4 * int64(both.In.Channels) * int64(both.In.Width) * int64(both.Out.Height) * both.Frames
}

// Kernel takes the input, the output, the tables of the width and the height, and scratch.
var Kernel = &kernels.Kernel{Name: "resize", Program: program, Go: resample, Passes: passes}

func passes(params any, target kernels.Target) []kernels.Pass {
	p := params.(*Params)
	both := p.pictures()
	bytes := append(kernels.BytesOf(both), kernels.AsBytes([]int32{p.TapsAcross, p.TapsDown})...)
	return []kernels.Pass{
		raster.Pass("resize_down", image.Rect(0, 0, int(both.In.Width), int(both.Out.Height)), int(both.Frames), bytes, target),
		both.Pass("resize_across", bytes, target),
	}
}

// A table is an [Axis.Table].
type table struct {
	words []float32
	taps  int
}

func (t table) first(i int) int {
	return int(kernels.View[int32](kernels.AsBytes(t.words))[i*(1+t.taps)])
}

func (t table) weights(i int) []float32 { return t.words[i*(1+t.taps)+1:][:t.taps] }

// The rows of the input that are weighed at a time stay in the cache.
const mostRows, mostColumns = 32, 1024

func resample(call kernels.Call) error {
	p := call.Params.(*Params)
	both := p.pictures()
	across := table{kernels.View[float32](call.Buffers[2]), int(p.TapsAcross)}
	down := table{kernels.View[float32](call.Buffers[3]), int(p.TapsDown)}
	channels := int(both.In.Channels)
	raster.Blocks(call, both.Out.Region(), int(both.Frames), raster.BlockSize(0), func(b *raster.Block) {
		if both.Out.Sample.Bytes() == 4 && both.Out.Sample != raster.Float32 {
			pick(b, both, call.Buffers, across, down)
			return
		}
		for left, right := b.Min.X, b.Min.X; left < b.Max.X; left = right {
			from := across.first(left)
			for right < b.Max.X && across.first(right) <= from+max(mostColumns, 4*across.taps) {
				right++
			}
			b.Reuse()
			to := across.first(right-1) + across.taps
			rows := raster.NewRows[float32](b, &both.In, call.Buffers[0], raster.Edge{}, from, to, min(down.taps, mostRows))
			length := (to - from) * channels
			sum, spare := raster.Row[float32](b, length+vector.Slack)[:length], raster.Row[float32](b, length+vector.Slack)[:length]
			out := raster.Row[float32](b, (right-left)*channels+vector.Slack)[:(right-left)*channels]
			for y := b.Min.Y; y < b.Max.Y; y++ {
				vector.Resample(out, weighDown(sum, spare, &rows, down.first(y), down.weights(y)), across.words[left*(1+across.taps):], across.taps, channels, from)
				raster.Write(both.Out.From(call.Buffers[1], b.Frame, left, y), out, both.Out.Sample)
			}
		}
	})
	return nil
}

// pick copies the first tap of integers that no float holds, which only [Nearest] gives.
func pick(b *raster.Block, both *raster.Pair, buffers [][]byte, across, down table) {
	channels := int(both.In.Channels)
	for y := b.Min.Y; y < b.Max.Y; y++ {
		in, out := kernels.View[int32](both.In.From(buffers[0], b.Frame, int(both.In.X), down.first(y))), kernels.View[int32](both.Out.From(buffers[1], b.Frame, b.Min.X, y))
		for i := range b.Dx() * channels {
			out[i] = in[(across.first(b.Min.X+i/channels)-int(both.In.X))*channels+i%channels]
		}
	}
}

// weighDown returns one of two rows, with the weighted sum of those from a first on.
func weighDown(sum, spare []float32, rows *raster.Rows[float32], first int, weights []float32) []float32 {
	var taken [1 + mostRows][]float32
	var shares [1 + mostRows]float32
	for carried := 0; len(weights) > 0; carried = 1 {
		count := copy(shares[carried:][:mostRows], weights)
		for k := range count {
			taken[carried+k] = rows.At(first + k)
		}
		raster.Weigh(spare, taken[:carried+count], shares[:carried+count])
		sum, spare, first, weights = spare, sum, first+count, weights[count:]
		taken[0], shares[0] = sum, 1
	}
	return sum
}
