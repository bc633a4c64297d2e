package toy

import (
	"fmt"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// planMeasure plans Sum, and Decode and Carry, which also pass their picture on.
func (o Op) planMeasure(step *modules.Step) {
	in, onGPU := step.Inputs[0], step.Target.Backend != kernels.CPU
	result := step.Result(8*int64(in.Frames), func(data []byte) (reading modules.Reading) {
		o.panicIn("read")
		words := kernels.View[int32](data)
		for frame := range in.Frames {
			sum, mark := words[2*frame], words[2*frame+1]
			reading.Rejected = reading.Rejected || o.Name == Decode && onGPU && (mark == RejectedMark || mark == DamagedMark)
			if o.Name == Decode && mark == DamagedMark {
				reading.Values = append(reading.Values, fmt.Errorf("%w: marked", messages.ErrDamaged))
			} else {
				reading.Values = append(reading.Values, sum)
			}
		}
		if next := o; o.Name == Carry {
			next.carried = 31*o.carried + words[0] + 1
			reading.Next = next
		}
		return reading
	})
	// The sums go by way of a cleared buffer, so that a missed clear shows.
	o.launch(step, func(g []grid) error {
		g[0].visit(func(frame, x, y int) { g[1].words[frame] += int32(2*x+1) * *g[0].at(frame, x, y) })
		for frame := range in.Frames {
			g[2].words[2*frame] += g[1].words[frame]
			g[2].words[2*frame+1] = *g[0].at(frame, 0, 0)
		}
		return nil
	}, in, step.Zeroed(4*int64(in.Frames)), result)
	if o.Name != Sum {
		o.each(step, func(g []grid, f, x, y int) int32 { return *g[0].at(f, x, y) + 3 + o.carried }, in, step.Output)
	}
}

// collect lists the pixels that N+2 divides, after their count.
type collect struct{ op Op }

const usualItems = 16

func (c collect) Traits() modules.Traits { return modules.Traits{Reusable: c.op.Reusable} }

func (collect) Output(inputs []modules.Image) (modules.Image, error) {
	in := inputs[0]
	return modules.Image{Frames: in.Frames, Packed: 4 * int64(1+in.Width*in.Height*in.Frames)}, nil
}

func (c collect) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	capacity := step.Capacity(usualItems, in.Width*in.Height*in.Frames)
	found := step.Result(4, func(data []byte) modules.Reading {
		c.op.panicIn("read")
		items := int(kernels.View[int32](data)[0])
		return modules.Reading{Capacity: items, Used: 4 * int64(1+items)}
	})
	c.op.launch(step, func(g []grid) error {
		list, items := g[1].words, &g[2].words[0]
		g[0].visit(func(frame, x, y int) {
			if pixel := *g[0].at(frame, x, y); pixel%int32(c.op.N+2) == 0 {
				if *items++; int(*items) <= capacity {
					list[*items] = pixel
				}
			}
		})
		list[0] = *items
		return nil
	}, in, step.Pack(4*int64(1+capacity)), found)
	return nil
}

// count hashes a list, on the CPU.
type count struct{ reusable bool }

func (c count) Traits() modules.Traits { return modules.Traits{Reusable: c.reusable} }

func (count) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (count) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	hash := step.Result(4, func(data []byte) (reading modules.Reading) {
		for range in.Frames {
			reading.Values = append(reading.Values, kernels.View[int32](data)[0])
		}
		return reading
	})
	Op{Name: "count", CPUOnly: true}.launch(step, func(g []grid) error {
		for _, item := range g[0].words[:1+g[0].words[0]] {
			g[1].words[0] = 31*g[1].words[0] + item
		}
		return nil
	}, in, hash)
	return nil
}
