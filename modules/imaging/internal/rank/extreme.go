// Package rank picks the least, the greatest or the middle of each sample's neighbours. It compares keys, so it is exact.
package rank

import (
	_ "embed"
	"image"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/rows"
)

var (
	//go:embed rank.cu
	source string
	//go:embed rank.ptx
	ptx string

	program = raster.Program("rank", source, ptx)
)

// A Neighbourhood is a square round a pixel, or the pixels within a distance of it.
type Neighbourhood struct {
	Radius int
	Disk   bool
	Edge   raster.Edge
}

// arguments mirrors the Params of rank.cu.
type arguments struct {
	raster.Pair
	edge                      raster.Edge
	radius, disk, greatest, _ int32
}

func (n Neighbourhood) arguments(in, out modules.Buffer) *arguments {
	a := &arguments{Pair: in.To(out), edge: n.Edge, radius: int32(n.Radius)}
	if n.Disk {
		a.disk = 1
	}
	return a
}

// Extreme launches the search for the least or the greatest neighbour.
func (n Neighbourhood) Extreme(step *modules.Step, in, out modules.Buffer, greatest bool) {
	a := n.arguments(in, out)
	if greatest {
		a.greatest = 1
	}
	var scratch modules.Buffer
	if size := a.columns().Size(); !n.Disk && step.Target.Backend != kernels.CPU {
		scratch = step.Scratch(4 * int64(size.X*size.Y) * int64(a.In.Channels) * a.Frames)
	}
	step.Launch(extremeKernel, a, in, out, scratch)
}

// columns returns the pixels whose columns' extremes a GPU finds first, for a square.
func (a *arguments) columns() image.Rectangle {
	area := a.Out.Region()
	area.Min.X, area.Max.X = area.Min.X-int(a.radius), area.Max.X+int(a.radius)
	return area
}

var extremeKernel = &kernels.Kernel{Name: "extreme", Program: program, Go: extreme, Passes: func(params any, target kernels.Target) []kernels.Pass {
	a := params.(*arguments)
	last := a.Pass("rank_extreme", kernels.BytesOf(a), target)
	if a.disk != 0 {
		return []kernels.Pass{last}
	}
	return []kernels.Pass{raster.Pass("rank_columns", a.columns(), int(a.Frames), last.Params, target), last}
}}

// extreme goes from the sides of the neighbourhood to its middle, as the columns there only grow taller.
func extreme(call kernels.Call) error {
	a, fold := call.Params.(*arguments), rows.Least
	if a.greatest != 0 {
		fold = rows.Greatest
	}
	radius, channels := int(a.radius), int(a.In.Channels)
	raster.Blocks(call, a.Out.Region(), int(a.Frames), raster.BlockSize(radius), func(b *raster.Block) {
		in := raster.NewRows[int32](b, &a.In, call.Buffers[0], a.edge, b.Min.X-radius, b.Max.X+radius, 2*radius+1)
		out, columns := raster.Row[int32](b, b.Dx()*channels), raster.Row[int32](b, (b.Dx()+2*radius)*channels)
		for y := b.Min.Y; y < b.Max.Y; y++ {
			copy(columns, in.At(y))
			copy(out, columns[radius*channels:])
			for side, height := radius, 1; side >= 0; side-- {
				for ; height <= radius && (a.disk == 0 || side*side+height*height <= radius*radius); height++ {
					fold(columns, in.At(y-height))
					fold(columns, in.At(y+height))
				}
				if fold(out, columns[(radius-side)*channels:]); side > 0 {
					fold(out, columns[(radius+side)*channels:])
				}
			}
			raster.Write(a.Out.From(call.Buffers[1], b.Frame, b.Min.X, y), out, a.Out.Sample)
		}
	})
	return nil
}
