package photo_test

import (
	"context"
	"io"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

func twelveMegapixels(sensor string) func() picture {
	return sync.OnceValue(func() picture {
		camera := usualCamera(sensor)
		camera.Orientation = 2
		return shoot(camera, 4000, 3000, func(x, y, c int) float64 {
			// Grainy, with a tenth of the picture too bright for green.
			return (0.02 + 1.3*math.Pow(float64(y)/3000, 3)) * (0.9 + 0.2*noise(x, y, c))
		})
	})
}

var bayerPhoto, xtransPhoto = twelveMegapixels("RGGB"), twelveMegapixels("X-Trans")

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

// BenchmarkDevelop times one photo at a time, from its mosaic on the host to its pixels on the host.
func BenchmarkDevelop(b *testing.B) {
	usual := photo.Default(photo.Choices{})
	plain := []modules.Module{photo.Levels{}, photo.Highlights{}, photo.Demosaic{}, photo.Orient{}, photo.Matrix{}, photo.Encode{Depth: 16}}
	for _, c := range []struct {
		name   string
		input  func() picture
		graph  []modules.Module
		pinned bool
	}{
		{"default", bayerPhoto, usual, false}, {"pinned", bayerPhoto, usual, true}, {"fused", bayerPhoto, photo.Fuse(usual), false},
		{"xtrans", xtransPhoto, usual, false}, {"plain", bayerPhoto, plain, false}, {"linear", bayerPhoto, photo.Linear(photo.Choices{}), false},
	} {
		b.Run(c.name, func(b *testing.B) {
			onEachBackend(b, func(b *testing.B, backend kernels.Backend) {
				system := systemOn(b, backend)
				if c.pinned {
					unpin, err := system.Pin(c.input().data)
					must(b, err)
					defer unpin()
				}
				pipeline, err := system.Pipeline(c.graph...)
				must(b, err)
				measure(b, func() (last *baton.Result) {
					for result, err := range pipeline.Stream(b.Context(), &once{c.input().batch("")}, baton.WithOutput()) {
						must(b, err)
						must(b, result.Err)
						last = new(*result)
					}
					return last
				})
			})
		})
	}
}

// BenchmarkToneChange times a view of two megapixels, after a change that no cache has seen.
func BenchmarkToneChange(b *testing.B) {
	onEachBackend(b, func(b *testing.B, backend kernels.Backend) {
		editor, batch := editorOn(b, backend), bayerPhoto().batch("photo")
		graph, contrast := photo.Default(photo.Choices{Resize: &photo.Resize{}}), 1.0
		measure(b, func() *baton.Result {
			for i, module := range graph {
				if _, ok := module.(photo.Tone); ok {
					contrast += 1e-5
					graph[i] = photo.Tone{Contrast: contrast}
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
	parts := map[string]time.Duration{"median": times[len(times)/2], "fetching": result.Fetching}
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
