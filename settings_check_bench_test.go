package baton

import (
	"io"
	"log/slog"
	"testing"

	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/modules/photo"
)

func BenchmarkCheckingSettings(b *testing.B) {
	s := &System{logger: slog.New(slog.NewTextHandler(io.Discard, nil))}
	graph := []modules.Module{
		photo.Levels{Temperature: 5000}, modules.Node{Module: photo.Exposure{}, Blend: photo.Blend{Mode: "screen", Opacity: new(0.5)}},
		detector.Spots{Algorithm: detector.Dispersion, KernelSize: 3, Gain: 2},
	}
	b.ReportAllocs()
	for b.Loop() {
		s.warnOfSettings(graph)
	}
}
