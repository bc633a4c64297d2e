// Package points runs a list of operations on each pixel, in one pass.
package points

import (
	_ "embed"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/internal/plain"
	"github.com/pixelbaton/baton/modules/internal/rows"
)

var (
	//go:embed points.cu
	source string
	//go:embed points.ptx
	ptx string
)

// MaxInputs is how many pictures one pass reads.
const MaxInputs = 4

// Chosen is the sample that a threshold gives.
const Chosen = 255

// A Kind is what an operation does to a sample.
type Kind int32

// The kinds, as in points.cu. Those from Add on take the same sample of an Input, or else the Value.
const (
	Scale  Kind = iota // times Value, plus Offset
	Above              // Chosen if its key is above the Level
	Below              // Chosen if it is a number whose key is not
	Table              // the one of the Numbers that it counts to
	Curve              // along straight lines between Numbers, which are pairs of input and output
	Matrix             // Numbers has a row of weights for each channel of the result
	Add
	Subtract
	Multiply
	Divide
	Difference
	Least
	Greatest
)

// An Operation is one of a pass. Its result is rounded to a Sample, so that a pass equals its operations one by one.
type Operation struct {
	Kind     Kind
	Sample   raster.Sample
	Channels int32

	Input, Level  int32
	Value, Offset float32

	from, count int32 // of the program's numbers
}

// A Program is the operations of a pass.
type Program struct {
	operations []Operation
	numbers    []float32
}

// Add appends an operation with its numbers.
func (p *Program) Add(o Operation, numbers ...float32) {
	o.from, o.count = int32(len(p.numbers)), int32(len(numbers))
	p.operations, p.numbers = append(p.operations, o), append(p.numbers, numbers...)
}

// Levels is a buffer that has each frame's Level, at the start of every so many bytes.
type Levels struct {
	modules.Buffer
	Stride int64
}

type arguments struct {
	in                           [MaxInputs]raster.Layout
	out                          raster.Layout
	frames, operations, levelsAt int64
}

// The buffers that follow the inputs.
const (
	bufferOut = MaxInputs + iota
	bufferOperations
	bufferNumbers
	bufferLevels
)

// Launch adds the pass to a step. The levels may be empty.
func (p *Program) Launch(step *modules.Step, inputs []modules.Buffer, out modules.Buffer, levels Levels) {
	a := &arguments{out: out.Layout(), frames: int64(out.Frames), operations: int64(len(p.operations)), levelsAt: levels.Stride / 4}
	buffers := make([]modules.Buffer, bufferLevels+1)
	for i, input := range inputs {
		buffers[i], a.in[i] = input, input.Layout()
	}
	buffers[bufferOut], buffers[bufferOperations], buffers[bufferLevels] = out, step.Constant(kernels.AsBytes(p.operations)), levels.Buffer
	if p.numbers != nil {
		buffers[bufferNumbers] = step.Table(messages.NewTable(kernels.AsBytes(p.numbers)))
	}
	step.Launch(kernel, a, buffers...)
}

var kernel = &kernels.Kernel{
	Name: "points", Program: raster.Program("points", source, ptx), Go: run,
	Passes: func(params any, target kernels.Target) []kernels.Pass {
		a := params.(*arguments)
		return []kernels.Pass{raster.Pass("points", a.out.Region(), int(a.frames), kernels.BytesOf(a), target)}
	},
}

func run(call kernels.Call) error {
	a, operations := call.Params.(*arguments), kernels.View[Operation](call.Buffers[bufferOperations])
	raster.Blocks(call, a.out.Region(), int(a.frames), raster.BlockSize(0), func(b *raster.Block) {
		w := worker{arguments: a, buffers: call.Buffers, Block: b}
		w.row, w.spare = raster.Row[float32](b, plain.MaxChannels*b.Dx()), raster.Row[float32](b, plain.MaxChannels*b.Dx())
		for w.y = b.Min.Y; w.y < b.Max.Y; w.y++ {
			w.row = w.row[:b.Dx()*int(a.in[0].Channels)]
			for i := range operations {
				w.apply(&operations[i], i == 0)
				if sample := operations[i].Sample; i < len(operations)-1 && sample != raster.Float32 {
					rounded := kernels.AsBytes(w.spare[:len(w.row)])
					raster.Write(rounded, w.row, sample)
					raster.Read(w.row, rounded, sample)
				}
			}
			raster.Write(a.out.From(call.Buffers[bufferOut], b.Frame, b.Min.X, w.y), w.row, a.out.Sample)
		}
	})
	return nil
}

