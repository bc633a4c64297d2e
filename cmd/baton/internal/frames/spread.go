package frames

import (
	"context"
	"iter"
	"slices"

	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/workers"
)

// ReportModules are those that a report adds to a graph, which a worker must know too.
func ReportModules() []modules.Entry { return []modules.Entry{{Module: profileIfPlaced{}}} }

// Narrow keeps one share of an input of files, and reports whether that has any frame.
// A share never parts the frames that a module of the graph makes one of.
func (in *Input) Narrow(share shard.Share, graph []modules.Module) (bool, error) {
	group := max(GroupOf(graph), 1)
	whole := in.Files
	first, end := whole.Bounds()
	from, to := share.Of((end - first + group - 1) / group)
	if from == to {
		return false, nil
	}
	files, err := whole.Range(first+from*group, min(first+to*group, end))
	if err != nil {
		return false, err
	}
	in.Source, in.Closer, in.Files, in.Total = files, files, files, files.Frames()
	return true, whole.Close()
}

// sendable returns a graph without what a pipeline file cannot hold. Floats that follow integers then fail if it finds spots.
func sendable(graph []modules.Module) []modules.Module {
	graph = slices.Clone(graph)
	for i, module := range graph {
		node := modules.AsNode(module)
		if spots, _ := node.Module.(detector.Spots); spots.SkipFloats {
			spots.SkipFloats = false
			node.Module = spots
			graph[i] = node
		}
	}
	return graph
}

// ProduceOn is [Produce] by a pool of workers, for a source of files. Its settings cannot change.
func ProduceOn(ctx context.Context, pool workers.Pool, job Job) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		p := newProducer(job)
		for result, err := range pool.Stream(ctx, job.Source.(*series.Source), sendable(runnable(job.Graph))...) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(p.recordOf(result), nil) {
				return
			}
		}
	}
}
