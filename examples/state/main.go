// This program sums frames in pairs, and follows the sums with a module that keeps state.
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

// Dose measures the counts of all frames so far.
type Dose struct{ before Counts }

// Counts is what Dose measures.
type Counts int64

func (Dose) Traits() modules.Traits                        { return modules.Traits{Ordered: true} }
func (Dose) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (d Dose) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	counts := step.Result(8*int64(in.Frames), func(data []byte) (reading modules.Reading) {
		total := d.before
		for _, ofFrame := range kernels.View[Counts](data) {
			total += ofFrame
			reading.Values = append(reading.Values, total)
		}
		reading.Next = Dose{before: total}
		return reading
	})
	step.Launch(count, in.Image, in, counts)
	return nil
}

var count = &kernels.Kernel{Name: "count", Go: func(call kernels.Call) error {
	in, counts := call.Params.(modules.Image), kernels.View[Counts](call.Buffers[1])
	for i := range counts {
		for _, pixel := range kernels.View[int32](call.Buffers[0][int64(i)*in.FrameStride():][:in.FrameBytes()]) {
			if pixel != detector.BadPixel && pixel != detector.SaturatedPixel {
				counts[i] += Counts(pixel)
			}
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
	pipe, err := system.Pipeline(detector.Preprocess{Sum: 2}, Dose{})
	if err != nil {
		return err
	}
	source := &frame.Slice{Format: frame.Format{Width: 2, Height: 1, Sample: messages.Uint8}, Frames: [][]byte{{1, 2}, {3, 4}, {5, 6}, {7, 8}, {9, 10}}}
	for result, err := range pipe.Stream(ctx, source) {
		if err != nil {
			return err
		}
		stats, _ := baton.Value[detector.Stats](result)
		dose, _ := baton.Value[Counts](result)
		fmt.Printf("%d from frame %d: %d counts, %d so far\n", result.Reduced, result.Frame, stats.Sum, dose)
	}
	return nil
}
