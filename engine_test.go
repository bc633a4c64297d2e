package baton_test

import (
	"context"
	"fmt"
	"io"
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

// instant is a GPU that takes no time and does nothing.
type instant struct{ handles uintptr }

func (*instant) Info() messages.DeviceInfo {
	return messages.DeviceInfo{Name: "instant", Target: kernels.Target{Backend: kernels.CUDA}, Memory: 1 << 40, MaxBuffer: 1 << 40, Queues: 8}
}

func (d *instant) Alloc(size int64, done func(messages.Memory, error)) {
	d.handles++
	done(messages.Memory{Handle: d.handles, Size: size}, nil)
}

func (*instant) Free(_ messages.Memory, done func()) { done() }
func (*instant) Pin(_ []byte, done func(error))      { done(nil) }
func (*instant) Unpin(_ []byte, done func())         { done() }
func (*instant) Cancel(int)                          {}
func (*instant) Close() error                        { return nil }

func (*instant) Submit(_ int, _ *messages.Work, done func(messages.Timings, error)) {
	done(messages.Timings{}, nil)
}

// idle launches a kernel that does nothing.
type idle struct {
	Setting  int
	Reusable bool
}

var idleKernel = &kernels.Kernel{Go: func(kernels.Call) error { return nil }, Program: &kernels.Program{PTX: "-"}}

func (m idle) Traits() modules.Traits { return modules.Traits{Reusable: m.Reusable} }

func (idle) Output(inputs []modules.Image) (modules.Image, error) { return inputs[0], nil }

func (idle) Plan(step *modules.Step) error {
	step.Launch(idleKernel, nil, step.Inputs[0], step.Output)
	return nil
}

var square = modules.Image{Sample: messages.Uint8, Channels: 1, Width: 64, Height: 64}

// BenchmarkEngine times the real actors alone. The difference between the two lengths of graph gives
// the host time of a step. A GPU takes frames of 16 megapixels singly, and of 4 in fours.
func BenchmarkEngine(b *testing.B) {
	for _, c := range []struct {
		steps, frames int
		reusable      bool
	}{{1, 1, false}, {11, 1, false}, {1, 4, false}, {1, 1, true}, {11, 1, true}} {
		b.Run(fmt.Sprintf("steps=%d,frames=%d,reusable=%t", c.steps, c.frames, c.reusable), func(b *testing.B) {
			var graph []modules.Module
			for range c.steps {
				graph = append(graph, idle{Reusable: c.reusable})
			}
			pipe := pipeline(b, start(b, baton.WithDriver(&instant{}), baton.WithDriver(&instant{})), graph...)
			batch, left := &messages.Batch{Image: square, Data: make([]byte, 64*64*c.frames)}, b.N
			batch.Image.Frames = c.frames
			b.ReportAllocs()
			b.ResetTimer()
			for result, err := range pipe.Stream(b.Context(), sourceFunc(func(context.Context) (*messages.Batch, error) {
				if left--; left < 0 {
					return nil, io.EOF
				}
				return batch, nil
			})) {
				if err != nil || result.Err != nil {
					b.Fatal(err, result)
				}
			}
			b.ReportMetric(float64(b.N*c.frames)/b.Elapsed().Seconds(), "frames/s")
		})
	}
}

func TestDraggingASliderAllocatesNothing(t *testing.T) {
	system := start(t, baton.WithDriver(&instant{}))
	editor, err := system.Editor(baton.Interactive)
	if err != nil {
		t.Fatal(err)
	}
	input := &messages.Batch{Name: "photo", Image: square, Fill: func([]byte) []error { return nil }}
	render := func(setting int) (cached []bool) {
		result, err := editor.Render(t.Context(), input, baton.View{}, idle{}, idle{Setting: setting}, idle{})
		if err != nil {
			t.Fatal(err)
		}
		defer result.Release()
		for _, step := range result.Steps {
			cached = append(cached, step.Cached)
		}
		return cached
	}
	var warm []baton.Usage
	for setting := range 100 {
		if cached := fmt.Sprint(render(setting)); setting > 0 && cached != "[true false false]" {
			t.Fatalf("with setting %d, the steps that were cached are %s", setting, cached)
		}
		if setting == 20 {
			warm = usage(t, system.Usage)
		}
	}
	for i, now := range usage(t, system.Usage) {
		if now.Allocations != warm[i].Allocations {
			t.Errorf("%s went from %d allocations to %d", now.Name, warm[i].Allocations, now.Allocations)
		}
	}
	if cached := fmt.Sprint(render(95)); cached != "[true]" {
		t.Errorf("undoing four changes has the cached steps %s", cached)
	}
}

// shy stays on the CPU in a preview.
type shy struct{ idle }

func (shy) Traits() modules.Traits { return modules.Traits{CPUInPreview: true} }

func TestOnlyAPreviewLetsAModuleDeclineTheGPU(t *testing.T) {
	system := start(t, baton.WithDriver(&instant{}))
	for kind, wantCPU := range map[messages.Kind]bool{baton.Interactive: false, baton.Realtime: false, baton.Preview: true} {
		editor, err := system.Editor(kind)
		if err != nil {
			t.Fatal(err)
		}
		result, err := editor.Render(t.Context(), &messages.Batch{Image: square, Data: make([]byte, 64*64)}, baton.View{}, shy{})
		if err != nil {
			t.Fatal(err)
		}
		if result.Release(); (result.Device == "cpu") != wantCPU {
			t.Errorf("an editor of kind %v ran on %s", kind, result.Device)
		}
	}
}

func TestAFallbackIsLogged(t *testing.T) {
	var log strings.Builder
	system := start(t, baton.WithDriver(&instant{}), baton.WithDeviceMemory(1000), baton.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	for _, err := range pipeline(t, system, idle{}).Stream(t.Context(), formats.Batches(&messages.Batch{Image: square, Data: make([]byte, 64*64)})) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if text := log.String(); strings.Count(text, "fell back to the CPU") != 1 || !strings.Contains(text, "budget") {
		t.Errorf("the log has %q", text)
	}
}

func TestAnUnnamedPictureIsNeverTakenForAnother(t *testing.T) {
	editor, err := start(t, baton.WithDriver(&instant{})).Editor(baton.Interactive)
	if err != nil {
		t.Fatal(err)
	}
	for value := range byte(2) {
		result, err := editor.Render(t.Context(), &messages.Batch{Image: square, Data: slices.Repeat([]byte{value}, 64*64)}, baton.View{}, idle{})
		if err != nil {
			t.Fatal(err)
		}
		if result.Release(); result.Steps[0].Cached {
			t.Errorf("picture %d came from the cache", value)
		}
	}
}

func TestUnnamedBatchesAreNeverResident(t *testing.T) {
	var fills atomic.Int32
	batch := &messages.Batch{Image: square, Resident: true, Fill: func([]byte) []error { fills.Add(1); return nil }}
	for _, err := range pipeline(t, start(t, baton.WithDriver(&instant{})), idle{}).Stream(t.Context(), formats.Batches(batch, new(*batch))) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if fills.Load() != 2 {
		t.Errorf("two batches were filled %d times", fills.Load())
	}
}
