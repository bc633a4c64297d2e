package baton_test

import (
	"bytes"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestSharedOutputsLastAndTakeLittleOfTheBudget(t *testing.T) {
	const side, frames = 2048, 6 // 4 MiB a frame, and one frame a batch
	source := frame.Slice{Format: frame.Format{Width: side, Height: side, Sample: messages.Uint8}}
	for i := range frames {
		source.Frames = append(source.Frames, bytes.Repeat([]byte{byte(i)}, side*side))
	}
	system, err := baton.Start(baton.WithDevices("cpu"), baton.WithHostMemory(64*(10<<20)))
	if err != nil {
		t.Fatal(err)
	}
	pipeline, err := system.Pipeline(detector.Preprocess{StatsOnly: true})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 { // what is released may be shared again
		var shared []*baton.Result
		for result, err := range pipeline.Stream(t.Context(), new(source), baton.WithOutputs(modules.Source)) {
			if err != nil {
				t.Fatal(err)
			}
			if own := result.Share(); own != nil {
				shared = append(shared, own)
			}
			if bare := result.Detach(); bare.Outputs != nil || bare.Batch != nil || len(bare.Values()) != 1 {
				t.Errorf("a detached result is %+v", bare)
			}
		}
		if len(shared) != 2 {
			t.Fatalf("%d frames were shared, and 10 MiB hold 2", len(shared))
		}
		for i, own := range shared {
			if !bytes.Equal(own.Outputs[modules.Source].Bytes, source.Frames[i]) {
				t.Errorf("frame %d has changed", i)
			}
			own.Release()
		}
	}
	if err := system.Close(); err != nil {
		t.Error(err)
	}
}
