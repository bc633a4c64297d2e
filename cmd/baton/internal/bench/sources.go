package bench

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"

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

	mapping []byte
	buffers [][]byte
	spans   []frame.Span
	unpin   func()
	turn    int

	// announced is when the last batch was handed over.
	announced time.Time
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
	p.turn, p.announced = p.turn+1, time.Now()
	return p.workload.format.BatchInPlace(p.turn*len(p.spans), p.buffers[p.turn%rotation], p.spans...), nil
}

// prepare maps its buffers with huge pages, as Baton does its own.
func (p *pinned) prepare(frames int) (err error) {
	const alignment, hugePage = 16, 2 << 20
	chunk := p.workload.chunk
	padded := append(slices.Clone(chunk), make([]byte, -len(chunk)&(alignment-1))...)
	for i := range frames {
		p.spans = append(p.spans, frame.Span{Offset: i * len(padded), Length: len(chunk)})
	}
	size := len(padded) * frames * rotation
	if p.mapping, err = unix.Mmap(-1, 0, size+hugePage-size%hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS); err != nil {
		return err
	}
	_ = unix.Madvise(p.mapping, unix.MADV_HUGEPAGE) // only advice
	all := p.mapping[:size]
	for place := range slices.Chunk(all, len(padded)) {
		copy(place, padded)
	}
	p.buffers = slices.Collect(slices.Chunk(all, frames*len(padded)))
	p.unpin, err = p.system.Pin(all)
	return err
}

func (p *pinned) Close() error {
	if p.unpin != nil {
		p.unpin()
	}
	if p.mapping == nil {
		return nil
	}
	return unix.Munmap(p.mapping)
}
