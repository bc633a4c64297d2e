// This program keeps a running mean of each pixel on the device, and reports it at the end of the series.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// RunningMean gives for each preprocessed frame the mean of the frames so far.
type RunningMean struct{}

// A tally is the state of one pixel.
type tally struct{ sum, count int64 }

// mean is NaN for a pixel that has never been valid.
func (t tally) mean() float32 { return float32(float64(t.sum) / float64(t.count)) }

// Means is what RunningMean concludes of a series.
type Means struct {
	Pixels []float32 `result:"mean" unit:"counts" help:"The mean of each pixel."`
}

func (RunningMean) Traits() modules.Traits { return modules.Traits{Ordered: true} }

func (RunningMean) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Name: "frames", Sample: messages.Int32}}, Sample: messages.Float32}
}

func (RunningMean) Results() []modules.Result {
	return []modules.Result{{Value: Means{}, Series: true}}
}

func (RunningMean) Output(inputs []modules.Image) (modules.Image, error) {
	means := inputs[0]
	means.Sample = messages.Float32
	return means, nil
}

func (RunningMean) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	before, after := step.State(16 * int64(in.Width*in.Height))
	step.Launch(average, in.Image, in, before, after, step.Output)
	return nil
}

func (RunningMean) Conclude(state []byte) any {
	var means Means
	for _, pixel := range kernels.View[tally](state) {
		means.Pixels = append(means.Pixels, pixel.mean())
	}
	return means
}

// average leaves the old state as it was, so that a step can be tried again.
var average = &kernels.Kernel{Name: "average", Go: func(call kernels.Call) error {
	in, tallies := call.Params.(modules.Image), kernels.View[tally](call.Buffers[2])
	copy(tallies, kernels.View[tally](call.Buffers[1]))
	for frame := range int64(in.Frames) {
		start := frame * in.FrameStride() // of both, as their samples are of one size
		pixels, means := kernels.View[int32](call.Buffers[0][start:]), kernels.View[float32](call.Buffers[3][start:])
		for i := range tallies {
			if pixels[i] != detector.BadPixel && pixels[i] != detector.SaturatedPixel {
				tallies[i].sum += int64(pixels[i])
				tallies[i].count++
			}
			means[i] = tallies[i].mean()
		}
	}
	return nil
}}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	system, err := baton.Start()
	if err != nil {
		return err
	}
	defer system.Close()
	pipe, err := system.Pipeline(detector.Preprocess{}, RunningMean{})
	if err != nil {
		return err
	}
	source := &frame.Slice{Format: frame.Format{Width: 2, Height: 1, Sample: messages.Uint8}, Frames: [][]byte{{1, 10}, {3, 20}, {8, 60}}}
	for result, err := range pipe.Stream(ctx, source, baton.WithOutput(), baton.WithSeriesEnds()) {
		switch {
		case err != nil:
			return err
		case result.Err != nil:
			fmt.Println(result.Err)
		case result.EndsSeries:
			means, _ := baton.Value[Means](result)
			fmt.Println("the series:", means.Pixels)
		default:
			fmt.Printf("to frame %d: %v\n", result.Frame, kernels.View[float32](result.Output.Bytes))
		}
	}
	return nil
}
