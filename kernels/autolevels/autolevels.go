// Package autolevels stretches a whole RGB picture between black and white. It runs on the CPU only.
// It is a part of the photo modules, and users do not need it.
package autolevels

import (
	"math"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/pixel"
)

// Params describes a launch.
type Params struct {
	// Black is the share of pixels whose least channel ends at or below 0, and White the share
	// whose greatest ends at or above 1.
	Black, White float64

	// MostGain bounds the stretch, so that a flat picture does not become noise.
	MostGain float32
}

// Kernel takes an input and an output of one size.
var Kernel = &kernels.Kernel{Name: "auto levels", Go: stretch}

// A histogram counts the leading bits of floats, which gives 128 bins an octave.
type histogram [1 << (31 - dropped)]int

const dropped = 16

func (h *histogram) add(value float32) {
	h[math.Float32bits(pixel.Clamp(value, 0, pixel.Limit))<<1>>(1+dropped)]++
}

// quantile returns the lower edge of the bin that holds the value of a rank, counted from 0.
func (h *histogram) quantile(rank int) float32 {
	for bin, count := range h {
		if rank -= count; rank < 0 {
			return math.Float32frombits(uint32(bin) << dropped)
		}
	}
	return 0
}

func stretch(call kernels.Call) error {
	p := call.Params.(*Params)
	in, out := kernels.View[pixel.RGB](call.Buffers[0]), kernels.View[pixel.RGB](call.Buffers[1])
	least, greatest := count(call, in)
	last := float64(len(in) - 1)
	black, white := least.quantile(int(p.Black*last)), greatest.quantile(int((1-p.White)*last))
	gain := 1 / max(white-black, 1/p.MostGain)
	// Where the gain is bounded, the picture keeps as much of its level as fits.
	black = min(black, max(white-1/gain, 0))
	call.Parallel(len(in), func(from, to int) {
		for i, c := range in[from:to] {
			out[from+i] = pixel.RGB{R: pixel.Bound((c.R - black) * gain), G: pixel.Bound((c.G - black) * gain), B: pixel.Bound((c.B - black) * gain)}
		}
	})
	return nil
}

func count(call kernels.Call, in []pixel.RGB) (least, greatest *histogram) {
	const parts = 8
	var lock sync.Mutex
	least, greatest = new(histogram), new(histogram)
	call.Parallel(parts, func(from, to int) {
		low, high := new(histogram), new(histogram)
		for _, c := range in[from*len(in)/parts : to*len(in)/parts] {
			low.add(min(c.R, c.G, c.B))
			high.add(max(c.R, c.G, c.B))
		}
		lock.Lock()
		defer lock.Unlock()
		for bin := range low {
			least[bin] += low[bin]
			greatest[bin] += high[bin]
		}
	})
	return least, greatest
}