// A worker takes one row of a block through the operations.
type worker struct {
	*arguments
	*raster.Block
	buffers    [][]byte
	y          int
	row, spare []float32
}

func (w *worker) input(i int32) []byte { return w.in[i].From(w.buffers[i], w.Frame, w.Min.X, w.y) }

func (w *worker) apply(o *Operation, first bool) {
	if o.Kind == Above || o.Kind == Below {
		w.threshold(o, first)
		return
	}
	if first {
		raster.Read(w.row, w.input(0), w.in[0].Sample)
	}
	switch row, numbers := w.row, kernels.View[float32](w.buffers[bufferNumbers])[o.from:][:o.count]; o.Kind {
	case Scale:
		for i := 0; i < len(row) && (o.Value != 1 || o.Offset != 0); i++ {
			row[i] = float32(row[i]*o.Value) + o.Offset
		}
	case Table:
		for i, value := range row {
			if value == value {
				row[i] = numbers[int(math.RoundToEven(float64(min(max(value, 0), float32(len(numbers)-1)))))]
			}
		}
	case Curve:
		for i, value := range row {
			row[i] = along(kernels.View[[2]float32](kernels.AsBytes(numbers)), value)
		}
	case Matrix:
		w.row, w.spare = w.spare[:w.Dx()*int(o.Channels)], row
		mix(w.row, row, numbers, int(o.Channels))
	default:
		combine(o.Kind, row, w.operand(o))
	}
}

// threshold reads the input's own keys if it comes first, since a float cannot hold every sample.
func (w *worker) threshold(o *Operation, first bool) {
	keys, level, sample := kernels.View[int32](kernels.AsBytes(w.row)), o.Level, raster.Float32
	if first {
		sample = w.in[0].Sample
		raster.Read(keys, w.input(0), sample)
	} else {
		raster.Read(keys, kernels.AsBytes(w.row), sample)
	}
	if w.levelsAt > 0 {
		level = kernels.View[int32](w.buffers[bufferLevels])[w.Frame*int(w.levelsAt)]
	}
	if o.Kind == Above {
		rows.Above(w.row, keys, level, Chosen)
		return
	}
	leastIsNumber := sample == raster.Uint32 || sample == raster.Int32
	for i, key := range keys {
		if w.row[i] = 0; key <= level && (key > math.MinInt32 || leastIsNumber) {
			w.row[i] = Chosen
		}
	}
}

// operand returns a second number for each sample of the row. A grey picture serves every channel.
func (w *worker) operand(o *Operation) []float32 {
	others := w.spare[:len(w.row)]
	if o.Input == 0 {
		for i := range others {
			others[i] = o.Value
		}
		return others
	}
	in := &w.in[o.Input]
	raster.Read(others[:w.Dx()*int(in.Channels)], w.input(o.Input), in.Sample)
	for i := len(others) - 1; i > 0 && in.Channels < o.Channels; i-- {
		others[i] = others[i/int(o.Channels)]
	}
	return others
}

func combine(kind Kind, row, others []float32) {
	switch others = others[:len(row)]; kind {
	case Add:
		for i := range row {
			row[i] += others[i]
		}
	case Subtract:
		for i := range row {
			row[i] -= others[i]
		}
	case Multiply:
		for i := range row {
			row[i] *= others[i]
		}
	case Divide:
		for i := range row {
			row[i] /= others[i]
		}
	case Difference:
		for i := range row {
			row[i] = float32(math.Abs(float64(row[i] - others[i])))
		}
	case Least:
		for i := range row {
			row[i] = min(row[i], others[i])
		}
	case Greatest:
		for i := range row {
			row[i] = max(row[i], others[i])
		}
	}
}

// mix leaves out a channel of no weight, which may be NaN.
func mix(out, in, weights []float32, channels int) {
	given := len(weights) / channels
	clear(out)
	for i, weight := range weights {
		for to, from := i/given, i%given; weight != 0 && to < len(out); to, from = to+channels, from+given {
			out[to] += float32(in[from] * weight)
		}
	}
}

func along(knots [][2]float32, value float32) float32 {
	switch last := knots[len(knots)-1]; {
	case value != value:
		return value
	case value <= knots[0][0]:
		return knots[0][1]
	case value >= last[0]:
		return last[1]
	}
	after, _ := slices.BinarySearchFunc(knots, value, func(knot [2]float32, value float32) int {
		if knot[0] <= value {
			return -1
		}
		return 1
	})
	a, b := knots[after-1], knots[after]
	return a[1] + float32((b[1]-a[1])*((value-a[0])/(b[0]-a[0])))
}
