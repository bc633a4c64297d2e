package gather_test

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// dot sums the products of its inputs' frames, of one byte each, in groups of three.
type dot struct{}

func (dot) Traits() modules.Traits { return modules.Traits{Group: 3} }

func (dot) Output(inputs []modules.Image) (modules.Image, error) {
	sum := inputs[0]
	sum.Frames = 1
	return sum, nil
}

func (dot) Plan(step *modules.Step) error {
	step.Launch(&kernels.Kernel{Name: "dot", Go: func(call kernels.Call) error {
		in := call.Params.(modules.Image)
		call.Buffers[2][0] = 0
		for frame := range int64(in.Frames) {
			call.Buffers[2][0] += call.Buffers[0][frame*in.FrameStride()] * call.Buffers[1][frame*in.FrameStride()]
		}
		return nil
	}}, step.Inputs[0].Image, step.Inputs[0], step.Inputs[len(step.Inputs)-1], step.Output)
	return nil
}

// counted gives frames whose numbers go up by a step. One that is 0 is missing.
func counted(done *atomic.Int32, step int, values ...byte) formats.Source {
	var batches []*messages.Batch
	for i, value := range values {
		batch := &messages.Batch{
			First: i * step, Image: messages.Image{Sample: messages.Uint8, Channels: 1, Width: 1, Height: 1},
			Data: []byte{value}, Done: func() { done.Add(1) },
		}
		if value == 0 {
			batch.Data, batch.Err = nil, messages.ErrMissing
		}
		batches = append(batches, batch)
	}
	return formats.Batches(batches...)
}

func stream(t *testing.T, source formats.Source, graph ...modules.Module) (sums []string, logged string) {
	var log strings.Builder
	system, err := baton.Start(baton.WithDevices("cpu"), baton.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	if err != nil {
		t.Fatal(err)
	}
	defer system.Close()
	pipe, err := system.Pipeline(graph...)
	if err != nil {
		t.Fatal(err)
	}
	for result, err := range pipe.Stream(t.Context(), source, baton.WithOutput()) {
		switch {
		case err != nil:
			t.Fatal(err)
		case errors.Is(result.Err, baton.ErrMissing):
			sums = append(sums, "missing")
		default:
			sums = append(sums, fmt.Sprintf("%d %v", result.Output.Bytes, result.Err))
		}
	}
	return sums, log.String()
}

func TestSourcesInStepAreGroupedAlike(t *testing.T) {
	var done atomic.Int32
	source := formats.InStep(counted(&done, 1, 1, 2, 3, 1, 1, 1, 1, 0, 1, 7), map[string]formats.Source{
		"weights": counted(&done, 1, 4, 5, 6, 1, 0, 1, 1, 1, 1, 8),
	})
	got, _ := stream(t, source, modules.Node{Name: "weights", Module: modules.Input{}}, modules.Node{Module: dot{}, Inputs: []string{modules.Source, "weights"}})
	if want := []string{"[32] <nil>", "missing", "missing", "[56] <nil>"}; !slices.Equal(got, want) || done.Load() != 20 {
		t.Errorf("got %q with %d batches done, want %q with 20", got, done.Load(), want)
	}
}

func TestAStreamLogsWhyItsFramesDoNotGroup(t *testing.T) {
	got, log := stream(t, counted(new(atomic.Int32), 2, 1, 2, 3), dot{})
	if len(got) != 3 || strings.Count(log, "\n") != 1 || !strings.Contains(log, "Batch.First must count up") {
		t.Errorf("got %q, and the log %q", got, log)
	}
}
