// Package warp samples a picture along an affine map. Places are in fixed point, since a float is
// thousandths of a pixel out in a large picture.
package warp

import (
	_ "embed"
	"errors"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
)

var (
	//go:embed warp.cu
	source string
	//go:embed warp.ptx
	ptx string
)

// A place has so many bits after its point, of which a share of a pixel takes the first few.
const fractionBits, shareBits = 40, 24

// A Map has a row for x and one for y, which give the input's place from the output's x, y and 1.
type Map [2][3]int64

// NewMap fails if an output of some size would be taken from too far away.
func NewMap(matrix [2][3]float64, size image.Point) (m Map, err error) {
	const furthest = 1 << (62 - fractionBits)
	for i, row := range matrix {
		if reach := math.Abs(row[0])*float64(size.X) + math.Abs(row[1])*float64(size.Y) + math.Abs(row[2]); !(reach < furthest) {
			return m, errors.New("its matrix leads more than 4 million pixels from the picture")
		}
		for j, value := range row {
			m[i][j] = int64(math.Round(math.Ldexp(value, fractionBits)))
		}
	}
	return m, nil
}

func (m *Map) at(x, y int) (int64, int64) {
	return m[0][0]*int64(x) + m[0][1]*int64(y) + m[0][2], m[1][0]*int64(x) + m[1][1]*int64(y) + m[1][2]
}

// Source returns the pixels of a picture that a region is made of, which are never none.
func (m *Map) Source(region, picture image.Rectangle) (area image.Rectangle) {
	within := func(place int64, size int) int { return min(max(int(place>>fractionBits), 0), size-1) }
	for _, x := range []int{region.Min.X, region.Max.X - 1} {
		for _, y := range []int{region.Min.Y, region.Max.Y - 1} {
			across, down := m.at(x, y)
			corner := image.Pt(within(across, picture.Dx()), within(down, picture.Dy()))
			area = area.Union(image.Rectangle{Min: corner, Max: corner.Add(image.Pt(2, 2))})
		}
	}
	return area.Intersect(picture)
}

// arguments mirrors the Params of warp.cu.
type arguments struct {
	raster.Pair
	edge    raster.Edge
	by      Map
	nearest int64
}

// Plan launches the warp from a step's first input to its output. The edge is Nearest or Constant.
func (m *Map) Plan(step *modules.Step, edge raster.Edge, nearest bool) {
	a := &arguments{Pair: step.Inputs[0].To(step.Output), edge: edge, by: *m}
	if nearest {
		a.nearest = 1
		a.by[0][2] += 1 << (fractionBits - 1)
		a.by[1][2] += 1 << (fractionBits - 1)
	}
	step.Launch(kernel, a, step.Inputs[0], step.Output)
}

var rowsBySample = [...]func(*arguments, []float32, []byte, int, int){
	raster.Uint8: row[uint8], raster.Int8: row[int8], raster.Uint16: row[uint16], raster.Int16: row[int16],
	raster.Uint32: row[uint32], raster.Int32: row[int32], raster.Float32: row[float32], raster.Marked: row[int32],
}

var kernel = &kernels.Kernel{
	Name: "warp", Program: raster.Program("warp", source, ptx),
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		a := params.(*arguments)
		return []kernels.Pass{a.Pass("warp", kernels.BytesOf(a), target)}
	},
	Go: func(call kernels.Call) error {
		a := call.Params.(*arguments)
		// A turn reads columns, which stay in the cache only if they are short.
		raster.Blocks(call, a.Out.Region(), int(a.Frames), image.Pt(128, 64), func(b *raster.Block) {
			out := raster.Row[float32](b, b.Dx()*int(a.Out.Channels))
			for y := b.Min.Y; y < b.Max.Y; y++ {
				rowsBySample[a.In.Sample](a, out, a.In.From(call.Buffers[0], b.Frame, int(a.In.X), int(a.In.Y)), b.Min.X, y)
				raster.Write(a.Out.From(call.Buffers[1], b.Frame, b.Min.X, y), out, a.Out.Sample)
			}
		})
		return nil
	},
}

func row[T uint8 | int8 | uint16 | int16 | uint32 | int32 | float32](a *arguments, out []float32, frame []byte, x, y int) {
	in, samples, channels := &a.In, kernels.View[T](frame), int(a.In.Channels)
	// A place before the buffer stands for the constant.
	const outside = math.MinInt / 2
	offset := func(at int64, size, first int32, step int) int {
		if inside := a.edge.Inside(int(at), int(size)); inside >= 0 {
			return (inside - int(first)) * step
		}
		return outside
	}
	read := func(at int) float32 {
		if at < 0 {
			return a.edge.Fill
		} else if in.Sample == raster.Marked {
			return float32(raster.Marked.Value(int32(samples[at])))
		}
		return float32(samples[at])
	}
	across, down := a.by.at(x, y)
	plain := a.nearest == 0 && in.Sample != raster.Marked
	for i, pitch := 0, int(in.Width)*channels; i < len(out); i, across, down = i+channels, across+a.by[0][0], down+a.by[1][0] {
		// Most pixels lie clear of the edge.
		if x, y := across>>fractionBits, down>>fractionBits; plain && uint64(x) < uint64(in.WholeWidth-1) && uint64(y) < uint64(in.WholeHeight-1) {
			at, s, t := int(y-int64(in.Y))*pitch+int(x-int64(in.X))*channels, share(across), share(down)
			upper, lower := samples[at:][:2*channels], samples[at+pitch:][:2*channels]
			for c := range channels {
				out[i+c] = between(between(float32(upper[c]), float32(upper[channels+c]), s), between(float32(lower[c]), float32(lower[channels+c]), s), t)
			}
			continue
		}
		left, top := offset(across>>fractionBits, in.WholeWidth, in.X, channels), offset(down>>fractionBits, in.WholeHeight, in.Y, pitch)
		if a.nearest != 0 {
			for c := range channels {
				out[i+c] = read(left + top + c)
			}
			continue
		}
		right, bottom := offset(across>>fractionBits+1, in.WholeWidth, in.X, channels), offset(down>>fractionBits+1, in.WholeHeight, in.Y, pitch)
		s, t := share(across), share(down)
		for c := range channels {
			out[i+c] = between(between(read(left+top+c), read(right+top+c), s), between(read(left+bottom+c), read(right+bottom+c), s), t)
		}
	}
}

func share(place int64) float32 {
	return float32(place>>(fractionBits-shareBits)&(1<<shareBits-1)) / (1 << shareBits)
}

// between leaves out a neighbour of no weight, which may be NaN.
func between(a, b, share float32) float32 {
	if share == 0 {
		return a
	}
	return float32(a*(1-share)) + float32(b*share)
}
