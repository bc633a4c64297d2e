package photo_test

import (
	"context"
	"io"
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// twelveMegapixels returns the path of a raw file.
func twelveMegapixels(b *testing.B, pattern string) string {
	dng := dngtest.DNG{Width: 4000, Height: 3000, Pattern: pattern, Black: []int{512}, Orientation: 2}
	return dng.Write(b, filepath.Join(b.TempDir(), "photo.dng"))
}

func onEachBackend(b *testing.B, benchmark func(b *testing.B, backend kernels.Backend)) {
	for _, backend := range []kernels.Backend{kernels.CPU, kernels.OpenCL, kernels.CUDA} {
		b.Run(string(backend), func(b *testing.B) { benchmark(b, backend) })
	}
}

// once is a source of one batch.
type once struct{ batch *messages.Batch }

func (o *once) Next(context.Context, int) (*messages.Batch, error) {
	batch := o.batch
	if o.batch = nil; batch == nil {
		return nil, io.EOF
	}
	return batch, nil
}

// BenchmarkDevelop times one photo at a time, from the mosaic that LibRaw has unpacked to its pixels on the host.
func BenchmarkDevelop(b *testing.B) {
	usual, lens := photo.Default(photo.Choices{}), photo.Default(photo.Choices{Lens: photo.Lens{Name: zoomLens, FocalLength: 18, Aperture: 3.5}})
	for _, c := range []struct {
		name, pattern string
		graph         []modules.Module
	}{
		{"default", "RGGB", usual}, {"fused", "RGGB", photo.Fuse(usual)}, {"lens", "RGGB", lens}, {"lens-fused", "RGGB", photo.Fuse(lens)},
		{"xtrans", dngtest.XTrans, usual}, {"linear", "RGGB", photo.Linear(photo.Choices{})},
	} {
		b.Run(c.name, func(b *testing.B) {
			source, err := raw.Open(twelveMegapixels(b, c.pattern))
			must(b, err)
			batch, err := source.Next(b.Context(), 0)
			must(b, err)
			must(b, batch.Err)
			defer batch.Done()
			batch.Done = nil
			onEachBackend(b, func(b *testing.B, backend kernels.Backend) { measureStream(b, systemOn(b, backend), batch, c.graph) })
		})
	}
}

// BenchmarkDevelopPinned is BenchmarkDevelop/default for a mosaic that lies in pinned memory already.
func BenchmarkDevelopPinned(b *testing.B) {
	batch, err := raw.Load(twelveMegapixels(b, "RGGB"))
	must(b, err)
	onEachBackend(b, func(b *testing.B, backend kernels.Backend) {
		system := systemOn(b, backend)
		unpin, err := system.Pin(batch.Data)
		must(b, err)
		defer unpin()
		measureStream(b, system, batch, photo.Default(photo.Choices{}))
	})
}

func measureStream(b *testing.B, system *baton.System, batch *messages.Batch, graph []modules.Module) {
	pipeline, err := system.Pipeline(graph...)
	must(b, err)
	measure(b, func() (last *baton.Result) {
		for result, err := range pipeline.Stream(b.Context(), &once{new(*batch)}, baton.WithOutput()) {
			must(b, err)
			must(b, result.Err)
			last = new(*result)
		}
		return last
	})
}

// BenchmarkToneChange times a view of two megapixels, after a change that no cache has seen.
func BenchmarkToneChange(b *testing.B) {
	batch, err := raw.Load(twelveMegapixels(b, "RGGB"))
	must(b, err)
	onEachBackend(b, func(b *testing.B, backend kernels.Backend) {
		editor := editorOn(b, backend)
		graph := photo.Default(photo.Choices{Resize: &photo.Resize{}})
		measure(b, func() *baton.Result {
			for i, module := range graph {
				if tone, ok := module.(photo.Tone); ok {
					tone.Contrast += 1e-5
					graph[i] = tone
				}
			}
			result, err := editor.Render(b.Context(), batch, baton.View{Scale: math.Sqrt(2.0 / 12)}, graph...)
			must(b, err)
			defer result.Release()
			return result
		})
	})
}

// measure reports the median time of a warm render, and where the last one spent its time.
func measure(b *testing.B, render func() *baton.Result) {
	result := render()
	var times []time.Duration
	for b.Loop() {
		started := time.Now()
		result = render()
		times = append(times, time.Since(started))
	}
	slices.Sort(times)
	parts := map[string]time.Duration{"median": times[len(times)/2], "filling": result.Filling, "fetching": result.Fetching}
	for _, step := range result.Steps {
		if !step.Cached {
			parts[step.Node] += step.Kernels
			parts["allocating"] += step.Allocating
			parts["uploading"] += step.Upload
		}
	}
	for name, took := range parts {
		b.ReportMetric(float64(took.Microseconds()), "µs/"+name)
	}
}
