package integration_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// known stands in for an indexer. A frame's first pixel says which lattices are its own.
type known struct{ Lattices [][]crystal.Lattice }

func (known) Results() []modules.Result                     { return crystal.Index{}.Results() }
func (known) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (known) Ports() modules.Ports {
	return modules.Ports{Outputs: []modules.Port{{Name: "list", Record: crystal.Lattice{}, Describe: func(in []modules.Image) (modules.Image, error) {
		return modules.ListOf[crystal.Lattice](in[0], 4*in[0].Frames), nil
	}}}}
}

func (k known) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	numbers := step.Result(int64(4*in.Frames), func(data []byte) (reading modules.Reading) {
		for _, number := range kernels.View[int32](data)[:in.Frames] {
			reading.Values = append(reading.Values, crystal.Indexing{Indexed: k.Lattices[number] != nil, Lattices: k.Lattices[number]})
		}
		return reading
	})
	step.Launch(&kernels.Kernel{Name: "known", Go: func(call kernels.Call) error {
		list, end := modules.ViewList[crystal.Lattice](call.Buffers[1], in.Frames), 0
		for frame := range in.Frames {
			number := kernels.View[int32](call.Buffers[0][int64(frame)*in.FrameStride():])[0]
			end += copy(list.Records[end:], k.Lattices[number])
			list.Ends[frame], kernels.View[int32](call.Buffers[2])[frame] = uint32(end), number
		}
		return nil
	}}, nil, in, step.Named("list"), numbers)
	return nil
}

// A run is frames with their true lattices. Negative pixels are masked only if it says so.
type run struct {
	setup         *geometry.Setup
	width, height int
	frames        [][]int32
	lattices      [][]crystal.Lattice
}

const saturation = 1 << 30

func runOf(e *stills.Experiment) *run {
	width, height := e.Size()
	return &run{setup: e.Setup, width: width, height: height}
}

// add returns the frame's pixels, for a test to change.
func (r *run) add(pixels []uint16, lattices ...crystal.Lattice) []int32 {
	wide := make([]int32, len(pixels))
	for i, pixel := range pixels {
		wide[i] = int32(pixel)
	}
	r.frames, r.lattices = append(r.frames, wide), append(r.lattices, lattices)
	return wide
}

// latticeOf describes a crystal as an indexer would, from its spots of 50 counts or more.
func latticeOf(e *stills.Experiment, c stills.Crystal) crystal.Lattice {
	l := crystal.Lattice{Basis: c.Basis, Centring: e.Centring, Residual: 0.3, Resolution: math.Inf(1)}
	for _, r := range c.Reflections {
		if r.Counts >= 50 {
			l.Spots, l.Spread, l.Resolution = l.Spots+1, l.Spread+r.Offset*r.Offset, min(l.Resolution, 1/r.Q.Length())
		}
	}
	l.Spread = math.Sqrt(l.Spread / float64(l.Spots))
	return l
}

// An outcome is that of one frame.
type outcome struct {
	reflections []crystal.Reflection
	err         string
}

// integrate demands the very same of every back end.
func (r *run) integrate(t *testing.T, module crystal.Integrate) (first []outcome) {
	t.Helper()
	for i, driver := range drivertest.Drivers(t) {
		if found := r.integrateOn(t, driver.Info().Name, module); i == 0 {
			first = found
		} else if !reflect.DeepEqual(found, first) {
			t.Fatalf("%s differs from the CPU", driver.Info().Name)
		}
	}
	return first
}

func (r *run) integrateOn(t *testing.T, device string, module crystal.Integrate) (outcomes []outcome) {
	t.Helper()
	system, err := baton.Start(baton.WithDevices(device))
	check(t, err)
	defer func() { check(t, system.Close()) }()
	pipe, err := system.Pipeline(detector.Preprocess{}, modules.Node{Name: "index", Module: known{r.lattices}}, modules.Node{Module: module, When: "index.indexed"})
	check(t, err)
	defer pipe.Close()
	source := &frame.Slice{Format: frame.Format{Width: r.width, Height: r.height, Sample: messages.Int32, Series: frame.Series{Setup: r.setup, Limit: saturation}}}
	for number, pixels := range r.frames {
		pixels[0] = int32(number)
		source.Frames = append(source.Frames, kernels.AsBytes(pixels))
	}
	for result, err := range pipe.Stream(t.Context(), source) {
		check(t, err)
		if result.Err != nil {
			outcomes = append(outcomes, outcome{err: result.Err.Error()})
			continue
		}
		found, ran := baton.Value[crystal.Integration](result)
		if ran != (r.lattices[result.Frame] != nil) {
			t.Fatalf("frame %d has %d lattices; integrated: %v", result.Frame, len(r.lattices[result.Frame]), ran)
		}
		if last := result.Steps[len(result.Steps)-1]; ran && (!strings.HasPrefix(last.Node, "integrate") || last.Device != device) {
			t.Fatalf("%s ran on %s and not on %s: %v", last.Node, last.Device, device, last.Fallback)
		}
		outcomes = append(outcomes, outcome{reflections: found.Reflections})
	}
	return outcomes
}

// of returns the reflections of one lattice.
func (o outcome) of(lattice int) map[symmetry.Miller]crystal.Reflection {
	found := map[symmetry.Miller]crystal.Reflection{}
	for _, r := range o.reflections {
		if int(r.Lattice) == lattice {
			found[r.HKL] = r
		}
	}
	return found
}

func experiment(cell symmetry.Cell, setup *geometry.Setup) *stills.Experiment {
	return &stills.Experiment{
		Cell: cell, Centring: 'P', Setup: setup, Mosaic: 0.035, Polarisation: 1, Background: 1.5,
		Intensity: stills.Wilson(cell, nil, 1000, 22, 1),
	}
}

var lysozyme = symmetry.Cell{A: 79.1, B: 79.1, C: 38.1, Alpha: 90, Beta: 90, Gamma: 90}

func square() *geometry.Setup { return stills.Square(600, 150e-6, 0.14, 1, 0) }
