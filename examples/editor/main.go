// This program is an editor's loop: it renders a view again after each change of a slider, and only
// what the change affects is computed.
package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"log"

	"github.com/pixelbaton/baton"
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
	editor, err := system.Editor(baton.Interactive)
	if err != nil {
		return err
	}

	// For a raw file, use raw.Load, and the modules of photo.Default.
	picture := &messages.Batch{
		Name:  "ramp",
		Image: modules.Image{Sample: messages.Float32, Channels: 3, Space: messages.RGB, Width: 800, Height: 600, Meta: photo.Meta{}},
		Fill: func(buffer []byte) []error {
			samples := kernels.View[float32](buffer)
			for i := range samples {
				samples[i] = float32(i) / float32(len(samples))
			}
			return nil
		},
	}
	view := baton.View{Scale: 0.5, Region: image.Rect(100, 100, 300, 200)}
	for _, sliders := range []struct{ stops, contrast float64 }{{0, 1.2}, {0, 1.6}, {1, 1.6}, {0, 1.6}} {
		result, err := editor.Render(ctx, picture, view,
			photo.Resize{}, photo.Exposure{Stops: sliders.stops}, photo.Tone{Contrast: sliders.contrast}, photo.Encode{})
		if errors.Is(err, baton.ErrSuperseded) {
			continue // another goroutine asked for a newer view
		} else if err != nil {
			return err
		}
		var computed []string
		for _, step := range result.Steps {
			if !step.Cached {
				computed = append(computed, step.Node)
			}
		}
		fmt.Printf("%+v: %v, computed %v\n", sliders, result.Output.Image.Region.Size(), computed)
		result.Release() // once result.Output.Bytes is on the screen
	}
	return nil
}
