package filter_test

import (
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

var darkShape = shape(messages.Int8, 160, 120, 1, 1)

func darkAt(_, x, y, _ int) int8 { return int8(noise(darkShape, 2)(0, x, y, 0)) }

type dark struct{}

func (dark) Traits() modules.Traits                        { return modules.Traits{Root: true} }
func (dark) Output([]modules.Image) (modules.Image, error) { return darkShape, nil }

func (dark) Plan(step *modules.Step) error {
	step.Launch(&kernels.Kernel{Go: func(call kernels.Call) error {
		copy(call.Buffers[0], draw(darkShape, darkAt).data)
		return nil
	}}, nil, step.Output)
	return nil
}

type corrected struct{}

func (corrected) Traits() modules.Traits        { return modules.Traits{Tiles: true, Overlap: 2} }
func (corrected) Plan(step *modules.Step) error { return lessDark.Plan(step, reach{2}) }

func (corrected) Output(inputs []modules.Image) (modules.Image, error) {
	output := inputs[0]
	output.Sample = messages.Float32
	return output, nil
}

func TestOneDarkServesABatch(t *testing.T) { subtractDark(t, 3, 10<<20) }

func TestAPairIsTiled(t *testing.T) { subtractDark(t, 1, 40<<10) }

func subtractDark(t *testing.T, batchFrames int, budget int64) {
	frames := shape(messages.Uint16, 160, 120, 1, batchFrames)
	frameAt := func(frame, x, y, c int) uint16 { return uint16(noise(frames, 1)(frame, x, y, c)) }
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		info := driver.Info()
		system, err := baton.Start(baton.WithDevices(info.Name), baton.WithDeviceMemory(budget))
		if err != nil {
			t.Fatal(err)
		}
		defer system.Close()
		pipe, err := system.Pipeline(dark{}, modules.Node{Module: corrected{}, Inputs: []string{modules.Source, "dark"}})
		if err != nil {
			t.Fatal(err)
		}
		count, batch := 0, &messages.Batch{Image: frames, Data: draw(frames, frameAt).data}
		for result, err := range pipe.Stream(t.Context(), formats.Batches(batch), baton.WithOutput()) {
			if err != nil || result.Err != nil {
				t.Fatal(err, result)
			}
			if last := result.Steps[len(result.Steps)-1]; last.Fallback != nil || info.Backend != kernels.CPU && batchFrames == 1 && last.Tiles == 0 {
				t.Errorf("the step went so: %+v", last)
			}
			expect[float32](t, result.Output.Bytes, draw(shape(messages.Float32, 160, 120, 1, 1), func(_, x, y, c int) float32 {
				return float32(frameAt(count, x, y, c)) - float32(darkAt(0, x-2, y+2, 0))/2
			}))
			count++
		}
		if count != frames.Frames {
			t.Errorf("%d frames came", count)
		}
	})
}
