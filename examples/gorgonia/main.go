//go:build gorgonia

// This program shares its gorgonia.org/cu context with Baton, and hands a frame in and its pixels out
// with no copy. It needs an NVIDIA GPU:
//
//	scripts/with-cuda-headers go run -tags gorgonia ./examples/gorgonia
package main

import (
	"context"
	"fmt"
	"log"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices/gorgonia"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

func main() {
	gpu, err := cu.Device(0).MakeContext(cu.SchedAuto)
	check(err)
	check(gpu.Lock())
	driver, err := gorgonia.Open(gpu)
	check(err)
	system, err := baton.Start(baton.WithDriver(driver))
	check(err)
	pipe, err := system.Pipeline(detector.Preprocess{})
	check(err)

	// The program's own CUDA code makes a frame of sevens.
	format := frame.Format{Width: 1024, Height: 512, Sample: messages.Uint16}
	pixels := int64(format.Width * format.Height)
	input, err := cu.MemAlloc(2 * pixels)
	check(err)
	check(cu.MemsetD16(input, 7, pixels))
	check(cu.Synchronize())
	batch := format.BatchOnDevice(0, 1, gorgonia.Buffer(driver, input))

	for result, err := range pipe.Stream(context.Background(), formats.Batches(batch), baton.WithOutputInPlace()) {
		check(err)
		check(result.Err)
		var first int32
		check(cu.MemcpyDtoH(unsafe.Pointer(&first), gorgonia.Pointer(result.Output.Handle, result.Output.Offset), 4))
		stats, _ := baton.Value[detector.Stats](result)
		fmt.Printf("on %s, the first pixel is %d and the sum %d\n", result.Output.Device, first, stats.Sum)
	}
	check(system.Close())
	check(cu.MemFree(input))
	check(gpu.Destroy())
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
