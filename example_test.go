package baton_test

import (
	"context"
	"fmt"
	"image"
	"log"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/photo"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

var row = frame.Format{Width: 3, Height: 1, Sample: messages.Uint8}

func ExampleSystem() {
	system := must(baton.Start(baton.WithDevices("cpu"), baton.WithHostMemory(1<<30)))
	defer system.Close()
	for _, device := range must(system.Usage()) {
		fmt.Println(device.Name, device.Used, device.Budget)
	}
	// Output: cpu 0 1073741824
}

func ExamplePipeline() {
	system := must(baton.Start())
	defer system.Close()
	pipe := must(system.Pipeline(detector.Preprocess{Saturation: 100}))
	for result, err := range pipe.Stream(context.Background(), &frame.Slice{Format: row, Frames: [][]byte{{1, 2, 3}, {4, 100, 255}}}) {
		stats, _ := baton.Value[detector.Stats](must(result, err))
		fmt.Printf("%+v\n", stats)
	}
	// Output:
	// {Masked:0 Error:0 Saturated:0 Valid:3 Min:1 Max:3 Sum:6}
	// {Masked:0 Error:1 Saturated:1 Valid:1 Min:4 Max:4 Sum:4}
}

func ExampleResult_Keep() {
	system := must(baton.Start())
	defer system.Close()
	pipe := must(system.Pipeline(detector.Preprocess{}))
	var first *baton.Result
	for result, err := range pipe.Stream(context.Background(), &frame.Slice{Format: row, Frames: [][]byte{{1, 2, 3}, {4, 5, 6}}}, baton.WithOutput()) {
		if must(result, err).Frame == 0 {
			first = result
			first.Keep()
		}
	}
	fmt.Println(kernels.View[int32](first.Output.Bytes))
	first.Release()
	// Output: [1 2 3]
}

func ExampleQueue() {
	system := must(baton.Start())
	defer system.Close()
	queue := baton.NewQueue(2, baton.DropOldest)
	for number := range 3 {
		if err := queue.Push(context.Background(), row.Batch(number, []byte{1, 2, 3})); err != nil {
			log.Fatal(err)
		}
	}
	queue.Close()
	for result, err := range must(system.Pipeline(detector.Preprocess{})).Stream(context.Background(), queue) {
		fmt.Println(must(result, err).Frame, result.Err)
	}
	// Output:
	// 0 missing: dropped, as the pipeline was full
	// 1 <nil>
	// 2 <nil>
}

func ExampleEditor() {
	system := must(baton.Start())
	defer system.Close()
	picture := &messages.Batch{
		Image: modules.Image{Sample: messages.Float32, Channels: 3, Space: messages.RGB, Width: 2, Height: 1, Meta: photo.Meta{}},
		Data:  kernels.AsBytes([]float32{0, 0, 0, 0.125, 0.25, 0.5}),
	}
	editor := must(system.Editor(baton.Interactive))
	result := must(editor.Render(context.Background(), picture, baton.View{Region: image.Rect(1, 0, 2, 1)}, photo.Exposure{Stops: 1}))
	defer result.Release()
	fmt.Println(kernels.View[float32](result.Output.Bytes))
	// Output: [0.25 0.5 1]
}
