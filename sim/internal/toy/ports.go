package toy

import (
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// The named outputs of Split and Gather.
const (
	Rest  = "rest"
	Items = "items"
)

// An item is the record of a list.
type item struct{ Pixel int32 }

// Odd is Split's second result, which selects frames.
type Odd bool

// Ports implements a module's optional method.
func (o Op) Ports() (ports modules.Ports) {
	switch o.Name {
	case Split:
		ports.Outputs = []modules.Port{{Name: Rest}}
	case Gather:
		ports.Outputs = []modules.Port{{Name: Rest}, {Name: Items, Record: item{}, Describe: func(inputs []modules.Image) (modules.Image, error) {
			in := inputs[0]
			return modules.ListOf[item](in, in.Width*in.Height*in.Frames), nil
		}}}
	case Hash:
		ports.Inputs = []modules.Port{{Record: item{}}}
	}
	return ports
}

// Results implements a module's optional method.
func (o Op) Results() []modules.Result {
	if o.Name != Split {
		return nil
	}
	return []modules.Result{{Value: Odd(false), Name: "odd"}}
}

// perFrame declares a result of a word for each frame.
func (o Op) perFrame(step *modules.Step, value func(word int32) any) modules.Buffer {
	return step.Result(4*int64(step.Inputs[0].Frames), func(data []byte) (reading modules.Reading) {
		o.panicIn("read")
		for _, word := range kernels.View[int32](data) {
			reading.Values = append(reading.Values, value(word))
		}
		return reading
	})
}

func plain(word int32) any { return word }

func (o Op) planSplit(step *modules.Step) {
	in := step.Inputs[0]
	sums, odd := o.perFrame(step, plain), o.perFrame(step, func(word int32) any { return Odd(word%3 != 0) })
	o.launch(step, func(g []grid) error {
		g[0].visit(func(frame, x, y int) {
			g[1].words[frame] += *g[0].at(frame, x, y)
			g[2].words[frame] = (31*g[2].words[frame] + *g[0].at(frame, x, y)) & 0xffff
		})
		return nil
	}, in, sums, odd)
	o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) + int32(o.N) }, in, step.Output)
	o.each(step, func(g []grid, f, x, y int) int32 { return 5 - *g[0].at(f, x, y) }, in, step.Named(Rest))
}

func (o Op) planGather(step *modules.Step) {
	in := step.Inputs[0]
	capacity := step.Capacity(usualItems, in.Width*in.Height*in.Frames)
	found := step.Result(4, func(data []byte) modules.Reading {
		o.panicIn("read")
		items := int(kernels.View[int32](data)[0])
		return modules.Reading{Capacity: items, Records: []int{0, items}}
	})
	o.launch(step, func(g []grid) error {
		list, items := modules.ViewList[item](kernels.AsBytes(g[1].words), in.Frames), &g[2].words[0]
		g[0].visit(func(frame, x, y int) {
			if pixel := *g[0].at(frame, x, y); pixel%int32(o.N+2) == 0 {
				if *items++; int(*items) <= capacity {
					list.Records[*items-1] = item{pixel}
				}
			}
			list.Ends[frame] = uint32(*items)
		})
		return nil
	}, in, step.List(Items, capacity), found)
	if step.Wants(Rest) {
		o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) ^ 9 }, in, step.Named(Rest))
	}
}

func (o Op) planHash(step *modules.Step) {
	in := step.Inputs[0]
	o.launch(step, func(g []grid) error {
		list := modules.ViewList[item](kernels.AsBytes(g[0].words), in.Frames)
		for frame := range in.Frames {
			for _, record := range list.Frame(frame) {
				g[1].words[frame] = 31*g[1].words[frame] + record.Pixel + int32(o.N)
			}
		}
		return nil
	}, in, o.perFrame(step, plain))
}

// Module returns the module of an operation. For a source that is not the Op itself.
func (o Op) Module() modules.Module {
	switch o.Name {
	case Other:
		return modules.Input{}
	case Dark:
		constant, _ := modules.NewConstant(&messages.Batch{Image: Picture(7, 5, 1), Fill: func(buffer []byte) []error { // it has one whole frame
			for i := range kernels.View[int32](buffer) {
				kernels.View[int32](buffer)[i] = int32(i * o.N)
			}
			return nil
		}})
		return constant
	case Total:
		return concluding{o}
	}
	return o
}
