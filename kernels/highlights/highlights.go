// Package highlights repairs samples at which the sensor saturated.
// It is a part of the photo modules, and users do not need it.
//
// After white balance the channels saturate at different levels, which turns bright white to
// magenta. Clip cuts them all at one level. Recover raises a saturated channel to what the other
// two suggest, which keeps their detail.
package highlights

import (
	_ "embed"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed highlights.cu
	source string
	//go:embed highlights.ptx
	ptx string

	program = grid.Program("highlights", source, ptx)
)

// Overlap is how far Recover reads from a pixel of a mosaic.
const Overlap = 1

// onset is the share of its saturation level from which a sample is trusted less and less.
const onset = 0.9

// Params describes a launch, which takes float32 input and output of one or three channels.
type Params struct {
	pixel.Geometry
	Channels int32
	Filter   pixel.Filter

	// Saturation is the level at which each colour stops responding.
	Saturation [3]float32
}

// The kernels.
var (
	Clip    = grid.RowKernel(program, "clip_highlights", clipRow)
	Recover = grid.RowKernel(program, "recover_highlights", recoverRow)
)

func (p *Params) samples(buffers [][]byte, y int) (in, out []float32) {
	left, channels := int(p.Out.X), int(p.Channels)
	in = kernels.View[float32](buffers[0])[p.In.Index(left, y)*channels:][:int(p.Out.Width)*channels]
	return in, kernels.View[float32](buffers[1])[p.Out.Index(left, y)*channels:][:len(in)]
}

func clipRow(p *Params, buffers [][]byte, y int) {
	in, out := p.samples(buffers, y)
	vector.Clamp(out, in, 0, min(p.Saturation[0], p.Saturation[1], p.Saturation[2]))
}

func recoverRow(p *Params, buffers [][]byte, y int) {
	in, out := p.samples(buffers, y)
	copy(out, in)
	trusted := onset * min(p.Saturation[0], p.Saturation[1], p.Saturation[2])
	for i, sample := range in {
		if sample <= trusted {
			continue
		}
		if p.Channels == 3 {
			out[i] = p.raise(sample, i%3, (*[3]float32)(in[i-i%3:]))
			continue
		}
		x := int(p.Out.X) + i
		if colour := p.Filter.At(x, y); sample > onset*p.Saturation[colour] {
			means := p.meansAround(kernels.View[float32](buffers[0]), x, y)
			out[i] = p.raise(sample, colour, &means)
		}
	}
}

// meansAround returns the mean of each colour in the 3×3 photosites round one.
func (p *Params) meansAround(mosaic []float32, x, y int) [3]float32 {
	var sums, counts [4]float32
	left, right := max(x-1, 0), min(x+2, int(p.Width))
	for row := max(y-1, 0); row <= min(y+1, int(p.Height)-1); row++ {
		colours := p.Filter.From(left, row)
		for _, sample := range mosaic[p.In.Index(left, row):][:right-left] {
			sums[colours&3] += sample
			counts[colours&3]++
			colours >>= 2
		}
	}
	return [3]float32{sums[0] / max(counts[0], 1), sums[1] / max(counts[1], 1), sums[2] / max(counts[2], 1)}
}

// raise moves a sample towards the mean of the other two colours, as far as it is saturated. Where
// those are saturated too, nothing is known but that the light is bright, and it becomes white.
func (p *Params) raise(sample float32, colour int, near *[3]float32) float32 {
	first, second := (colour+1)%3, (colour+2)%3
	mean := (root(near[first]) + root(near[second])) * 0.5
	blind := min(p.saturated(near[first], first), p.saturated(near[second], second))
	estimate := pixel.Bound(pixel.Mix(mean*mean, max(near[first], near[second]), blind))
	return pixel.Mix(sample, max(sample, estimate), p.saturated(sample, colour))
}

func (p *Params) saturated(sample float32, colour int) float32 {
	return pixel.Ramp((sample/p.Saturation[colour] - onset) * (1 / (1 - onset)))
}

func root(value float32) float32 {
	return float32(math.Sqrt(float64(pixel.Clamp(value, 0, pixel.Limit))))
}
