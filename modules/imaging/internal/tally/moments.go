// Package tally counts the finite samples of an area: their moments, and their histogram.
package tally

import (
	_ "embed"
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
)

var (
	//go:embed tally.cu
	source string
	//go:embed tally.ptx
	ptx string

	program = raster.Program("tally", source, ptx)
)

// threads is as in tally.cu.
const threads = 256

// A scope is what a launch counts.
type scope struct {
	in     raster.Layout
	area   pixel.Window
	frames int64
}

func scopeOf(step *modules.Step) scope {
	if step.Target.Backend != kernels.CPU && step.Target.MaxThreads < threads {
		step.Decline()
	}
	return scope{step.Inputs[0].Layout(), pixel.WindowOf(step.Area()), int64(step.Inputs[0].Frames)}
}

// rows gives the keys and the values of each row of a block.
func (s *scope) rows(b *raster.Block, buffer []byte, visit func(y int, keys []int32, values []float64)) {
	keys := raster.Row[int32](b, b.Dx()*int(s.in.Channels))
	values := kernels.View[float64](kernels.AsBytes(raster.Row[int32](b, 2*len(keys))))
	for y := b.Min.Y; y < b.Max.Y; y++ {
		raster.Read(keys, s.in.From(buffer, b.Frame, b.Min.X, y), s.in.Sample)
		s.in.Sample.Values(values, keys)
		visit(y, keys, values)
	}
}

func finite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// A Row is what one channel of a row holds. Its sums are of the differences from its first sample, so that
// those of integers are exact, and a small spread about a large mean is not lost.
type Row struct {
	Origin, Sum, Squares float64
	Count                int64
	Least, Greatest      int32 // keys
}

// Moments are what some rows hold together.
type Moments struct {
	Count                int64
	Sum, Least, Greatest float64

	// Scatter is the sum of the squared differences from the mean.
	Scatter float64
}

// Moments returns those of a row of some samples.
func (r Row) Moments(sample raster.Sample) Moments {
	n := float64(r.Count)
	return Moments{r.Count, float64(r.Origin*n) + r.Sum, sample.Value(r.Least), sample.Value(r.Greatest), max(r.Squares-r.Sum*r.Sum/n, 0)}
}

// Add joins more moments, by the formula of Chan, Golub and LeVeque.
func (m *Moments) Add(more Moments) {
	if more.Count == 0 {
		return
	} else if m.Count == 0 {
		*m = more
		return
	}
	a, b := float64(m.Count), float64(more.Count)
	apart := more.Sum/b - m.Sum/a
	*m = Moments{m.Count + more.Count, m.Sum + more.Sum, min(m.Least, more.Least), max(m.Greatest, more.Greatest), m.Scatter + more.Scatter + apart*apart*a*b/(a+b)}
}

// PlanRows launches the count of a step's area. Each frame's value is made of its rows, whose channels take turns.
func PlanRows(step *modules.Step, value func(rows []Row) any) {
	s := new(scopeOf(step))
	count := int(s.area.Height * s.in.Channels)
	result := step.Result(s.frames*int64(count*len(kernels.BytesOf(&Row{}))), func(data []byte) (reading modules.Reading) {
		for frame := range int(s.frames) {
			reading.Values = append(reading.Values, value(kernels.View[Row](data)[frame*count:][:count]))
		}
		return reading
	})
	step.Launch(rowsKernel, s, step.Inputs[0], result)
}

var rowsKernel = &kernels.Kernel{Name: "moments", Program: program, Go: countRows, Passes: func(params any, _ kernels.Target) []kernels.Pass {
	s := params.(*scope)
	return []kernels.Pass{{Entry: "tally_rows", Params: kernels.BytesOf(s), Threads: [3]int{threads}, Groups: [3]int{int(s.area.Height), int(s.in.Channels), int(s.frames)}}}
}}

func countRows(call kernels.Call) error {
	s, results := call.Params.(*scope), kernels.View[Row](call.Buffers[1])
	channels := int(s.in.Channels)
	raster.Blocks(call, s.area.Rectangle(), int(s.frames), image.Pt(int(s.area.Width), 16), func(b *raster.Block) {
		s.rows(b, call.Buffers[0], func(y int, keys []int32, values []float64) {
			for c := range channels {
				r := Row{Least: math.MaxInt32, Greatest: math.MinInt32}
				for i := c; i < len(keys); i += channels {
					if !finite(values[i]) {
						continue
					}
					if r.Count++; r.Count == 1 {
						r.Origin = values[i]
					}
					d := values[i] - r.Origin
					r.Sum, r.Squares, r.Least, r.Greatest = r.Sum+d, r.Squares+float64(d*d), min(r.Least, keys[i]), max(r.Greatest, keys[i])
				}
				results[(b.Frame*int(s.area.Height)+y-int(s.area.Y))*channels+c] = r
			}
		})
	})
	return nil
}
