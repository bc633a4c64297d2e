package frames

import (
	"context"
	"io"
	"sync"
	"sync/atomic"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// A recaller is a source that can put off a batch's Done, and run the batch again. That is how the
// report gets the pixels of one frame while those of all others stay on their device.
type recaller struct {
	source     formats.Source
	system     *baton.System
	preprocess detector.Preprocess

	batches sync.Map // from an image's Meta to its *keptBatch, while the pipeline has it
}

type keptBatch struct {
	batch   messages.Batch
	holders atomic.Int32
}

func (k *keptBatch) release() {
	if k.holders.Add(-1) == 0 && k.batch.Done != nil {
		k.batch.Done()
	}
}

func newRecaller(source formats.Source, system *baton.System, preprocess detector.Preprocess) *recaller {
	preprocess.StatsOnly = false
	return &recaller{source: source, system: system, preprocess: preprocess}
}

func (r *recaller) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	batch, err := r.source.Next(ctx, pixels)
	if err != nil || batch.Err != nil {
		return batch, err
	}
	kept, lent := &keptBatch{batch: *batch}, *batch
	kept.holders.Store(1)
	r.batches.Store(batch.Image.Meta, kept)
	lent.Done = func() {
		r.batches.Delete(kept.batch.Image.Meta)
		kept.release()
	}
	return &lent, nil
}

// keep holds the batch of the result that is being delivered.
func (r *recaller) keep(result *baton.Result) Recalled {
	kept, _ := r.batches.Load(result.Input.Meta)
	frame := &keptFrame{recaller: r, keptBatch: kept.(*keptBatch), index: result.Index}
	frame.holders.Add(1)
	return frame
}

type keptFrame struct {
	*keptBatch
	recaller *recaller
	index    int
}

func (f *keptFrame) Release() { f.release() }

func (f *keptFrame) Pixels(ctx context.Context, use func([]int32) error) error {
	pipeline, err := f.recaller.system.Pipeline(f.recaller.preprocess)
	if err != nil {
		return err
	}
	defer pipeline.Close()
	again := f.batch
	again.Name, again.Done = "", nil
	for result, err := range pipeline.Stream(ctx, formats.Batches(&again), baton.WithOutput()) {
		switch {
		case err != nil:
			return err
		case result.Index != f.index:
		case result.Err != nil:
			return result.Err
		default:
			return use(kernels.View[int32](result.Output.Bytes))
		}
	}
	return io.ErrUnexpectedEOF
}
