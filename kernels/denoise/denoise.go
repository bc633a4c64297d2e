// Package denoise removes noise from RGB by shrinking wavelet coefficients.
// It is a part of the photo modules, and users do not need it.
//
// A square root makes photon noise equally strong at every brightness. The picture is split into
// luma and two chromas, and each is blurred ever wider; of the detail between one blur and the
// next, as much as noise could explain is taken away.
package denoise

import (
	_ "embed"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/internal/grid"
	"github.com/pixelbaton/baton/kernels/internal/vector"
	"github.com/pixelbaton/baton/kernels/pixel"
)

var (
	//go:embed denoise.cu
	source string
	//go:embed denoise.ptx
	ptx string

	program = grid.Program("denoise", source, ptx)
)

// Scales is the number of blurs. Each reaches twice as far as the one before.
const Scales = 4

// Overlap is how far the kernel reads from a pixel.
const Overlap = 1<<Scales - 1

// Params describes a launch.
type Params struct {
	pixel.Geometry

	// Energies is the square of the detail that counts as noise, at each scale, in luma and in each
	// chroma. It is above 0.
	Energies [Scales][3]float32
}

// ScratchBytes returns the size of the scratch. The CPU needs none.
func ScratchBytes(output image.Rectangle, target kernels.Target) int64 {
	if target.Backend == kernels.CPU {
		return 0
	}
	padded := output.Inset(-Overlap)
	return 2 * 12 * int64(padded.Dx()) * int64(padded.Dy())
}

// Kernel takes the input, the output and scratch.
var Kernel = &kernels.Kernel{Name: "denoise", Program: program, Go: denoise, Passes: passes}

// margin returns how far round the output a scale's blur is needed.
func margin(scale int) int {
	return Overlap + 1 - 2<<scale
}

func passes(params any, target kernels.Target) []kernels.Pass {
	type stage struct {
		pixel.Geometry
		scale    int32
		energies [3]float32
	}
	p := params.(*Params)
	area := p.Out.Rectangle()
	all := []kernels.Pass{grid.Pass("denoise_split", area.Inset(-Overlap), kernels.BytesOf(&stage{Geometry: p.Geometry}), target)}
	for scale, energies := range p.Energies {
		data := kernels.BytesOf(&stage{p.Geometry, int32(scale), energies})
		all = append(all, grid.Pass("denoise_shrink", area.Inset(-margin(scale)), data, target))
	}
	return all
}

// The shape of a tile on the CPU. A plane holds the tile and a margin of Overlap.
const (
	tileWidth  = 240
	tileHeight = 96
	stride     = tileWidth + 2*Overlap + 2
	planeSize  = stride * (tileHeight + 2*Overlap)
)

type planes struct {
	channels [3][planeSize]float32
	blurs    [2][planeSize]float32
}

func place(tile image.Rectangle, x, y int) int {
	return (y-tile.Min.Y+Overlap)*stride + x - tile.Min.X + Overlap
}

func denoise(call kernels.Call) error {
	p := call.Params.(*Params)
	grid.Tiles(call, p.Out.Rectangle(), image.Pt(tileWidth, tileHeight), func(t *planes, tile image.Rectangle) {
		t.load(p, call.Buffers[0], tile)
		for channel := range t.channels {
			t.shrink(p, channel, tile)
		}
		for y := tile.Min.Y; y < tile.Max.Y; y++ {
			i := place(tile, tile.Min.X, y)
			join(pixel.Row[pixel.RGB](call.Buffers[1], p.Out, pixel.WindowOf(tile), y), t.channels[0][i:], t.channels[1][i:], t.channels[2][i:])
		}
	})
	return nil
}

