// Package filter makes the kernel of a module from one Go function and one piece of GPU code.
// Users who write a module need it, unless they write a [kernels.Kernel] of their own.
//
//	var gain = filter.New(func(g Gain, in *filter.Input[float32], x, y, c int) float32 {
//		return in.At(x, y, c) * g.Factor
//	}, `return at(x, y, c) * settings.Factor;`)
//
//	func (g Gain) Plan(step *modules.Step) error { return gain.Plan(step, g) }
//
// [NewRows] is faster on the CPU, [NewPair] takes two inputs, and [NewReduction] measures each frame.
// Keep what they make in a package variable, as each is compiled once for a device.
package filter

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// A Filter is a kernel that makes a picture, and whose settings are of type S.
type Filter[S any] struct {
	kernel kernels.Kernel

	// These are the types of samples.
	inputs []string
	out    string
}

type params[S any] struct {
	in       [2]window
	out      window
	frames   int
	settings S
}

// New makes a filter from a function that gives one sample of the output.
//
// gpu is the body of a function in the dialect of [kernels.Prelude] that returns that sample, or empty
// for the CPU alone. It has x, y and c, at(x, y, c), and settings, which holds the exported numbers
// and bools of S, a struct. Integers keep their size and sign there, and every float is a float.
func New[S any, In, Out Sample](compute func(settings S, in *Input[In], x, y, c int) Out, gpu string) *Filter[S] {
	return NewRows(func(settings S, in *Input[In], out []Out, x, y int) {
		channels, c := len(out)/in.width, 0
		for i := range out {
			out[i] = compute(settings, in, x, y, c)
			if c++; c == channels {
				x, c = x+1, 0
			}
		}
	}, gpu)
}

// NewRows makes a filter from a function that fills a row of the output, or the part of one that
// starts at column x, from [Input.Row]. That is about as fast as a plain loop. gpu is as for [New].
func NewRows[S any, In, Out Sample](compute func(settings S, in *Input[In], out []Out, x, y int), gpu string) *Filter[S] {
	return newFilter(func(settings S, in, _ *Input[In], out []Out, x, y int) { compute(settings, in, out, x, y) }, gpu, nameOf[In]())
}

// NewPair is [NewRows] for two inputs of one size. An input of one frame, such as a dark, serves every
// frame of the other. The GPU's code reads the second with at2(x, y, c).
func NewPair[S any, A, B, Out Sample](compute func(settings S, a *Input[A], b *Input[B], out []Out, x, y int), gpu string) *Filter[S] {
	return newFilter(compute, gpu, nameOf[A](), nameOf[B]())
}

func newFilter[S any, A, B, Out Sample](compute func(S, *Input[A], *Input[B], []Out, int, int), gpu string, inputs ...string) *Filter[S] {
	f := &Filter[S]{inputs: inputs, out: nameOf[Out]()}
	f.kernel.Name = nameOf[S]()
	var rows rowLoop[S, A, B, Out]
	f.kernel.Go = func(call kernels.Call) error {
		p, outputs := call.Params.(*params[S]), kernels.View[Out](call.Buffers[2])
		rows.each(call, func(w *worker[A, B, Out], frame, row int) {
			length := p.out.rowSamples()
			out := outputs[frame*int(p.out.Stride)+row*length:][:length:length]
			compute(p.settings, &w.a, &w.b, out, int(p.out.X), int(p.out.Y)+row)
		})
		return nil
	}
	if gpu != "" {
		settings := layoutOf(reflect.TypeFor[S]())
		f.kernel.Program = &kernels.Program{Name: f.kernel.Name, Source: filterSource(settings, nameOf[A](), nameOf[B](), f.out, gpu)}
		f.kernel.Passes = func(given any, target kernels.Target) []kernels.Pass {
			return filterPasses(given.(*params[S]), settings, target)
		}
	}
	return f
}

// Plan launches the filter from a step's first input, or its first two, to its output. Where the filter
// has float32, a picture may have any type of sample: values stay as they are, and an integer result
// is rounded and clipped.
func (f *Filter[S]) Plan(step *modules.Step, settings S) error {
	if len(step.Inputs) < len(f.inputs) {
		return fmt.Errorf("has %d inputs, and takes %d", len(step.Inputs), len(f.inputs))
	}
	var in [2]modules.Buffer
	for i, sample := range f.inputs {
		in[i] = readAs(step, step.Inputs[i], sample)
	}
	out := standIn(step, step.Output, f.out)
	p := &params[S]{out: windowOf(out.Image), frames: out.Frames, settings: settings}
	for i, sample := range f.inputs {
		switch {
		case in[i].Packed > 0 || in[i].Frames != out.Frames && (in[i].Frames != 1 || in[1-i].Frames != out.Frames):
			return fmt.Errorf("takes an input of %s pixels, with as many frames as its output", sample)
		case in[i].Sample.String() != sample || out.Sample.String() != f.out:
			return fmt.Errorf("makes %s of %s, and is asked for %v of %v", f.out, sample, out.Sample, in[i].Sample)
		case in[i].Bounds() != in[0].Bounds():
			return errors.New("takes two inputs of one size, not " + in[0].String() + " and " + in[i].String())
		}
		p.in[i] = windowOf(in[i].Image)
	}
	step.Launch(&f.kernel, p, in[0], in[1], out)
	convert(step, out, step.Output)
	return nil
}

func nameOf[T any]() string { return reflect.TypeFor[T]().Name() }

// A worker is what one thread needs for a row. Only a reduction has terms.
type worker[A, B Sample, T any] struct {
	a     Input[A]
	b     Input[B]
	terms [][]T
}

// A rowLoop is the Go form's walk over all rows. It keeps its workers, so that a launch allocates none.
type rowLoop[S any, A, B Sample, T any] struct{ workers sync.Pool }

// each visits every row of the params' output, with a worker turned to the launch's first two buffers.
func (r *rowLoop[S, A, B, T]) each(call kernels.Call, visit func(w *worker[A, B, T], frame, row int)) {
	p, a, b := call.Params.(*params[S]), kernels.View[A](call.Buffers[0]), kernels.View[B](call.Buffers[1])
	height := int(p.out.Height)
	call.Parallel(p.frames*height, func(from, to int) {
		w, ok := r.workers.Get().(*worker[A, B, T])
		if !ok {
			w = &worker[A, B, T]{}
		}
		for row := from; row < to; row++ {
			frame := row / height
			w.a.turnTo(a, p.in[0], p.out, frame)
			w.b.turnTo(b, p.in[1], p.out, frame)
			visit(w, frame, row%height)
		}
		w.a.samples, w.b.samples = nil, nil
		r.workers.Put(w)
	})
}
