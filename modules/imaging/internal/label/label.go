// Package label finds the connected pixels of a mask, numbers the objects in the order of their first pixels,
// and measures them. It does so for one area at a time, and a [Join] makes a whole picture's of those.
package label

import (
	_ "embed"
	"image"
	"math"
	"unsafe"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/pixel"
	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/modules"
)

var (
	//go:embed label.cu
	source string
	//go:embed label.ptx
	ptx string
)

// MaxObjects is the most that one area may have, whatever their size.
const MaxObjects = 1 << 22

// threads is as in label.cu.
const threads = 256

// An Object is as in label.cu. Its places are those of the whole picture.
type Object struct {
	Area, SumX, SumY int64
	Sum              float64

	// Right and Bottom are its last column and row. First is the column of its first pixel.
	Left, Top, Right, Bottom, First int32

	// Least and Greatest are keys of its intensities.
	Least, Greatest int32

	// Label is 0 if it is too small.
	Label int32
}

func (o *Object) add(more *Object) {
	if more.Top < o.Top || more.Top == o.Top && more.First < o.First {
		o.Top, o.First = more.Top, more.First
	}
	o.Area, o.SumX, o.SumY, o.Sum = o.Area+more.Area, o.SumX+more.SumX, o.SumY+more.SumY, o.Sum+more.Sum
	o.Left, o.Right, o.Bottom = min(o.Left, more.Left), max(o.Right, more.Right), max(o.Bottom, more.Bottom)
	o.Least, o.Greatest = min(o.Least, more.Least), max(o.Greatest, more.Greatest)
}

// A Rule says what an object is.
type Rule struct {
	Corners   bool
	LeastArea int64
}

// Found is what an area holds. It is only lent.
type Found struct {
	Area image.Rectangle

	// Objects is nil if their Count is above MaxObjects.
	Count   int
	Objects []Object

	// Sides has for each pixel of the top row, the bottom row, the left column and the right column
	// 0, or 1 more than its object's position.
	Sides []int32
}

// arguments mirrors the Params of label.cu. Each frame's result has a count, its objects and its sides.
type arguments struct {
	mask, intensity, out raster.Layout
	area                 pixel.Window
	frames, leastArea    int64
	resultBytes          int64 // of each frame
	capacity, corners    int32
}

// The buffers of a launch.
const (
	bufferMask = iota
	bufferIntensity
	bufferOut
	bufferLabels // of the objects by position, if those are known
	bufferResult
	bufferScratch
)

const countBytes = 16

func (a *arguments) found(result []byte, frame int) (count *int32, objects []Object, sides []int32) {
	own := result[frame*int(a.resultBytes):]
	objects = kernels.View[Object](own[countBytes:])[:a.capacity]
	return &kernels.View[int32](own)[0], objects, kernels.View[int32](own[countBytes+len(kernels.AsBytes(objects)):])[:a.sides()]
}

func (a *arguments) sides() int { return 2 * int(a.area.Width+a.area.Height) }

// scratchWords is for one frame. The Go form has a run for every second pixel, which is more than a GPU's parent for each.
func (a *arguments) scratchWords() int {
	width, height := int(a.area.Width), int(a.area.Height)
	return (width+1)/2*height*int(unsafe.Sizeof(run{})/4) + height + 1
}

func (a *arguments) scratchBytes() int64 { return 4 * a.frames * int64(a.scratchWords()) }

func (a *arguments) tooLarge() bool { return int64(a.area.Width)*int64(a.area.Height) >= math.MaxInt32 }

func (r Rule) arguments(step *modules.Step, area image.Rectangle) *arguments {
	a := &arguments{
		mask: step.Inputs[0].Layout(), intensity: step.Inputs[1].Layout(), out: step.Output.Layout(),
		area: pixel.WindowOf(area), frames: int64(max(step.Inputs[0].Frames, step.Inputs[1].Frames)), leastArea: r.LeastArea,
	}
	if r.Corners {
		a.corners = 1
	}
	if step.Output.Bytes() == 0 {
		a.out = raster.Layout{}
	}
	if step.Target.Backend != kernels.CPU && (step.Target.MaxThreads < threads || a.tooLarge()) {
		step.Decline()
	}
	return a
}

// Plan launches the search of a step's first input, with the intensities of its second. If the step has
// an output, that gets the labels.
func (r Rule) Plan(step *modules.Step, area image.Rectangle, value func(Found) any) {
	const usual = 2048
	a := r.arguments(step, area)
	most := min((area.Dx()*area.Dy()+1)/2, MaxObjects)
	a.capacity = int32(step.Capacity(usual, most))
	a.resultBytes = countBytes + int64(a.capacity)*int64(unsafe.Sizeof(Object{})) + 4*int64(a.sides())
	result := step.Result(a.frames*a.resultBytes, func(data []byte) (reading modules.Reading) {
		for frame := range int(a.frames) {
			if count, _, _ := a.found(data, frame); *count > a.capacity && int(*count) <= most {
				reading.Capacity = max(reading.Capacity, int(*count+*count/4))
			}
		}
		for frame := 0; frame < int(a.frames) && reading.Capacity == 0; frame++ {
			count, objects, sides := a.found(data, frame)
			found := Found{Area: area, Count: int(*count), Sides: sides}
			if *count <= a.capacity {
				found.Objects = objects[:*count]
			}
			reading.Values = append(reading.Values, value(found))
		}
		return reading
	})
	step.Launch(kernel, a, step.Inputs[0], step.Inputs[1], step.Output, modules.Buffer{}, result, step.Scratch(a.scratchBytes()))
}

// Paint launches the search of some tiles once more, to give the step's output the labels that a join has found.
func (r Rule) Paint(step *modules.Step, tiles []Tile) {
	var all []*arguments
	var bytes int64
	for i, tile := range tiles {
		all = append(all, r.arguments(step, tile.Area))
		bytes = max(bytes, all[i].scratchBytes())
	}
	scratch := step.Scratch(bytes)
	for i, tile := range tiles {
		step.Launch(kernel, all[i], step.Inputs[0], modules.Buffer{}, step.Output, step.Constant(kernels.AsBytes(tile.Labels)), modules.Buffer{}, scratch)
	}
}

var kernel = &kernels.Kernel{Name: "label", Program: raster.Program("label", source, ptx), Go: search, Passes: passes}

func passes(params any, target kernels.Target) []kernels.Pass {
	a := params.(*arguments)
	byPixel := func(entry string) kernels.Pass {
		return raster.Pass(entry, a.area.Rectangle(), int(a.frames), kernels.BytesOf(a), target)
	}
	byGroups := func(entry string, groups int) kernels.Pass {
		return kernels.Pass{Entry: entry, Params: kernels.BytesOf(a), Threads: [3]int{threads}, Groups: [3]int{groups, 1, int(a.frames)}}
	}
	all := []kernels.Pass{
		byPixel("label_start"), byPixel("label_merge"), byPixel("label_flatten"),
		byGroups("label_count", 1), byGroups("label_number", int(a.area.Height)),
	}
	if a.resultBytes > 0 {
		all = append(all, byPixel("label_measure"), byGroups("label_keep", 1))
	}
	if a.out.Width > 0 {
		all = append(all, byPixel("label_paint"))
	}
	return all
}
