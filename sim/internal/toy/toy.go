// Package toy holds the modules of the simulator's random graphs. They do cheap integer arithmetic
// in which every input pixel matters, and between them use all that a module can ask of the engine.
package toy

import (
	"errors"
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The operations.
const (
	Add     = "add"     // each pixel alone, with a constant
	Blur    = "blur"    // an overlap of N, and scratch
	Mosaic  = "mosaic"  // an alignment of N
	Halve   = "halve"   // changes size
	Turn    = "turn"    // a quarter turn
	Mix     = "mix"     // two inputs
	Pattern = "pattern" // no input
	Look    = "look"    // a shared table
	Decode  = "decode"  // a result; rejects marked frames on a GPU
	Sum     = "sum"     // a result, and no picture
	Carry   = "carry"   // adds the sum of the batches before, which is its state
	List    = "list"    // a list of unknown size, then a step on the CPU
	Split   = "split"   // a second picture, and two results, of which one can select frames
	Gather  = "gather"  // no picture of its own: a list of records, and a named picture
	Hash    = "hash"    // takes such a list
	Running = "running" // keeps a state on the device
	Total   = "total"   // the same for each series, with a value at its end
	Other   = "other"   // a source in step with the first
	Dark    = "dark"    // a constant source
)

// Values of a frame's first pixel that Decode reacts to.
const (
	RejectedMark = -1 // only a GPU cannot decode it
	DamagedMark  = -2 // nor can the CPU
)

// An Op is a module.
type Op struct {
	Name string `toml:"op"`
	N    int    `toml:"n,omitempty"`

	Whole        bool `toml:"whole,omitempty"`
	CPUOnly      bool `toml:"cpu_only,omitempty"`
	Declines     bool `toml:"declines,omitempty"`
	CPUInPreview bool `toml:"cpu_in_preview,omitempty"`
	Reusable     bool `toml:"reusable,omitempty"`

	// Space is "rgb" or "lab", if it wants one.
	Space string `toml:"space,omitempty"`

	// Panic is where it panics: "output", "plan" (on a GPU), "kernel" or "read".
	Panic string `toml:"panic,omitempty"`

	carried int32
}

// Traits implements a module's optional method.
func (o Op) Traits() modules.Traits {
	traits := modules.Traits{
		Root: o.Name == Pattern, Ordered: o.Name == Carry || o.Name == Running || o.Name == Total, CPUInPreview: o.CPUInPreview, Reusable: o.Reusable,
		Tiles: !o.Whole && slices.Contains([]string{Add, Blur, Mosaic, Halve, Turn, Mix, Pattern, Look}, o.Name),
		Space: map[string]messages.Space{"rgb": messages.RGB, "lab": messages.Lab}[o.Space],
	}
	switch o.Name {
	case Blur:
		traits.Overlap, traits.BlendSpace = o.N, messages.Lab
	case Mosaic:
		traits.Alignment = o.N
	case Add, Look:
		traits.BlendSpace = messages.RGB
	}
	return traits
}

// Picture describes an image that the operations work on.
func Picture(width, height, frames int) modules.Image {
	return modules.Image{Sample: messages.Int32, Channels: 1, Space: messages.RGB, Width: width, Height: height, Frames: frames, Meta: colours{}}
}

// Output implements [modules.Module].
func (o Op) Output(inputs []modules.Image) (modules.Image, error) {
	o.panicIn("output")
	if want := map[string]int{Pattern: -1, Mix: 1}[o.Name] + 1; len(inputs) != want {
		return modules.Image{}, fmt.Errorf("takes %d inputs, not %d", want, len(inputs))
	}
	if o.Name == Pattern {
		return Picture(16+o.N, 16, 1), nil
	}
	out := inputs[0]
	switch o.Name {
	case Halve:
		out.Width, out.Height = (out.Width+1)/2, (out.Height+1)/2
	case Turn:
		out.Width, out.Height = out.Height, out.Width
	case Sum, Gather, Hash:
		return modules.Image{}, nil
	case Add, Blur, Mosaic, Mix, Look, Decode, Carry, Split, Running, Total:
	default:
		return out, fmt.Errorf("%q is no operation", o.Name)
	}
	return out, nil
}

// Needs implements [modules.Mapper].
func (o Op) Needs(region image.Rectangle, inputs []modules.Image) []image.Rectangle {
	switch o.Name {
	case Halve:
		return []image.Rectangle{{region.Min.Mul(2), region.Max.Mul(2)}}
	case Turn:
		return []image.Rectangle{image.Rect(region.Min.Y, region.Min.X, region.Max.Y, region.Max.X)}
	case Mix:
		// Where the second picture is smaller, its edge is repeated.
		last := image.Pt(inputs[1].Width-1, inputs[1].Height-1)
		return []image.Rectangle{region, {image.Pt(min(region.Min.X, last.X), min(region.Min.Y, last.Y)), region.Max}}
	}
	return nil
}

// Expand implements [modules.Expander].
func (o Op) Expand() []modules.Module {
	if o.Name == List {
		return []modules.Module{collect{o}, count{o.Reusable}}
	}
	return nil
}

func (o Op) panicIn(place string) {
	if o.Panic == place {
		panic("planted in " + place)
	}
}

// launch adds a kernel that calls do with a grid for each buffer.
func (o Op) launch(step *modules.Step, do func(grids []grid) error, buffers ...modules.Buffer) {
	kernel := &kernels.Kernel{Name: o.Name, Go: func(call kernels.Call) error {
		o.panicIn("kernel")
		grids := make([]grid, len(buffers))
		for i, buffer := range buffers {
			grids[i] = grid{&buffer.Image, kernels.View[int32](call.Buffers[i])}
		}
		return do(grids)
	}}
	if !o.CPUOnly {
		kernel.Program = anyProgram
	}
	step.Launch(kernel, nil, buffers...)
}

// Simulated GPUs run a kernel's Go form, and need only know that it has others.
var anyProgram = &kernels.Program{Name: "toy", Source: "-", PTX: "-"}

// each adds a kernel that sets every pixel of the last buffer.
func (o Op) each(step *modules.Step, pixel func(g []grid, frame, x, y int) int32, buffers ...modules.Buffer) {
	o.launch(step, func(grids []grid) error {
		out := grids[len(grids)-1]
		out.visit(func(frame, x, y int) { *out.at(frame, x, y) = pixel(grids, frame, x, y) })
		return nil
	}, buffers...)
}

// Plan implements [modules.Module].
func (o Op) Plan(step *modules.Step) error {
	if step.Target.Backend != kernels.CPU {
		if o.panicIn("plan"); o.Declines {
			step.Decline()
		}
	}
	out := step.Output
	if o.Name == Pattern {
		o.each(step, func(_ []grid, _, x, y int) int32 { return int32(x*x + 31*y + o.N) }, out)
		return nil
	}
	switch in := step.Inputs[0]; o.Name {
	case Add:
		amount := step.Constant(kernels.AsBytes([]int32{int32(o.N)}))
		o.each(step, func(g []grid, f, x, y int) int32 { return 3**g[0].at(f, x, y) + g[1].words[0] }, in, amount, out)
	case Blur:
		o.planBlur(step)
	case Mosaic:
		if n := max(o.N, 1); in.Region.Min.X%n+in.Region.Min.Y%n != 0 && out.Region.Min != in.Region.Min || out.Region.Min.X%n+out.Region.Min.Y%n != 0 {
			return errors.New("was given a region that is not aligned")
		}
		o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) + 5**g[0].at(f, x-x%max(o.N, 1), y) }, in, out)
	case Halve:
		o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, 2*x, 2*y) + 7**g[0].at(f, 2*x+1, 2*y+1) }, in, out)
	case Turn:
		o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, y, x) }, in, out)
	case Mix:
		o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) + 9**g[1].at(f, x, y) }, in, step.Inputs[1], out)
	case Look:
		o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) + g[1].words[(x+y)%tableWords] }, in, step.Table(table(o.N)), out)
	case Split:
		o.planSplit(step)
	case Gather:
		o.planGather(step)
	case Hash:
		o.planHash(step)
	case Running, Total:
		o.planRunning(step)
	default:
		o.planMeasure(step)
	}
	return nil
}

func (o Op) planBlur(step *modules.Step) {
	in, across := step.Inputs[0], step.Output.Image
	across.Region.Min.Y, across.Region.Max.Y = max(across.Region.Min.Y-o.N, 0), min(across.Region.Max.Y+o.N, across.Height)
	rows := step.ScratchImage(across)
	o.each(step, func(g []grid, f, x, y int) int32 {
		return *g[0].at(f, x-o.N, y) + *g[0].at(f, x, y) + 3**g[0].at(f, x+o.N, y)
	}, in, rows)
	o.each(step, func(g []grid, f, x, y int) int32 {
		return *g[0].at(f, x, y-o.N) + *g[0].at(f, x, y) + 5**g[0].at(f, x, y+o.N)
	}, rows, step.Output)
}

const tableWords = 100

func table(number int) *messages.Table {
	return messages.LazyTable(messages.Key{0xff, byte(number), 15: 1}, 4*tableWords, func() []byte {
		words := make([]int32, tableWords)
		for i := range words {
			words[i] = int32(i*i + number%256)
		}
		return kernels.AsBytes(words)
	})
}