// load splits a tile and its margin, in which the picture's edge goes on for ever.
func (t *planes) load(p *Params, input []byte, tile image.Rectangle) {
	padded := tile.Inset(-Overlap)
	inside := padded.Intersect(image.Rect(0, 0, int(p.Width), int(p.Height)))
	for y := padded.Min.Y; y < padded.Max.Y; y++ {
		from, to := place(tile, inside.Min.X, y), place(tile, inside.Max.X, y)
		in := pixel.Row[pixel.RGB](input, p.In, pixel.WindowOf(inside), min(max(y, 0), inside.Max.Y-1))
		split(in, t.channels[0][from:], t.channels[1][from:], t.channels[2][from:])
		for c := range t.channels {
			vector.Extend(t.channels[c][place(tile, padded.Min.X, y):][:padded.Dx()], inside.Min.X-padded.Min.X, to-from)
		}
	}
}

// shrink takes each area as one run, with what lies between its rows, since long runs are quicker.
func (t *planes) shrink(p *Params, channel int, tile image.Rectangle) {
	run := func(area image.Rectangle) (from, to int) {
		return place(tile, area.Min.X, area.Min.Y), place(tile, area.Max.X, area.Max.Y-1)
	}
	result := t.channels[channel][:]
	fine := result
	for scale := range Scales {
		coarse := t.blurs[scale%2][:]
		from, to := run(tile.Inset(-margin(scale)))
		blur(coarse[from:to], fine, from, 1<<scale)
		from, to = run(tile)
		removeNoise(result[from:to], fine[from:], coarse[from:], p.Energies[scale][channel])
		fine = coarse
	}
}

// blur applies the weights 1, 2, 1 down and across, to pixels that are a step apart.
func blur(out, plane []float32, first, step int) {
	rows := [3][]float32{}
	for i := range rows {
		rows[i] = plane[first+(i-1)*step*stride-step:][:len(out)+2*step]
	}
	column := func(i int) float32 { return binomial(rows[0][i], rows[1][i], rows[2][i]) }
	for i := vector.Binomial.Run(len(out), vector.Row(out), vector.Row(rows[0]), vector.Settings(&[2]int{step, step * stride})); i < len(out); i++ {
		out[i] = binomial(column(i), column(i+step), column(i+2*step)) * (1.0 / 16)
	}
}

func binomial(a, b, c float32) float32 {
	return a + c + (b + b)
}

// removeNoise takes away all of a detail that is weaker than the noise, and less the stronger it
// is, so that edges keep their contrast. This is Breiman's non-negative garrote.
func removeNoise(result, fine, coarse []float32, energy float32) {
	fine, coarse = fine[:len(result)], coarse[:len(result)]
	for i := vector.RemoveNoise.Run(len(result), vector.Row(result), vector.Row(fine), vector.Row(coarse), vector.Settings(&energy)); i < len(result); i++ {
		detail := fine[i] - coarse[i]
		result[i] -= detail * energy / max(detail*detail, energy)
	}
}

// pedestal keeps the square root from magnifying the noise of black.
const pedestal = 1.0 / 256

func root(light float32) float32 {
	return float32(math.Sqrt(float64(pixel.Clamp(light+pedestal, 0, pixel.Limit))))
}

func split(in []pixel.RGB, luma, warmth, tint []float32) {
	luma, warmth, tint = luma[:len(in)], warmth[:len(in)], tint[:len(in)]
	for i := vector.SplitChroma.Run(len(in), vector.Row(in), vector.Row(luma), vector.Row(warmth), vector.Row(tint)); i < len(in); i++ {
		c := in[i]
		r, g, b := root(c.R), root(c.G), root(c.B)
		ends := (r + b) * 0.5
		luma[i], warmth[i], tint[i] = (ends+g)*0.5, (r-b)*0.5, (ends-g)*0.5
	}
}

func join(out []pixel.RGB, luma, warmth, tint []float32) {
	luma, warmth, tint = luma[:len(out)], warmth[:len(out)], tint[:len(out)]
	for i := vector.JoinChroma.Run(len(out), vector.Row(out), vector.Row(luma), vector.Row(warmth), vector.Row(tint)); i < len(out); i++ {
		ends := luma[i] + tint[i]
		r, g, b := ends+warmth[i], luma[i]-tint[i], ends-warmth[i]
		out[i] = pixel.RGB{R: float32(r*r) - pedestal, G: float32(g*g) - pedestal, B: float32(b*b) - pedestal}
	}
}
