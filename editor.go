package baton

import (
	"context"
	"fmt"
	"image"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A Kind is a kind of editor.
type Kind = messages.Kind

// The kinds of editor.
const (
	Interactive = messages.Interactive
	Preview     = messages.Preview  // a module may decline the GPU
	Realtime    = messages.Realtime // new input of the same name reuses the pinned and device buffers of the old
)

// generations is how many outputs of each module an editor keeps cached: enough to undo a few steps.
const generations = 8

// An Editor renders a picture again and again with changing settings. Each module's latest outputs stay
// in a cache that all editors of a system share, so only what a change affects is computed again.
// It is safe for concurrent use.
type Editor struct {
	handle *handle
}

// Editor starts an editor.
func (s *System) Editor(kind Kind) (*Editor, error) {
	if kind < Interactive || kind > Realtime {
		return nil, fmt.Errorf("%d is not a kind of editor", kind)
	}
	h, err := s.spawn(kind)
	if err != nil {
		return nil, err
	}
	return &Editor{handle: h}, nil
}

// Close aborts the editor's render and stops its actors. Closing the system does that too.
func (e *Editor) Close() {
	e.handle.close()
}

// A View is a part of a picture. The zero View is all of it, at full size.
type View struct {
	// Region is in the pixels of the scaled picture. The result's Output.Image.Region may be larger,
	// if the last module cannot compute just that.
	Region image.Rectangle
	Scale  float64
}

// Render computes a view of one picture through a graph, and lends it on the host until the result's
// Release. It aborts any render of this editor that is under way, which then returns [ErrSuperseded].
// Only a batch with a Name is cached.
func (e *Editor) Render(ctx context.Context, input *messages.Batch, view View, graph ...modules.Module) (*Result, error) {
	switch {
	case !(view.Scale >= 0):
		return nil, fmt.Errorf("a view cannot have the scale %g", view.Scale)
	case input.Image.Frames > 1:
		return nil, fmt.Errorf("an editor renders one frame, and the batch has %d", input.Image.Frames)
	}
	connected, err := modules.NewGraph(view.Scale, graph...)
	if err == nil {
		connected, err = connected.Keyed()
	}
	if err != nil {
		return nil, err
	}
	e.handle.system.warnOfSettings(graph)
	var rendered *Result
	open := &actors.Open{Graph: connected, Output: messages.OutputOnHost, Region: view.Region, Settings: graph}
	err = e.handle.runJob(ctx, open, formats.Batches(input), streamSettings{}, func(_ context.Context, result *Result) bool {
		rendered = result
		result.Keep()
		return true
	})
	if rendered == nil {
		return nil, err
	}
	if rendered.Err != nil {
		rendered.Release()
		return nil, rendered.Err
	}
	return rendered, nil
}
