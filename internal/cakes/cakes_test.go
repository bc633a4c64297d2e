package cakes

import (
	"slices"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestBatchesShrinkAsTheCakesGrow(t *testing.T) {
	var graph []modules.Module
	frames := &frame.Slice{Format: frame.Format{Width: 4, Height: 4, Sample: messages.Uint8}, Frames: slices.Repeat([][]byte{make([]byte, 16)}, 300)}
	source := Few(frames, func() []modules.Module { return graph })
	for _, c := range []struct {
		graph []modules.Module
		want  int
	}{
		{[]modules.Module{detector.Profile{Cake: 100}}, 1}, // the frames' size is not known yet
		{[]modules.Module{detector.Profile{Cake: 100}}, 10},
		{[]modules.Module{detector.Profile{}, &detector.Profile{Cake: 100}, modules.Node{Module: detector.Profile{Cake: 200, Bins: 500}}}, 5},
		{[]modules.Module{detector.Profile{Cake: 3600}}, 1},
		{[]modules.Module{detector.Profile{}}, 50},
	} {
		graph = c.graph
		if batch, err := source.Next(t.Context(), 50*16); err != nil || batch.Image.Frames != c.want {
			t.Fatalf("%+v: %+v and %v, want %d frames", graph, batch, err, c.want)
		}
	}
}
