// This program runs a module of its own, from emboss.go, blended at half strength.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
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
	pipe, err := system.Pipeline(modules.Node{Module: Emboss{Depth: 2}, Blend: photo.Blend{Opacity: new(0.5)}})
	if err != nil {
		return err
	}
	picture := &messages.Batch{Image: rgb(2, 1), Data: kernels.AsBytes([]float32{0.25, 0.25, 0.25, 0.5, 0.25, 0.125})}
	for result, err := range pipe.Stream(ctx, formats.Batches(picture), baton.WithOutput()) {
		if err != nil {
			return err
		}
		fmt.Println(kernels.View[float32](result.Output.Bytes), result.Err)
	}
	return nil
}

func rgb(width, height int) modules.Image {
	return modules.Image{Sample: messages.Float32, Channels: 3, Space: messages.RGB, Width: width, Height: height, Meta: photo.Meta{}}
}
