// Package filter makes the kernel of a module from one Go function and one piece of GPU code, each
// of which gives one output sample from the input round it.
//
//	var gain = filter.New(func(g Gain, in *filter.Input[float32], x, y, c int) float32 {
//		return in.At(x, y, c) * g.Factor
//	}, `return at(x, y, c) * settings.Factor;`)
//
//	func (g Gain) Plan(step *modules.Step) error { return gain.Plan(step, g) }
package filter

import (
	"fmt"
	"reflect"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// A Sample is a type of one channel of a pixel.
type Sample interface {
	uint8 | int8 | uint16 | int16 | uint32 | int32 | float32
}

// An Input is one frame of a module's first input.
type Input[T Sample] struct {
	samples []T
	window  window
}

// At returns channel c of a pixel of the whole picture, whose edge is repeated. A module that
// tiles may read as far from its own pixel as its Overlap says.
func (in *Input[T]) At(x, y, c int) T {
	w := &in.window
	x, y = min(max(x-int(w.X), 0), int(w.Width)-1), min(max(y-int(w.Y), 0), int(w.Height)-1)
	return in.samples[(y*int(w.Width)+x)*int(w.Channels)+c]
}

// A window is the part of a picture that a buffer holds. Stride is in samples, from frame to frame.
type window struct {
	X, Y, Width, Height, Channels int32
	Stride                        uint32
}

func windowOf(m modules.Image) window {
	r := m.Region
	return window{int32(r.Min.X), int32(r.Min.Y), int32(r.Dx()), int32(r.Dy()), int32(m.Channels), uint32(m.FrameStride() / int64(m.Sample.Bytes()))}
}

// A Filter is a kernel whose settings are of type S.
type Filter[S any] struct {
	kernel  kernels.Kernel
	in, out string // the types of samples
}

type params[S any] struct {
	in, out  window
	frames   int
	settings S
}

// New makes a filter. Keep it in a package variable, as each is compiled once for a device.
//
// gpu is the body of a function in the dialect of [kernels.Prelude], or empty for the CPU alone.
// It has x, y and c, at(x, y, c), and settings, which holds the exported numbers and bools of S, a
// struct, as float and int.
func New[S any, In, Out Sample](compute func(settings S, in *Input[In], x, y, c int) Out, gpu string) *Filter[S] {
	f := &Filter[S]{in: reflect.TypeFor[In]().Name(), out: reflect.TypeFor[Out]().Name()}
	f.kernel.Name = reflect.TypeFor[S]().Name()
	f.kernel.Go = func(call kernels.Call) error {
		p, inputs, outputs := call.Params.(*params[S]), kernels.View[In](call.Buffers[0]), kernels.View[Out](call.Buffers[1])
		height, channels := int(p.out.Height), int(p.out.Channels)
		call.Parallel(p.frames*height, func(from, to int) {
			in := &Input[In]{window: p.in}
			for row := from; row < to; row++ {
				frame, y := row/height, row%height
				in.samples = inputs[frame*int(p.in.Stride):]
				out := outputs[frame*int(p.out.Stride)+y*int(p.out.Width)*channels:]
				for x := range int(p.out.Width) {
					for c := range channels {
						out[x*channels+c] = compute(p.settings, in, int(p.out.X)+x, int(p.out.Y)+y, c)
					}
				}
			}
		})
		return nil
	}
	if gpu != "" {
		f.kernel.Program = &kernels.Program{Name: f.kernel.Name, Source: sourceOf(reflect.TypeFor[S](), f.in, f.out, gpu)}
		f.kernel.Passes = passes[S]
	}
	return f
}

// Plan launches the filter from a step's first input to its output.
func (f *Filter[S]) Plan(step *modules.Step, settings S) error {
	if len(step.Inputs) == 0 || step.Inputs[0].Packed > 0 || step.Inputs[0].Frames != step.Output.Frames {
		return fmt.Errorf("takes an input of %s pixels, with as many frames as its output", f.in)
	}
	in, out := step.Inputs[0], step.Output
	if in.Sample.String() != f.in || out.Sample.String() != f.out {
		return fmt.Errorf("makes %s of %s, and is asked for %v of %v", f.out, f.in, out.Sample, in.Sample)
	}
	step.Launch(&f.kernel, &params[S]{windowOf(in.Image), windowOf(out.Image), out.Frames, settings}, in, out)
	return nil
}
