package moduletest_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
	"github.com/pixelbaton/baton/moduletest"
)

// edges takes the difference from a pixel some way off, with the kernel and the overlap that it is given.
type edges struct {
	Name    string
	Reach   int
	Gain    float64
	Negate  bool
	overlap int
	kernel  int
}

func (e edges) Traits() modules.Traits { return modules.Traits{Tiles: true, Overlap: e.overlap} }

func (edges) Output(inputs []modules.Image) (modules.Image, error) {
	output := inputs[0]
	output.Sample = messages.Float32
	return output, nil
}

func (e edges) Plan(step *modules.Step) error { return filters[e.kernel].Plan(step, e) }

var filters []*filter.Filter[edges]

// enrol returns the number of a new filter, since a setting cannot be a function.
func enrol[In, Out filter.Sample](compute func(edges, *filter.Input[In], int, int, int) Out, gpu string) int {
	filters = append(filters, filter.New(compute, gpu))
	return len(filters) - 1
}

func difference(e edges, in *filter.Input[uint16], x, y, c int) float32 {
	d := float32(int(in.At(x, y, c))-int(in.At(x+e.Reach, y-e.Reach, c))) * float32(e.Gain)
	if e.Negate {
		return -d
	}
	return d
}

const onGPU = `float d = (float)(at(x, y, c) - at(x + settings.Reach, y - settings.Reach, c)) * settings.Gain;
return settings.Negate ? -d : d;`

var picture = modules.Image{Sample: messages.Uint16, Channels: 2, Width: 101, Height: 67, Frames: 2}

func TestARightModulePasses(t *testing.T) {
	drivertest.Open(t, kernels.OpenCL)
	single := picture
	single.Frames = 1
	moduletest.Check(t, moduletest.Case{Module: edges{"right", 3, 0.5, true, 3, enrol(difference, onGPU)}, Input: single})
	moduletest.Check(t, moduletest.Case{Module: untiled{edges{"frames", 3, 0.5, false, 0, enrol(difference, onGPU)}}, Input: picture})
}

type untiled struct{ edges }

func (untiled) Traits() modules.Traits { return modules.Traits{} }

// verdict is a test that only notes how it failed.
type verdict struct {
	testing.TB
	failure string
}

func (v *verdict) Fatal(args ...any)                 { v.failure = fmt.Sprint(args...); runtime.Goexit() }
func (v *verdict) Fatalf(format string, args ...any) { v.Fatal(fmt.Sprintf(format, args...)) }

var hoard []byte

func TestEachMistakeIsNamed(t *testing.T) {
	drivertest.Open(t, kernels.OpenCL)
	single := picture
	single.Frames = 1
	hoarder := func(e edges, in *filter.Input[uint16], x, y, c int) float32 {
		hoard = make([]byte, 64)
		return difference(e, in, x, y, c)
	}
	for want, module := range map[string]edges{
		"differs from the CPU: channel 0 at x 0, y 0": {Reach: 1, Gain: 1, overlap: 1, kernel: enrol(difference, "return 0.25f;")},
		"check its Overlap":                           {Reach: 3, Gain: 1, overlap: 2, kernel: enrol(difference, "")},
		"tiles from the whole":                        {kernel: enrol(difference, "return window_.x + window_.y;"), overlap: 1},
		"misspelt":                                    {kernel: enrol(difference, "\nreturn misspelt;")},
		"that its plan does not declare":              {kernel: enrol(hoarder, "")},
		"makes uint8 of uint8":                        {kernel: enrol(func(edges, *filter.Input[uint8], int, int, int) uint8 { return 0 }, "")},
	} {
		expectFailure(t, moduletest.Case{Module: module, Input: single}, want)
	}
}
