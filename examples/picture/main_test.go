package main

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"os"
	"path/filepath"
	"testing"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/moduletest"
)

func TestEven(t *testing.T) {
	moduletest.Check(t, moduletest.Case{Module: Even{Reach: 3}, Input: modules.Image{Sample: messages.Uint16, Channels: 1, Width: 120, Height: 90}})
}

// Ten squares lie on a slope that rises by more than their own height.
func Example() {
	cells := image.NewGray16(image.Rect(0, 0, 500, 100))
	for i := range 500 * 100 {
		x, y := i%500, i/500
		if cells.SetGray16(x, y, color.Gray16{Y: uint16(60 * x)}); x%50/10 == 2 && y%50/10 == 2 && x/50%2 == y/50 {
			cells.SetGray16(x, y, color.Gray16{Y: uint16(60*x + 9000)})
		}
	}
	folder, _ := os.MkdirTemp("", "")
	defer func() { _ = os.RemoveAll(folder) }()
	from, ctx := filepath.Join(folder, "cells.png"), context.Background()
	fmt.Println(picture.FromImage(cells).Save(ctx, from, picture.Options{}))
	fmt.Println(run(ctx, from, filepath.Join(folder, "even.png")))
	// Output:
	// <nil>
	// 10 objects
	// <nil>
}
