// Package cakes bounds the memory of a batch's cakes, each of which may be far larger than its frame.
package cakes

import (
	"cmp"
	"context"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// batchCells is the most cells of cakes in a batch, unless one frame has more.
const batchCells = 1 << 20

// Few returns a source that asks another for smaller batches while the current graph makes cakes.
func Few(source formats.Source, graph func() []modules.Module) formats.Source {
	return &few{source: source, graph: graph, framePixels: 1}
}

type few struct {
	source      formats.Source
	graph       func() []modules.Module
	framePixels int
}

func (f *few) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	if cells := cellsOf(f.graph()); cells > 0 {
		pixels = min(pixels, f.framePixels*max(batchCells/cells, 1))
	}
	batch, err := f.source.Next(ctx, pixels)
	if err == nil && batch.Err == nil {
		f.framePixels = batch.Image.Width * batch.Image.Height
	}
	return batch, err
}

func cellsOf(graph []modules.Module) (cells int) {
	const usualBins = 1000
	for _, module := range graph {
		switch profile := modules.AsNode(module).Module.(type) {
		case detector.Profile:
			cells += profile.Cake * cmp.Or(profile.Bins, usualBins)
		case *detector.Profile:
			cells += profile.Cake * cmp.Or(profile.Bins, usualBins)
		}
	}
	return cells
}
