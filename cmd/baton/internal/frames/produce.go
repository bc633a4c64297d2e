package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/gather"
	"github.com/pixelbaton/baton/kernels"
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

	// Pixels and Recall ask for those fields of each record.
	Pixels, Recall bool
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

// Produce gives a record for each frame, in order. An error is the last item.
func Produce(ctx context.Context, system *baton.System, job Job) iter.Seq2[*Record, error] {
	return func(yield func(*Record, error) bool) {
		pipeline, err := system.Pipeline(job.Graph...)
		if err != nil {
			yield(nil, err)
			return
		}
		defer pipeline.Close()
		p := producer{Job: job}
		p.preprocess, _ = find[detector.Preprocess](job.Graph)
		if job.Recall {
			// The keeper must see a group as the one batch that the pipeline will run.
			if frames := GroupOf(job.Graph); frames > 0 {
				groups := gather.New(job.Source, frames)
				defer groups.Abandon()
				job.Source = groups
			}
			p.keeper = newKeeper(job.Source, system, p.preprocess)
			job.Source = p.keeper
		}
		var options []baton.StreamOption
		if job.Pixels {
			options = append(options, baton.WithOutput())
		}
		for result, err := range pipeline.Stream(ctx, job.Source, options...) {
			if err != nil {
				yield(nil, err)
			} else if !yield(p.recordOf(result), nil) {
				return
			}
		}
	}
}

type producer struct {
	Job
	preprocess detector.Preprocess
	keeper     *keeper

	// The frames of a batch share their origin.
	meta   *frame.Meta
	origin Origin
}

func (p *producer) recordOf(result *baton.Result) *Record {
	record := &Record{Frame: result.Frame, Summed: result.Reduced}
	if meta, ok := result.Input.Meta.(*frame.Meta); ok && meta.Series != nil {
		if meta != p.meta {
			p.meta, p.origin = meta, p.originOf(result.Input, meta)
		}
		record.Origin, record.Arrived = p.origin, meta.Arrived
		record.Shot = shotOf(result, meta.Shots)
	}
	for _, step := range result.Steps {
		if step.Fallback != nil {
			record.Fallbacks = append(record.Fallbacks, fmt.Sprintf("%s ran on the CPU: %v", step.Node, step.Fallback))
		}
	}
	if record.Status, record.Cause = fateOf(result.Err); record.Status != OK {
		return record
	}
	record.Device = result.Device
	share := time.Duration(max(result.Input.Frames, 1))
	record.Reading = result.Filling / share
	if len(result.Steps) > 0 {
		record.Decoding = result.Steps[0].Kernels / share
	}
	for _, value := range result.Values() {
		record.measure(value)
	}
	if p.Pixels {
		record.Pixels = kernels.View[int32](result.Output.Bytes)
	}
	if p.keeper != nil {
		record.Recall = func() Recalled { return p.keeper.keep(result) }
	}
	return record
}

func fateOf(err error) (status Status, cause string) {
	switch {
	case err == nil:
		return OK, ""
	case errors.Is(err, baton.ErrMissing):
		status = Missing
	case errors.Is(err, baton.ErrDamaged):
		status = Damaged
	case errors.Is(err, detector.ErrNoGeometry):
		return Failed, err.Error() + "; " + geometryAdvice
	default:
		status = Failed
	}
	return status, strings.TrimPrefix(err.Error(), string(status)+": ")
}

// measure takes a module's value, unless an earlier module gave one of its type.
func (r *Record) measure(value any) {
	switch value := value.(type) {
	case detector.Stats:
		r.Stats = cmp.Or(r.Stats, &value)
	case detector.CRC32:
		r.CRC32 = cmp.Or(r.CRC32, hex32(uint32(value)))
	case detector.SpotList:
		r.Spots = cmp.Or(r.Spots, &value)
	case detector.RadialProfile:
		r.Profile = cmp.Or(r.Profile, plainProfile(value))
	case detector.RegionSums:
		if r.Regions == nil {
			r.Regions = value
		}
	}
}

func hex32(value uint32) string { return fmt.Sprintf("%08x", value) }

func plainProfile(from detector.RadialProfile) *Profile {
	bins := len(from.Bins)
	to := &Profile{
		Unit: from.Unit, Min: from.Min, Max: from.Max,
		Sum: make([]int64, bins), Count: make([]int64, bins), Weight: make([]float64, bins),
	}
	for i, bin := range from.Bins {
		to.Sum[i], to.Count[i], to.Weight[i] = bin.Sum, bin.Count, bin.Weight()
	}
	return to
}
