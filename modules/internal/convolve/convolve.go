// Package convolve makes each sample a weighted sum of its neighbours, in one order on every device.
package convolve

import (
	_ "embed"
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/rows"
)

var (
	//go:embed convolve.cu
	source string
	//go:embed convolve.ptx
	ptx string
)

// A Tap is a neighbour, so many pixels right and down, with its weight.
type Tap struct {
	X, Y   int32
	Weight float32
}

// Column returns the taps of an odd number of weights, from top to bottom.
func Column(weights []float32) (taps []Tap) {
	for i, weight := range weights {
		taps = append(taps, Tap{Y: int32(i - len(weights)/2), Weight: weight})
	}
	return taps
}

// A Filter is a sum over the First taps, and what follows it. It has Across or Second, or neither.
type Filter struct {
	First []Tap

	// Across is an odd number of weights, for a second sum along the row.
	Across []float32

	// Second gives another sum. The result is the length of the vector of both.
	Second []Tap

	// Unsharp, if set, takes the sum for a blur.
	Unsharp *Unsharp

	Offset float32
	Edge   raster.Edge
}

// An Unsharp adds to a sample its difference from a blur, as far as that exceeds a threshold.
type Unsharp struct{ Amount, Threshold float32 }

// Reach returns how far the filter reads from a pixel.
func (f Filter) Reach() int {
	reach := int32(len(f.Across) / 2)
	for _, tap := range slices.Concat(f.First, f.Second) {
		reach = max(reach, tap.X, -tap.X, tap.Y, -tap.Y)
	}
	return int(reach)
}

// arguments mirrors the Params of convolve.cu.
type arguments struct {
	raster.Pair
	edge                            raster.Edge
	first, second, across, sharpens int32
	unsharp                         Unsharp
	offset                          float32
	reach                           int32
}

// Plan launches the filter from a step's first input to its output.
func (f Filter) Plan(step *modules.Step) { f.Launch(step, step.Inputs[0], step.Output) }

// Launch adds the filter to a step.
func (f Filter) Launch(step *modules.Step, in, out modules.Buffer) {
	a := &arguments{
		Pair: in.To(out), edge: f.Edge, offset: f.Offset, reach: int32(f.Reach()),
		first: int32(len(f.First)), second: int32(len(f.Second)), across: int32(len(f.Across)),
	}
	if f.Unsharp != nil {
		a.sharpens, a.unsharp = 1, *f.Unsharp
	}
	taps := slices.Concat(f.First, f.Second)
	for i, weight := range f.Across {
		taps = append(taps, Tap{X: int32(i - len(f.Across)/2), Weight: weight})
	}
	var scratch modules.Buffer
	if size := a.halfway().Size(); f.Across != nil && step.Target.Backend != kernels.CPU {
		scratch = step.Scratch(4 * int64(size.X*size.Y) * int64(a.In.Channels) * a.Frames)
	}
	step.Launch(kernel, a, in, out, step.Constant(kernels.AsBytes(taps)), scratch)
}

// halfway returns the pixels whose first sums the output is made of.
func (a *arguments) halfway() image.Rectangle {
	area, margin := a.Out.Region(), int(a.across/2)
	area.Min.X, area.Max.X = area.Min.X-margin, area.Max.X+margin
	return area
}

var kernel = &kernels.Kernel{Name: "convolve", Program: raster.Program("convolve", source, ptx), Go: convolve, Passes: passes}

func passes(params any, target kernels.Target) []kernels.Pass {
	a := params.(*arguments)
	last := a.Pass("convolve", kernels.BytesOf(a), target)
	if a.across == 0 {
		return []kernels.Pass{last}
	}
	return []kernels.Pass{raster.Pass("convolve_first", a.halfway(), int(a.Frames), last.Params, target), last}
}

func convolve(call kernels.Call) error {
	a, taps := call.Params.(*arguments), kernels.View[Tap](call.Buffers[2])
	weights := make([]float32, len(taps))
	for i, tap := range taps {
		weights[i] = tap.Weight
	}
	channels, reach, margin, both := int(a.In.Channels), int(a.reach), int(a.across/2), int(a.first+a.second)
	raster.Blocks(call, a.Out.Region(), int(a.Frames), raster.BlockSize(reach), func(b *raster.Block) {
		in := raster.NewRows[float32](b, &a.In, call.Buffers[0], a.edge, b.Min.X-reach, b.Max.X+reach, 2*reach+1)
		out, other := raster.Row[float32](b, b.Dx()*channels), raster.Row[float32](b, (b.Dx()+2*margin)*channels)
		var few [32][]float32
		terms := slices.Grow(few[:0], len(taps))[:len(taps)]
		for i := range int(a.across) {
			terms[both+i] = other[i*channels:]
		}
		for y := b.Min.Y; y < b.Max.Y; y++ {
			for i, tap := range taps[:both] {
				terms[i] = in.At(y + int(tap.Y))[(reach-margin+int(tap.X))*channels:]
			}
			if a.across > 0 {
				raster.Weigh(other, terms, weights[:both])
				raster.Weigh(out, terms[both:], weights[both:])
			} else {
				raster.Weigh(out, terms, weights[:a.first])
			}
			if a.second > 0 {
				raster.Weigh(other, terms[a.first:], weights[a.first:])
				for i, second := range other {
					out[i] = float32(math.Sqrt(float64(float32(out[i]*out[i]) + float32(second*second))))
				}
			}
			if a.sharpens != 0 {
				rows.Sharpen(out, in.At(y)[reach*channels:], a.unsharp.Amount, a.unsharp.Threshold)
			}
			for i := 0; a.offset != 0 && i < len(out); i++ {
				out[i] += a.offset
			}
			raster.Write(a.Out.From(call.Buffers[1], b.Frame, b.Min.X, y), out, a.Out.Sample)
		}
	})
	return nil
}
