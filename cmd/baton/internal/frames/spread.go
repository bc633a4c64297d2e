package frames

import (
	"context"
	"io"
	"iter"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/workers"
)

// ReportModules are those that a report adds to a graph, which a worker must know too.
func ReportModules() []modules.Entry { return []modules.Entry{{Module: profileIfPlaced{}}} }

// Narrow keeps one share of an input of files, and reports whether that has any frame.
// A share never parts the frames that a module of the graph makes one of.
func (in *Input) Narrow(share shard.Share, graph []modules.Module) (bool, error) {
	group := max(GroupOf(graph), 1)
	whole := in.Source.(*series.Source)
	first, end := whole.Bounds()
	from, to := share.Of((end - first + group - 1) / group)
	if from == to {
		return false, nil
	}
	files, err := whole.Range(first+from*group, min(first+to*group, end))
	if err != nil {
		return false, err
	}
	in.Source, in.Closer, in.Total = files, files, files.Frames()
	return true, whole.Close()
}

// ProduceOn is [Produce] by a pool of workers, for a source of files. The system serves only to recall frames.
func ProduceOn(ctx context.Context, pool workers.Pool, system *baton.System, job Job) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		files, p := job.Source.(*series.Source), newProducer(job)
		for result, err := range pool.Stream(ctx, files, job.Graph...) {
			if err != nil {
				yield(nil, err)
				return
			}
			record := p.recordOf(result)
			if job.Recall && result.Err == nil {
				record.Recall = func() Recalled {
					return &storedFrame{p, system, record.Frame, record.frames(), record.Origin.Channel}
				}
			}
			if !yield(record, nil) {
				return
			}
		}
	}
}

// A storedFrame is recalled from its file, since no pixels cross the network.
type storedFrame struct {
	producer
	system       *baton.System
	first, count int
	channel      string
}

func (*storedFrame) Release() {}

func (f *storedFrame) Pixels(ctx context.Context, use func([]int32) error) error {
	source, err := f.Source.(*series.Source).Range(f.first, f.first+f.count)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }() // it was only read
	f.preprocess.StatsOnly = false
	pipeline, err := f.system.Pipeline(f.preprocess)
	if err != nil {
		return err
	}
	defer pipeline.Close()
	for result, err := range pipeline.Stream(ctx, source, baton.WithOutput()) {
		switch {
		case err != nil:
			return err
		case f.recordOf(result).Origin.Channel != f.channel:
		case result.Err != nil:
			return result.Err
		default:
			return use(kernels.View[int32](result.Output.Bytes))
		}
	}
	return io.ErrUnexpectedEOF
}
