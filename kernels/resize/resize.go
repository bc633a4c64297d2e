// Package resize resamples pictures of three float32 channels with Mitchell's cubic filter, which
// is sharp and rings little beside the bright edges of linear light.
// It is a part of the photo modules, and users do not need it.
package resize

import (
	_ "embed"
	"image"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed resize.cu
	source string
	//go:embed resize.ptx
	ptx string

	program = grid.Program("resize", source, ptx)
)

// An Axis is a change of width or height, from one number of pixels to another.
type Axis struct{ From, To int32 }

// radius returns how far the filter reaches, in input pixels.
func (a Axis) radius() float64 {
	return 2 * max(float64(a.From)/float64(a.To), 1)
}

func (a Axis) centre(i int) float64 {
	return (float64(i)+0.5)*float64(a.From)/float64(a.To) - 0.5
}

// Taps returns how many input pixels go into each output pixel.
func (a Axis) Taps() int {
	if a.From == a.To {
		return 1
	}
	return min(int(math.Ceil(2*a.radius())), int(a.From))
}

func (a Axis) first(i int) int {
	if a.From == a.To {
		return i
	}
	return min(max(int(math.Floor(a.centre(i)-a.radius()))+1, 0), int(a.From)-a.Taps())
}

// Source returns the input pixels that a range of output pixels is made of.
func (a Axis) Source(from, to int) (int, int) {
	return a.first(from), a.first(to-1) + a.Taps()
}

// TableBytes returns the size of the axis's [Axis.Table].
func (a Axis) TableBytes() int64 {
	return 4 * int64(a.To) * int64(1+a.Taps())
}

// Table returns, for each output pixel, the bits of its first input pixel and then its weights.
func (a Axis) Table() []byte {
	table := make([]float32, a.TableBytes()/4)
	for i := range int(a.To) {
		entry, first := table[i*(1+a.Taps()):][:1+a.Taps()], a.first(i)
		weight := func(tap int) float64 { return mitchell(2 * math.Abs(float64(first+tap)-a.centre(i)) / a.radius()) }
		var total float64
		for tap := range a.Taps() {
			total += weight(tap)
		}
		entry[0] = math.Float32frombits(uint32(first))
		for tap := range a.Taps() {
			entry[1+tap] = float32(weight(tap) / total)
		}
	}
	return kernels.AsBytes(table)
}

// mitchell is the filter with B = C = 1/3, not normalised.
func mitchell(x float64) float64 {
	switch {
	case x < 1:
		return (21*x-36)*x*x + 16
	case x < 2:
		return ((-7*x+36)*x-60)*x + 32
	}
	return 0
}

// Params describes a launch, with the [Axis.Taps] of the width and the height.
type Params struct {
	pixel.Geometry
	TapsAcross, TapsDown int32
}

// ScratchBytes returns the size of the scratch, which holds the input at its new height.
func (p *Params) ScratchBytes(target kernels.Target) int64 {
	if target.Backend == kernels.CPU {
		return 0
	}
	return 12 * int64(p.In.Width) * int64(p.Out.Height)
}

// Kernel takes the input, the output, the tables of the width and the height, and scratch.
var Kernel = &kernels.Kernel{Name: "resize", Program: program, Go: resample, Passes: passes}

func passes(params any, target kernels.Target) []kernels.Pass {
	p := params.(*Params)
	return []kernels.Pass{
		grid.Pass("resize_down", image.Rect(0, 0, int(p.In.Width), int(p.Out.Height)), kernels.BytesOf(p), target),
		grid.Pass("resize_across", p.Out.Rectangle(), kernels.BytesOf(p), target),
	}
}

func entry(table []float32, taps int32, i int) (first int, weights []float32) {
	table = table[i*int(1+taps):][:1+taps]
	return int(math.Float32bits(table[0])), table[1:]
}

func resample(call kernels.Call) error {
	p := call.Params.(*Params)
	in, down := kernels.View[float32](call.Buffers[0]), kernels.View[float32](call.Buffers[3])
	samples := 3 * int(p.In.Width)
	grid.Tiles(call, p.Out.Rectangle(), image.Pt(int(p.Out.Width), 8), func(row *[]float32, tile image.Rectangle) {
		*row = slices.Grow((*row)[:0], samples)[:samples]
		for y := tile.Min.Y; y < tile.Max.Y; y++ {
			first, weights := entry(down, p.TapsDown, y)
			vector.Convolve(*row, in[(first-int(p.In.Y))*samples:], samples, weights)
			p.across(pixel.Row[pixel.RGB](call.Buffers[1], p.Out, p.Out, y),
				kernels.View[pixel.RGB](kernels.AsBytes(*row)), kernels.View[float32](call.Buffers[2]))
		}
	})
	return nil
}

func (p *Params) across(out, row []pixel.RGB, table []float32) {
	for i := range out {
		first, weights := entry(table, p.TapsAcross, int(p.Out.X)+i)
		var sum pixel.RGB
		for tap, c := range row[first-int(p.In.X):][:len(weights)] {
			sum = pixel.RGB{R: sum.R + c.R*weights[tap], G: sum.G + c.G*weights[tap], B: sum.B + c.B*weights[tap]}
		}
		out[i] = sum
	}
}
