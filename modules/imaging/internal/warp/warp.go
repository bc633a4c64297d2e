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

var warpsBySample = [...]func(*arguments, *raster.Block, [][]byte){
	raster.Uint8: warp[uint8], raster.Int8: warp[int8], raster.Uint16: warp[uint16], raster.Int16: warp[int16],
	raster.Uint32: warp[uint32], raster.Int32: warp[int32], raster.Float32: warp[float32], raster.Marked: warp[int32],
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
		raster.Blocks(call, a.Out.Region(), int(a.Frames), image.Pt(128, 64), func(b *raster.Block) { warpsBySample[a.In.Sample](a, b, call.Buffers) })
		return nil
	},
}

type sample interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | float32
}

// A frame is one of the input.
type frame[T sample] struct {
	*arguments
	samples         []T
	channels, pitch int
}

func warp[T sample](a *arguments, b *raster.Block, buffers [][]byte) {
	channels := int(a.In.Channels)
	f := frame[T]{a, kernels.View[T](a.In.From(buffers[0], b.Frame, int(a.In.X), int(a.In.Y))), channels, int(a.In.Width) * channels}
	row := raster.Row[float32](b, b.Dx()*channels)
	for y := b.Min.Y; y < b.Max.Y; y++ {
		across, down := a.by.at(b.Min.X, y)
		if out := a.Out.From(buffers[1], b.Frame, b.Min.X, y); a.nearest != 0 {
			f.pick(kernels.View[T](out)[:len(row)], across, down)
		} else {
			f.interpolate(row, across, down)
			raster.Write(out, row, a.Out.Sample)
		}
	}
}

// place returns that of the pixel which stands for any. It is negative for the edge's constant.
func (f *frame[T]) place(x, y int64) int {
	column, row := f.edge.Inside(int(x), int(f.In.WholeWidth)), f.edge.Inside(int(y), int(f.In.WholeHeight))
	if column < 0 || row < 0 {
		return -f.channels
	}
	return (row-int(f.In.Y))*f.pitch + (column-int(f.In.X))*f.channels
}

func (f *frame[T]) pick(out []T, across, down int64) {
	fill := T(f.In.Sample.Value(f.edge.FillKey))
	for i := 0; i < len(out); i, across, down = i+f.channels, across+f.by[0][0], down+f.by[1][0] {
		at := f.place(across>>fractionBits, down>>fractionBits)
		for c := range f.channels {
			if out[i+c] = fill; at >= 0 {
				out[i+c] = f.samples[at+c]
			}
		}
	}
}

func (f *frame[T]) read(at int) float32 {
	if at < 0 {
		return f.edge.Fill
	} else if f.In.Sample == raster.Marked {
		return float32(raster.Marked.Value(int32(f.samples[at])))
	}
	return float32(f.samples[at])
}

func (f *frame[T]) interpolate(out []float32, across, down int64) {
	in, channels := &f.In, f.channels
	for i := 0; i < len(out); i, across, down = i+channels, across+f.by[0][0], down+f.by[1][0] {
		x, y, s, t := across>>fractionBits, down>>fractionBits, share(across), share(down)
		// Most pixels lie clear of the edge.
		if in.Sample != raster.Marked && uint64(x) < uint64(in.WholeWidth-1) && uint64(y) < uint64(in.WholeHeight-1) {
			at := int(y-int64(in.Y))*f.pitch + int(x-int64(in.X))*channels
			upper, lower := f.samples[at:][:2*channels], f.samples[at+f.pitch:][:2*channels]
			for c := range channels {
				out[i+c] = between(between(float32(upper[c]), float32(upper[channels+c]), s), between(float32(lower[c]), float32(lower[channels+c]), s), t)
			}
			continue
		}
		corners := [4]int{f.place(x, y), f.place(x+1, y), f.place(x, y+1), f.place(x+1, y+1)}
		for c := range channels {
			out[i+c] = between(between(f.read(corners[0]+c), f.read(corners[1]+c), s), between(f.read(corners[2]+c), f.read(corners[3]+c), s), t)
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
