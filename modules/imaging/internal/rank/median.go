package rank

import (
	"slices"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/rows"
)

// MaxMedianRadius bounds the work for a pixel, and a GPU's shared memory.
const MaxMedianRadius = 25

// Median launches the search for the middle neighbour in a square.
func (n Neighbourhood) Median(step *modules.Step) {
	step.Launch(medianKernel, n.arguments(step.Inputs[0], step.Output), step.Inputs[0], step.Output)
}

var medianKernel = &kernels.Kernel{Name: "median", Program: program, Go: median, Passes: func(params any, target kernels.Target) []kernels.Pass {
	a := params.(*arguments)
	pass := a.Pass("rank_median", kernels.BytesOf(a), target)
	pass.SharedBytes = 4 * (pass.Threads[0] + 2*int(a.radius)) * (pass.Threads[1] + 2*int(a.radius))
	return []kernels.Pass{pass}
}}

func median(call kernels.Call) error {
	a := call.Params.(*arguments)
	radius, channels := int(a.radius), int(a.In.Channels)
	side, pairs := 2*radius+1, networks[radius]()
	raster.Blocks(call, a.Out.Region(), int(a.Frames), raster.BlockSize(radius), func(b *raster.Block) {
		in := raster.NewRows[int32](b, &a.In, call.Buffers[0], a.edge, b.Min.X-radius, b.Max.X+radius, side)
		out := raster.Row[int32](b, b.Dx()*channels)
		wires := kernels.View[rows.Wire](kernels.AsBytes(raster.Row[int32](b, side*side*len(rows.Wire{}))))
		var square [2*MaxMedianRadius + 1][]int32
		for y := b.Min.Y; y < b.Max.Y; y++ {
			for i := range side {
				square[i] = in.At(y - radius + i)
			}
			for at := 0; at < len(out); at += len(rows.Wire{}) {
				for i, row := range square[:side] {
					for j := range side {
						copy(wires[i*side+j][:], row[at+j*channels:])
					}
				}
				rows.Sort(wires, pairs)
				copy(out[at:], wires[len(wires)/2][:])
			}
			raster.Write(a.Out.From(call.Buffers[1], b.Frame, b.Min.X, y), out, a.Out.Sample)
		}
	})
	return nil
}

// networks holds that of each radius.
var networks = func() (all [MaxMedianRadius + 1]func() [][2]uint16) {
	for radius := range all {
		all[radius] = sync.OnceValue(func() [][2]uint16 { return medianNetwork((2*radius + 1) * (2*radius + 1)) })
	}
	return all
}()

// medianNetwork is Batcher's merge exchange, less the pairs that the middle wire does not depend on.
func medianNetwork(wires int) (pairs [][2]uint16) {
	top := 1
	for 2*top < wires {
		top *= 2
	}
	for bit := top; bit > 0; bit /= 2 {
		for span, apart, set := top, bit, 0; apart > 0; span, apart, set = span/2, span-bit, bit {
			for i := range wires - apart {
				if i&bit == set {
					pairs = append(pairs, [2]uint16{uint16(i), uint16(i + apart)})
				}
			}
		}
	}
	matters := make([]bool, wires)
	matters[wires/2] = true
	slices.Reverse(pairs)
	kept := pairs[:0]
	for _, pair := range pairs {
		if matters[pair[0]] || matters[pair[1]] {
			matters[pair[0]], matters[pair[1]], kept = true, true, append(kept, pair)
		}
	}
	slices.Reverse(kept)
	return kept
}
