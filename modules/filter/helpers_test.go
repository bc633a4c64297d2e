package filter_test

import (
	"errors"
	"image"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/sys/library"
	"github.com/pixelbaton/baton/internal/sys/nvrtc"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/filter"
)

// planner is a module whose images the test gives.
type planner func(*modules.Step) error

func (planner) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }
func (p planner) Plan(step *modules.Step) error               { return p(step) }

func planning[S any](f *filter.Filter[S], settings S) planner {
	return func(step *modules.Step) error { return f.Plan(step, settings) }
}

type picture struct {
	modules.Image
	data []byte
}

func shape(sample messages.Sample, width, height, channels, frames int) modules.Image {
	return modules.Image{Sample: sample, Width: width, Height: height, Channels: channels, Frames: frames, Region: image.Rect(0, 0, width, height)}
}

// draw makes the region of a picture from a function of the place.
func draw[T filter.Sample](m modules.Image, sample func(frame, x, y, c int) T) picture {
	p := picture{m, make([]byte, m.Bytes())}
	for frame := range m.Frames {
		samples := kernels.View[T](p.data[int64(frame)*m.FrameStride():])[:0]
		for y := m.Region.Min.Y; y < m.Region.Max.Y; y++ {
			for x := m.Region.Min.X; x < m.Region.Max.X; x++ {
				for c := range m.Channels {
					samples = append(samples, sample(frame, x, y, c))
				}
			}
		}
	}
	return p
}

// noise returns a picture's samples as a function, with its edge repeated.
func noise(m modules.Image, seed uint64) func(frame, x, y, c int) uint32 {
	return func(frame, x, y, c int) uint32 {
		x, y = min(max(x, 0), m.Width-1), min(max(y, 0), m.Height-1)
		return uint32(rand.NewPCG(seed, uint64(((frame*m.Height+y)*m.Width+x)*m.Channels+c)).Uint64())
	}
}

func plan(module planner, target kernels.Target, output modules.Image, inputs ...picture) (*modules.Plan, error) {
	var images []modules.Image
	for _, input := range inputs {
		images = append(images, input.Image)
	}
	return modules.NewPlan(module, images, output, target, 0)
}

// run computes one step on a device. The CPU's turn also has NVRTC compile it, which needs no GPU.
func run(t *testing.T, driver devices.Driver, module planner, output modules.Image, inputs ...picture) (pixels []byte, values []any) {
	t.Helper()
	planned, err := plan(module, driver.Info().Target, output, inputs...)
	if err != nil || planned.Declined {
		t.Fatalf("planning: %v, declined: %v", err, planned.Declined)
	}
	var result []byte
	buffers := []messages.Memory{{}}
	for _, slot := range planned.Slots {
		data := make([]byte, slot.Bytes)
		switch slot.Role {
		case modules.RoleInput:
			data = slices.Clone(inputs[slot.Input].data)
		case modules.RoleConstant:
			data = slot.Data
		case modules.RoleOutput:
			pixels = data
		case modules.RoleResult:
			result = data
		}
		buffers = append(buffers, messages.HostMemory(data))
	}
	var launches []messages.Launch
	for _, own := range planned.Launches {
		launch := messages.Launch{Kernel: own.Kernel, Params: own.Params}
		for _, slot := range own.Slots {
			launch.Buffers = append(launch.Buffers, buffers[slot+1])
		}
		if launches = append(launches, launch); driver.Info().Backend == kernels.CPU {
			compileForCUDA(t, launch.Kernel.Program)
		}
	}
	if err := drivertest.Launches(driver, launches...); err != nil {
		t.Fatal(err)
	}
	if result != nil {
		values = planned.Read(result).Values
	}
	return pixels, values
}

var compiled = map[*kernels.Program]bool{}

func compileForCUDA(t *testing.T, program *kernels.Program) {
	t.Helper()
	if compiled[program] || program.PTX != "" {
		return
	}
	compiled[program] = true
	compiler, err := nvrtc.Open(13)
	if errors.Is(err, library.ErrMissing) && !strings.Contains(os.Getenv("BATON_REQUIRE"), "nvrtc") {
		return
	}
	if err == nil {
		_, err = compiler.Compile(kernels.Prelude+program.Source, 75)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T filter.Sample](t *testing.T, pixels []byte, want picture) {
	t.Helper()
	got := kernels.View[T](pixels)
	stride, length := int(want.FrameStride())/want.Sample.Bytes(), int(want.FrameBytes())/want.Sample.Bytes()
	for i, sample := range kernels.View[T](want.data) {
		if i%stride < length && got[i] != sample {
			t.Fatalf("in %v, sample %d of frame %d is %v, want %v", want.Image, i%stride, i/stride, got[i], sample)
		}
	}
}
