package baton_test

import (
	_ "embed"
	"errors"
	"slices"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// This file has modules such as a user would write, for pictures of int32, which run on every device.

var (
	//go:embed testdata/users.cu
	usersSource string
	//go:embed testdata/users.ptx
	usersPTX string

	usersProgram = &kernels.Program{Name: "users", Source: usersSource, PTX: usersPTX}
)

type params struct{ frames, pixels, stride, n, room, other int32 }

func paramsOf(in modules.Buffer, n int32) *params {
	return &params{frames: int32(in.Frames), pixels: int32(in.Width * in.Height), stride: int32(in.FrameStride() / 4), n: n}
}

func (p *params) each(visit func(frame, pixel, at int32)) {
	for frame := range p.frames {
		for pixel := range p.pixels {
			visit(frame, pixel, frame*p.stride+pixel)
		}
	}
}

func usersKernel(entry string, run func(p *params, buffers [][]int32)) *kernels.Kernel {
	return &kernels.Kernel{
		Name: entry, Program: usersProgram,
		Go: func(call kernels.Call) error {
			var buffers [][]int32
			for _, buffer := range call.Buffers {
				buffers = append(buffers, kernels.View[int32](buffer))
			}
			run(call.Params.(*params), buffers)
			return nil
		},
		Passes: func(p any, _ kernels.Target) []kernels.Pass {
			return []kernels.Pass{{Entry: entry, Params: kernels.BytesOf(p.(*params))}}
		},
	}
}

// perFrame declares a result of one word for each frame of the first input.
func perFrame(step *modules.Step, value func(word int32) any) modules.Buffer {
	return step.Result(4*int64(step.Inputs[0].Frames), func(data []byte) (reading modules.Reading) {
		for _, word := range kernels.View[int32](data) {
			reading.Values = append(reading.Values, value(word))
		}
		return reading
	})
}

type (
	reusable  struct{}
	sameShape struct{}
	noPicture struct{}
)

func (reusable) Traits() modules.Traits                                { return modules.Traits{Reusable: true} }
func (sameShape) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }
func (noPicture) Output([]modules.Image) (modules.Image, error)        { return modules.Image{}, nil }

// gain multiplies each pixel.
type gain struct {
	reusable
	sameShape
	By int32
}

var gainKernel = usersKernel("gain", func(p *params, b [][]int32) {
	p.each(func(_, _, at int32) { b[1][at] = b[0][at] * p.n })
})

var errNoGain = errors.New("a gain of 0 leaves nothing")

func (g gain) Validate() error {
	if g.By == 0 {
		return errNoGain
	}
	return nil
}

func (g gain) Plan(step *modules.Step) error {
	step.Launch(gainKernel, paramsOf(step.Inputs[0], g.By), step.Inputs[0], step.Output)
	return nil
}

// minus subtracts its second input, which may be one frame for all.
type minus struct {
	reusable
	sameShape
}

var minusKernel = usersKernel("minus", func(p *params, b [][]int32) {
	p.each(func(frame, pixel, at int32) { b[2][at] = b[0][at] - b[1][frame*p.other+pixel] })
})

func (minus) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Sample: messages.Int32}, {Sample: messages.Int32}}, Sample: messages.Int32}
}

func (minus) Plan(step *modules.Step) error {
	p := paramsOf(step.Inputs[0], 0)
	if step.Inputs[1].Frames > 1 {
		p.other = p.stride
	}
	step.Launch(minusKernel, p, step.Inputs[0], step.Inputs[1], step.Output)
	return nil
}

// judge has two results: a frame's digest, and a verdict by the bit of Hits that its first pixel numbers.
type judge struct {
	reusable
	noPicture
	Hits uint64
}

type (
	digest  int32
	verdict struct {
		Hit  bool `result:"hit"`
		Miss bool `result:"miss"`
	}
)

var judgeKernel = usersKernel("judge", func(p *params, b [][]int32) {
	p.each(func(frame, pixel, at int32) {
		b[1][frame] = b[0][frame*p.stride]
		b[2][frame] += b[0][at] * (pixel + 1)
	})
})

func (judge) Results() []modules.Result {
	return []modules.Result{{Value: verdict{}}, {Value: digest(0), Name: "digest"}}
}

