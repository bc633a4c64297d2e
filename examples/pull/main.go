// This program has Baton pull frames from memory, and borrows each one's pixels.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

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
	pipe, err := system.Pipeline(detector.Preprocess{Mask: frame.NewMask(2, 2, []bool{true, false, false, false}), Saturation: 1000})
	if err != nil {
		return err
	}

	// For files, use series.Open. For a live detector, use stream.Dial.
	source := &frame.Slice{
		Format: frame.Format{Width: 2, Height: 2, Sample: messages.Uint16},
		Frames: [][]byte{kernels.AsBytes([]uint16{1, 2, 3, 4}), kernels.AsBytes([]uint16{5, 6, 7, 1000}), {0}},
	}
	for result, err := range pipe.Stream(ctx, source, baton.WithOutput()) {
		if err != nil {
			return err
		}
		if result.Err != nil {
			fmt.Printf("frame %d is %v\n", result.Frame, result.Err)
			continue
		}
		stats, _ := baton.Value[detector.Stats](result)
		pixels := kernels.View[int32](result.Output.Bytes) // valid until the next result
		fmt.Printf("frame %d has the sum %d and the pixels %v\n", result.Frame, stats.Sum, pixels)
	}
	return nil
}
