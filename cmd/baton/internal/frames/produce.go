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
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/cakes"
	"github.com/pixelbaton/baton/internal/gather"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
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

	// Settings, if set, lets others change those of the job, from which they started.
	Settings *settings.Live

	// Settling, if set, has yet to find the graph's cell, in frames that cannot be read again.
	Settling *Settling

	// Keeper may be nil. It takes its results from [Consume].
	Keeper *Keeper

	// Pixels asks for each result's Output, and Ends for a record at the end of each series.
	Pixels, Ends bool

	// Notify, if set, is told of what a user should know.
	Notify func(notice string)
}

// NewSettings returns the job's as version 0.
func (j Job) NewSettings() *settings.Live {
	return settings.NewLive(settings.Set{
		Graph: j.Graph, MaskFrom: j.MaskFrom, AddedFrom: j.AddedFrom, GeometryFrom: j.GeometryFrom, Geometry: j.Geometry,
	}, runnable)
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
// those or another wants them. An error is the last item.
func Produce(ctx context.Context, system *baton.System, job Job) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		p := newProducer(job)
		if GroupOf(job.Graph) == 0 {
			p.Source = cakes.Few(p.Source, func() []modules.Module { return p.Settings.Current().Graph })
		}
		var holder *holder
		if job.Settling != nil {
			holder = newHolder(job.Settling, p.Settings)
			p.Source = holder.copying(p.Source)
		}
		// The holder must see a group as the one batch that the pipeline will run, and the pipeline
		// would tell only its logger of files that do not group. A live stream numbers its frames itself.
		if frames := GroupOf(job.Graph); frames > 0 && (!job.Live || holder != nil) {
			groups := gather.New(p.Source, frames)
			if job.Notify != nil {
				groups.Warn = func(err error) { job.Notify(err.Error()) }
			}
			defer groups.Abandon()
			p.Source = groups
		}
		results := p.stream(ctx, system)
		if holder != nil {
			defer holder.start(ctx, system, p.Source)()
			p.Source, results = holder, holder.results(results)
		}
		for result, err := range results {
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

// stream passes the source through a new pipeline each time that it is ranged over.
func (p *producer) stream(ctx context.Context, system *baton.System) iter.Seq2[*baton.Result, error] {
	return func(yield func(*baton.Result, error) bool) {
		pipeline, first, err := p.Settings.Start(system)
		if err != nil {
			yield(nil, err)
			return
		}
		defer pipeline.Close()
		var options []baton.StreamOption
		if p.firstVersion = first; p.Pixels {
			// Later modules may make other pictures.
			frames, next := preprocessName(p.Graph), yield
			options, yield = append(options, baton.WithOutputs(frames)), func(result *baton.Result, err error) bool {
				if err == nil {
					result.Output = result.Outputs[frames]
				}
				return next(result, err)
			}
		}
		if p.Ends || slices.ContainsFunc(p.Graph, measuresSeries) {
			options = append(options, baton.WithSeriesEnds())
		}
		if p.Keeper != nil {
			options = append(options, p.Keeper.StreamOptions()...)
		}
		pipeline.Stream(ctx, p.Source, options...)(yield)
	}
}

func preprocessName(graph []modules.Module) string {
	at := slices.IndexFunc(graph, func(module modules.Module) bool {
		_, ok := modules.AsNode(module).Module.(detector.Preprocess)
		return ok
	})
	return modules.NamesOf(graph)[max(at, 0)]
}

func measuresSeries(module modules.Module) bool {
	results, _ := modules.ResultsOf(module) // the sinks refuse a wrong declaration
	return slices.ContainsFunc(results, func(result modules.Result) bool { return result.Series })
}

type producer struct {
	Job

	// These are of the latest result. firstVersion is the run's number for its pipeline's version 0.
	treatment    *treatment
	shown        baton.Settings
	firstVersion int

	record Record // used again for each result

	// The frames of a batch share their origin.
	meta   *frame.Meta
	origin Origin
}

func newProducer(job Job) *producer {
	if job.Settings == nil {
		job.Settings = job.NewSettings()
	}
	return &producer{Job: job}
}

// follow takes up the settings of a result.
func (p *producer) follow(result *baton.Result) {
	number := p.firstVersion + result.Settings.Version
	if p.treatment != nil && number == p.treatment.Version {
		return
	}
	set := settings.Set{Graph: result.Settings.Graph} // of a version that thousands of others have overtaken
	if version := p.Settings.Reached(number); version != nil {
		set = version.Set
	}
	t := &treatment{live: p.Live, maskFile: set.MaskFrom, addedFiles: set.AddedFrom, limitFrom: p.LimitFrom}
	t.Version, t.Graph, t.Geometry = number, runnable(set.Graph), cmp.Or(geometryOf(set.Graph), set.Geometry)
	t.Preprocess, _ = find[detector.Preprocess](set.Graph)
	if first, _ := find[detector.Preprocess](p.Graph); t.Preprocess.Saturation != first.Saturation {
		t.limitFrom = "a change of the settings"
	}
	p.treatment, p.shown, p.meta = t, baton.Settings{Version: number, Graph: shown(set.Graph)}, nil
}

func (p *producer) recordOf(result *baton.Result) *Record {
	p.follow(result)
	result.Settings = p.shown
	if errors.Is(result.Err, detector.ErrNoGeometry) {
		result.Err = fmt.Errorf("%w; %s", result.Err, geometryAdvice)
	}
	record := p.record.reset(result)
	record.treatment = p.treatment
	if meta, ok := result.Input.Meta.(*frame.Meta); ok && meta.Series != nil {
		if meta != p.meta {
			if p.meta, p.origin = meta, p.treatment.originOf(result.Input, meta); (record.Status == sinks.OK || record.Status == sinks.Failed) && !result.EndsSeries {
				p.Settings.Saw(result.Input)
			}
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
	return record
}
