package moduletest_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
	"github.com/pixelbaton/baton/moduletest"
)

var grey = modules.Image{Sample: messages.Uint8, Channels: 1, Width: 90, Height: 70}

// mean only measures. Its GPU form is off by Bias.
type mean struct{ Bias float32 }

type brightness struct {
	Name   string
	ByName map[string]*float64
}

var total = filter.NewReduction(func(_ mean, in *filter.Input[uint8], terms [][]float64, y int) {
	for i, sample := range in.Row(y, 0) {
		terms[0][i] = float64(sample)
	}
}, `terms[0] = at(x, y, c) + settings.Bias;`, filter.Sum)

func (mean) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (m mean) Plan(step *modules.Step) error {
	return total.Plan(step, m, func(totals []float64) any {
		return brightness{"grey", map[string]*float64{"mean": new(totals[0] / float64(grey.Width*grey.Height))}}
	})
}

func TestMeasuredValuesAreHeldToTheTolerance(t *testing.T) {
	drivertest.Open(t, kernels.OpenCL)
	moduletest.Check(t, moduletest.Case{Module: mean{}, Input: grey})
	moduletest.Check(t, moduletest.Case{Module: mean{0.25}, Input: grey, Tolerance: 0.3})
	expectFailure(t, moduletest.Case{Module: mean{0.25}, Input: grey, Tolerance: 0.2}, "differs from the CPU: measures")
}

// summer adds up the samples of each frame, or with a group those of all its frames.
type summer struct {
	Ordered           bool
	Group             int
	Refuses, Careless bool
	sum               int64
}

func (s summer) Traits() modules.Traits { return modules.Traits{Ordered: s.Ordered, Group: s.Group} }

func (s summer) Output(inputs []modules.Image) (modules.Image, error) {
	if s.Refuses && inputs[0].Frames > 1 {
		return modules.Image{}, errors.New("takes one frame")
	}
	return modules.Image{}, nil
}

func (s summer) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	result := step.Result(int64(8*in.Frames), func(data []byte) (reading modules.Reading) {
		next := s
		for _, sum := range kernels.View[int64](data) {
			if next.sum += sum; s.Ordered || s.Group > 0 {
				sum = next.sum
			}
			reading.Values = append(reading.Values, sum)
		}
		if s.Group > 0 {
			reading.Values = reading.Values[in.Frames-1:]
		}
		if s.Ordered {
			reading.Next = next
		}
		return reading
	})
	step.Launch(&kernels.Kernel{Name: "summer", Go: func(call kernels.Call) error {
		for frame := range int64(in.Frames) {
			from := frame * in.FrameStride()
			if s.Careless {
				from = 0
			}
			for _, sample := range call.Buffers[0][from:][:in.FrameBytes()] {
				kernels.View[int64](call.Buffers[1])[frame] += int64(sample)
			}
		}
		return nil
	}}, nil, in, result)
	return nil
}

func TestABatchMustGiveWhatItsFramesGive(t *testing.T) {
	for _, right := range []summer{{}, {Ordered: true}, {Group: 4}, {Careless: true, Refuses: true}} {
		moduletest.Check(t, moduletest.Case{Module: right, Input: grey})
	}
	two := grey
	two.Frames = 2
	for _, c := range []moduletest.Case{
		{Module: summer{Careless: true}, Input: grey},
		{Module: summer{Careless: true, Ordered: true}, Input: grey},
		{Module: summer{Careless: true}, Input: two},
	} {
		expectFailure(t, c, "differs from its frames one by one")
	}
}

// lessNeighbour takes from each pixel its neighbour in a second input.
type lessNeighbour struct{}

var subtract = filter.NewPair(func(_ lessNeighbour, a *filter.Input[uint8], b *filter.Input[uint8], out []uint8, _, y int) {
	dark := b.Row(y-1, 1)
	for i, sample := range a.Row(y, 0) {
		out[i] = sample - dark[i]
	}
}, `return at(x, y, c) - at2(x - 1, y - 1, c);`)

func (lessNeighbour) Traits() modules.Traits                               { return modules.Traits{Tiles: true, Overlap: 1} }
func (lessNeighbour) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }
func (l lessNeighbour) Plan(step *modules.Step) error                      { return subtract.Plan(step, l) }

func TestAModuleOfTwoInputsPasses(t *testing.T) {
	moduletest.Check(t, moduletest.Case{Module: modules.Node{Module: lessNeighbour{}, Inputs: []string{modules.Source, modules.Source}}, Input: grey})
}

func expectFailure(t *testing.T, c moduletest.Case, want string) {
	t.Helper()
	v, ended := &verdict{TB: t}, make(chan struct{})
	go func() {
		defer close(ended)
		moduletest.Check(v, c)
	}()
	if <-ended; !strings.Contains(v.failure, want) {
		t.Errorf("the failure is %q, want %q", v.failure, want)
	}
}
