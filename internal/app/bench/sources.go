package bench

import (
	"context"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
)

// rotation is how many input buffers take turns, so that no run finds its chunk in a cache.
const rotation = 8

// A feed is an endless source of one workload's frames.
type feed interface {
	Next(ctx context.Context, pixels int) (*messages.Batch, error)
	Close() error
}

// resident announces batches that stay on the device, with their blocks located beforehand.
type resident struct {
	workload *Workload
	batches  []*messages.Batch
	turn     int
}

func (r *resident) Next(_ context.Context, pixels int) (*messages.Batch, error) {
	if w := r.workload; len(r.batches) < rotation {
		batch := w.format.Batch(0, slices.Repeat([][]byte{w.chunk}, w.format.BatchFrames(pixels))...)
		batch.Name, batch.Sequence, batch.Resident = w.stem, int64(len(r.batches)), true
		r.batches = append(r.batches, batch)
	}
	r.turn++
	return r.batches[(r.turn-1)%rotation], nil
}

func (*resident) Close() error { return nil }

// pinned announces batches that lie in pinned memory. Each has its blocks located, and is uploaded.
type pinned struct {
	workload *Workload
	system   *baton.System
	single   bool // one frame a batch

	buffers [][]byte
	spans   []frame.Span
	unpin   func()
	turn    int
}

func (p *pinned) Next(_ context.Context, pixels int) (*messages.Batch, error) {
	if p.buffers == nil {
		if p.single {
			pixels = 1
		}
		if err := p.prepare(p.workload.format.BatchFrames(pixels)); err != nil {
			return nil, err
		}
	}
	p.turn++
	return p.workload.format.BatchInPlace(p.turn*len(p.spans), p.buffers[p.turn%rotation], p.spans...), nil
}

func (p *pinned) prepare(frames int) (err error) {
	const alignment = 16
	chunk := p.workload.chunk
	padded := append(slices.Clone(chunk), make([]byte, -len(chunk)&(alignment-1))...)
	for i := range frames {
		p.spans = append(p.spans, frame.Span{Offset: i * len(padded), Length: len(chunk)})
	}
	all := slices.Repeat(padded, frames*rotation)
	p.buffers = slices.Collect(slices.Chunk(all, frames*len(padded)))
	p.unpin, err = p.system.Pin(all)
	return err
}

func (p *pinned) Close() error {
	if p.unpin != nil {
		p.unpin()
	}
	return nil
}
