package filter

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
)

// A Term is a type of the numbers that a reduction folds. Integers are exact, and their sum wraps
// round as Go's does. Each float is rounded to a float32, as a GPU has it, and sums keep about 12 digits.
type Term interface{ int64 | float64 }

// A Reduction is a kernel that gives a few totals for each frame, and whose settings are of type S.
// The same terms give the same totals on every device, to the bit.
type Reduction[S any, T Term] struct {
	kernel kernels.Kernel
	in     string // the type of samples
	folds  []Fold
}

// NewReduction makes a reduction with a term for each of the folds. For row y of the input, compute sets
// terms[k][i] to term k of sample i. A term that it does not set counts for nothing.
//
// gpu is as for [New], but it returns nothing and sets terms[k], each an i64 or a float, for one sample.
func NewReduction[S any, In Sample, T Term](compute func(settings S, in *Input[In], terms [][]T, y int), gpu string, folds ...Fold) *Reduction[S, T] {
	r := &Reduction[S, T]{in: nameOf[In](), folds: slices.Clone(folds)}
	r.kernel.Name = nameOf[S]()
	var rows rowLoop[S, In, In, T]
	r.kernel.Go = func(call kernels.Call) error {
		p, rowTotals := call.Params.(*params[S]), call.Buffers[2]
		height := int(p.out.Height)
		rows.each(call, func(w *worker[In, In, T], frame, y int) {
			w.terms = r.blank(w.terms, p.out.rowSamples())
			compute(p.settings, &w.a, w.terms, y)
			for k, fold := range r.folds {
				foldRow(fold, w.terms[k], rowTotals, (frame*len(r.folds)+k)*height+y)
			}
		})
		r.foldFrames(rowTotals, call.Buffers[3], p.frames, height)
		return nil
	}
	if gpu != "" {
		settings := layoutOf(reflect.TypeFor[S]())
		r.kernel.Program = &kernels.Program{Name: r.kernel.Name, Source: reductionSource(settings, r.in, isFloat[T](), folds, gpu)}
		r.kernel.Passes = func(given any, _ kernels.Target) []kernels.Pass { return reductionPasses(given.(*params[S]), settings) }
	}
	return r
}

// Plan launches the reduction on a step's first input. Each frame's result gets what value makes of its
// totals, which are in the order of the folds and may be kept. A value that is an error fails the frame.
// A reduction of float32 takes any type of sample.
func (r *Reduction[S, T]) Plan(step *modules.Step, settings S, value func(totals []T) any) error {
	var in modules.Buffer
	if len(step.Inputs) > 0 {
		in = readAs(step, step.Inputs[0], r.in)
	}
	switch {
	case len(r.folds) == 0 || slices.Min(r.folds) < Sum || slices.Max(r.folds) > Max:
		return errors.New("a reduction needs one or more of the folds Sum, Min and Max")
	case in.Packed > 0 || in.Sample.String() != r.in:
		return fmt.Errorf("takes an input of %s pixels", r.in)
	case in.Region != in.Bounds():
		return errors.New("measures whole frames, so it cannot have the trait Tiles")
	case step.Target.Backend != kernels.CPU && step.Target.MaxThreads < lanes:
		step.Decline()
	}
	bytes := int64(in.Frames * len(r.folds) * totalBytes)
	result := step.Result(bytes, func(data []byte) modules.Reading {
		values := make([]any, 0, in.Frames)
		for totals := range slices.Chunk(totalsOf[T](data), len(r.folds)) {
			values = append(values, value(totals))
		}
		return modules.Reading{Values: values}
	})
	whole := windowOf(in.Image)
	p := &params[S]{in: [2]window{whole}, out: whole, frames: in.Frames, settings: settings}
	step.Launch(&r.kernel, p, in, modules.Buffer{}, step.Scratch(bytes*int64(in.Height)), result)
	return nil
}

func isFloat[T Term]() bool { return T(1)/2 != 0 }

// blank returns a row of each term in which none counts yet, in the memory of the last row's.
func (r *Reduction[S, T]) blank(terms [][]T, samples int) [][]T {
	if terms == nil {
		terms = make([][]T, len(r.folds))
	}
	for k, fold := range r.folds {
		if terms[k] = slices.Grow(terms[k][:0], samples)[:samples]; isFloat[T]() {
			fill(terms[k], T(fold.noFloats()))
		} else {
			fill(terms[k], T(fold.noInts()))
		}
	}
	return terms
}

func foldRow[T Term](fold Fold, terms []T, totals []byte, at int) {
	switch terms := any(terms).(type) {
	case []int64:
		kernels.View[int64](totals)[at] = fold.ints(terms)
	case []float64:
		kernels.View[floatTotal](totals)[at] = fold.floats(terms)
	}
}

func (r *Reduction[S, T]) foldFrames(rows, totals []byte, frames, height int) {
	for i := range frames * len(r.folds) {
		if fold := r.folds[i%len(r.folds)]; isFloat[T]() {
			kernels.View[floatTotal](totals)[i] = fold.floatTotals(kernels.View[floatTotal](rows)[i*height:][:height])
		} else {
			kernels.View[int64](totals)[i] = fold.ints(kernels.View[int64](rows)[i*height:][:height])
		}
	}
}

func totalsOf[T Term](data []byte) []T {
	totals := slices.Clone(kernels.View[T](data))
	if isFloat[T]() {
		for i, total := range kernels.View[floatTotal](data) {
			totals[i] = T(total.float64())
		}
	}
	return totals
}
