package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/gather"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Job is a source and what is to be done with its frames.
type Job struct {
	Source formats.Source
	Graph  []modules.Module

	// Live says that the source is a stream, whose series have numbers.
	Live bool

	// MaskFrom and LimitFrom say where the graph's own mask and saturation limit came from.
	MaskFrom, LimitFrom string

	// AddedFrom names the files of the masks that the graph adds.
	AddedFrom []string

	// Geometry overrides the input's for kept frames, if no module of the graph does. GeometryFrom names any file of it.
	Geometry     detector.Geometry
	GeometryFrom string

	// CellFrom names any file that the cell came from.
	CellFrom string

	// Settling, if set, has yet to find the graph's cell, in frames that cannot be read again.
	Settling *Settling

	// Keeper may be nil. It takes its results from [Consume].
	Keeper *Keeper

	// Pixels asks for each result's Output, and Recall for that field of each record.
	Pixels, Recall bool

	// Notify, if set, is told of what a user should know.
	Notify func(notice string)
}

// Mask returns the graph's own mask, or nil. With one, a file's mask need not be readable.
func (j Job) Mask() *frame.Mask {
	preprocess, _ := find[detector.Preprocess](j.Graph)
	return preprocess.Mask
}

// Storage returns what the graph's own geometry says of an HDF5 input.
func (j Job) Storage() geometry.Storage {
	return cmp.Or(geometryOf(j.Graph).Setup, &geometry.Setup{}).Storage
}

// Produce gives a record for each frame, in order, and for the end of each series if a module measures
// those. An error is the last item.
func Produce(ctx context.Context, system *baton.System, job Job) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		p := newProducer(job)
		var holder *holder
		if job.Settling != nil {
			holder = newHolder(job.Settling)
			p.Source = holder.copying(p.Source)
		}
		// The recaller and the holder must see a group as the one batch that the pipeline will run, and the pipeline
		// would tell only its logger of files that do not group. A live stream numbers its frames itself.
		if frames := GroupOf(job.Graph); frames > 0 && (job.Recall || !job.Live || holder != nil) {
			groups := gather.New(p.Source, frames)
			if job.Notify != nil {
				groups.Warn = func(err error) { job.Notify(err.Error()) }
			}
			defer groups.Abandon()
			p.Source = groups
		}
		if holder != nil {
			defer holder.start(ctx, system, p.Source)()
			p.Source = holder
		}
		if job.Recall {
			p.recaller = newRecaller(p.Source, system, p.preprocess)
			p.Source = p.recaller
		}
		results := p.stream(ctx, system, job.Graph)
		if holder != nil {
			results = holder.results(func(graph []modules.Module) iter.Seq2[*baton.Result, error] { return p.stream(ctx, system, graph) })
		}
		ends := slices.ContainsFunc(job.Graph, measuresSeries)
		for result, err := range results {
			if err == nil && result.EndsSeries && !ends { // only the keeper has asked for it
				if err = job.Keeper.Add(result); err == nil {
					continue
				}
			}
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

// stream passes the source through a graph.
func (p *producer) stream(ctx context.Context, system *baton.System, graph []modules.Module) iter.Seq2[*baton.Result, error] {
	return func(yield func(*baton.Result, error) bool) {
		pipeline, err := system.Pipeline(graph...)
		if err != nil {
			yield(nil, err)
			return
		}
		defer pipeline.Close()
		var options []baton.StreamOption
		if p.Pixels {
			options = append(options, baton.WithOutput())
		}
		if slices.ContainsFunc(graph, measuresSeries) {
			options = append(options, baton.WithSeriesEnds())
		}
		if p.Keeper != nil {
			options = append(options, p.Keeper.StreamOptions()...)
		}
		pipeline.Stream(ctx, p.Source, options...)(yield)
	}
}

func measuresSeries(module modules.Module) bool {
	results, _ := modules.ResultsOf(module) // the sinks refuse a wrong declaration
	return slices.ContainsFunc(results, func(result modules.Result) bool { return result.Series })
}

type producer struct {
	Job
	preprocess detector.Preprocess
	recaller   *recaller

	record Record // used again for each result

	// The frames of a batch share their origin.
	meta   *frame.Meta
	origin Origin
}

func newProducer(job Job) producer {
	preprocess, _ := find[detector.Preprocess](job.Graph)
	return producer{Job: job, preprocess: preprocess}
}

func (p *producer) recordOf(result *baton.Result) *Record {
	if errors.Is(result.Err, detector.ErrNoGeometry) {
		result.Err = fmt.Errorf("%w; %s", result.Err, geometryAdvice)
	}
	record := p.record.reset(result)
	if meta, ok := result.Input.Meta.(*frame.Meta); ok && meta.Series != nil {
		if meta != p.meta {
			p.meta, p.origin = meta, p.originOf(result.Input, meta)
		}
		record.Origin, record.Arrived = p.origin, meta.Arrived
	}
	for _, step := range result.Steps {
		if step.Fallback != nil {
			record.Fallbacks = append(record.Fallbacks, fmt.Sprintf("%s ran on the CPU: %v", step.Node, step.Fallback))
		}
	}
	if result.Err != nil || result.EndsSeries {
		return record
	}
	share := time.Duration(max(result.Input.Frames, 1))
	record.Reading = result.Filling / share
	if len(result.Steps) > 0 {
		record.Decoding = result.Steps[0].Kernels / share
	}
	if p.recaller != nil {
		record.Recall = func() Recalled { return p.recaller.keep(result) }
	}
	return record
}
