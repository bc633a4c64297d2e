package photo_test

import (
	"image"
	"math"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// declaredNeed returns the most that any step of a graph declares.
func declaredNeed(t *testing.T, c trial, target kernels.Target) (most int64) {
	t.Helper()
	stages, _, err := bind(c.input, image.Rectangle{}, c.graph...)
	must(t, err)
	for _, stage := range stages[1:] {
		plan, err := modules.NewPlan(stage.Module, stage.Inputs, stage.Output, target, 0)
		must(t, err)
		var need int64
		for _, slot := range plan.Slots {
			need += messages.Footprint(slot.Bytes)
		}
		most = max(most, need)
	}
	return most
}

func TestEachModuleAndMaskRunsWholeInTheMemoryThatItDeclares(t *testing.T) {
	eachGPU(t, func(t *testing.T, backend kernels.Backend) {
		system, target := systemOn(t, backend), drivertest.Open(t, backend).Info().Target
		editor, err := system.Editor(baton.Interactive)
		must(t, err)
		for _, c := range trials(90, 70, busy) {
			must(t, system.SetDeviceMemory(declaredNeed(t, c, target)))
			_, steps := render(t, editor, c.input.batch(""), baton.View{}, c.graph...)
			for _, step := range steps {
				if step.Tiles > 1 || step.Fallback != nil {
					t.Errorf("%s: %s ran on %s in %d tiles: %v", c.name, step.Node, step.Device, step.Tiles, step.Fallback)
				}
			}
		}
	})
}

func TestEditsOnAGPUShareOnePinnedBuffer(t *testing.T) {
	in := coloured(messages.RGB, 90, 70, busy)
	eachGPU(t, func(t *testing.T, backend kernels.Backend) {
		system := systemOn(t, backend)
		editor, err := system.Editor(baton.Interactive)
		must(t, err)
		for _, stops := range []float64{0, 1, 2, 3, 0} {
			out, _ := render(t, editor, in.batch("photo"), baton.View{}, photo.Exposure{Stops: stops}, photo.Encode{})
			expect(t, stops, out, 0.505, func(x, y, c int) float64 { return 255 * srgbCode(in.at(x, y, c)*math.Exp2(stops)) })
		}
		usage, err := system.Usage()
		must(t, err)
		// One buffer may hold the input, and one each output in turn.
		if host := usage[0]; host.Allocations > 2 {
			t.Errorf("five renders took %d buffers on the host", host.Allocations)
		}
	})
}