func (j judge) hits(number int) bool { return j.Hits>>(number&63)&1 == 1 }

func (j judge) Plan(step *modules.Step) error {
	firsts := perFrame(step, func(first int32) any { return verdict{j.hits(int(first)), !j.hits(int(first))} })
	sums := perFrame(step, func(sum int32) any { return digest(sum) })
	step.Launch(judgeKernel, paramsOf(step.Inputs[0], 0), step.Inputs[0], firsts, sums)
	return nil
}

// peaks lists the pixels of at least some value, with so much room at first. It also gives the negative.
type peaks struct {
	reusable
	noPicture
	From int32
	Room int
}

type peak struct{ At, Value int32 }

var peaksKernel = usersKernel("peaks", func(p *params, b [][]int32) {
	list, found := modules.ViewList[peak](kernels.AsBytes(b[1]), int(p.frames)), &b[2][0]
	p.each(func(frame, pixel, at int32) {
		if b[0][at] >= p.n {
			if *found++; *found <= p.room {
				list.Records[*found-1] = peak{pixel, b[0][at]}
			}
		}
		list.Ends[frame] = uint32(min(*found, p.room))
	})
})

func (peaks) Ports() modules.Ports {
	return modules.Ports{Outputs: []modules.Port{
		{Name: "negative", Sample: messages.Int32},
		{Name: "list", Record: peak{}, Describe: func(in []modules.Image) (modules.Image, error) {
			return modules.ListOf[peak](in[0], in[0].Frames*in[0].Width*in[0].Height), nil
		}},
	}}
}

func (m peaks) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	p, room := paramsOf(in, m.From), step.Capacity(m.Room, in.Frames*in.Width*in.Height)
	p.room = int32(room)
	found := step.Result(4, func(data []byte) modules.Reading {
		found := int(kernels.View[int32](data)[0])
		return modules.Reading{Capacity: found, Records: []int{0, found}}
	})
	step.Launch(peaksKernel, p, in, step.List("list", room), found)
	if step.Wants("negative") {
		step.Launch(gainKernel, paramsOf(in, -1), in, step.Named("negative"))
	}
	return nil
}

// weigh measures a list of peaks.
type weigh struct {
	reusable
	noPicture
}

type weight int32

var weighKernel = usersKernel("weigh", func(p *params, b [][]int32) {
	list := modules.ViewList[peak](kernels.AsBytes(b[0]), int(p.frames))
	for frame := range int(p.frames) {
		for _, record := range list.Frame(frame) {
			b[1][frame] += (record.At + 1) * record.Value
		}
	}
})

func (weigh) Ports() modules.Ports { return modules.Ports{Inputs: []modules.Port{{Record: peak{}}}} }

func (weigh) Plan(step *modules.Step) error {
	step.Launch(weighKernel, paramsOf(step.Inputs[0], 0), step.Inputs[0], perFrame(step, func(sum int32) any { return weight(sum) }))
	return nil
}

// mean gives the mean of the frames so far, each times a factor. Its state is their sums and then their number.
type mean struct {
	sameShape
	Times int32
}

var meanKernel = usersKernel("mean", func(p *params, b [][]int32) {
	sums, count := b[2], &b[2][p.pixels]
	copy(sums, b[1])
	p.each(func(_, pixel, at int32) {
		if pixel == 0 {
			*count++
		}
		sums[pixel] += b[0][at] * p.n
		b[3][at] = sums[pixel] / *count
	})
})

func (mean) Traits() modules.Traits { return modules.Traits{Ordered: true} }

func (m mean) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	before, after := step.State(4 * int64(in.Width*in.Height+1))
	step.Launch(meanKernel, paramsOf(in, m.Times), in, before, after, step.Output)
	return nil
}

// seriesMean is a mean for each series, which ends with its state.
type seriesMean struct{ mean }

func (seriesMean) Conclude(state []byte) any { return slices.Clone(kernels.View[int32](state)) }

// node names a module and its inputs.
func node(name string, module modules.Module, inputs ...string) modules.Node {
	return modules.Node{Name: name, Module: module, Inputs: inputs}
}

// when gives a node a condition.
func when(condition string, node modules.Node) modules.Node {
	node.When = condition
	return node
}
