package nxmx

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/h5data"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/messages"
)

// Next announces the next frames. They are of one file and one type, and either all located or all
// lost for one cause. Their Fill reads without libhdf5, and leaves bitshuffle-LZ4 chunks as they are.
func (d *Dataset) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	if d.closed {
		return nil, errClosed
	}
	first, err := d.await(ctx)
	if err != nil {
		return nil, err
	}
	d.cover(first)
	b := &batch{meta: frame.Meta{Series: d.current[d.channel], File: first.plan.File, Place: first.place}}
	if first.err == nil && d.ownSeries() {
		if b.meta.Series, first.err = d.frameSeries(); first.err != nil {
			first.plan.Release()
		}
	}
	announced := &messages.Batch{Name: d.path, Sequence: int64(d.frame*len(d.channels) + d.channel), First: d.frame, Err: first.err}
	count := d.gather(b, first, d.batchFrames(pixels, first.err))
	announced.Image = messages.Image{
		Sample: first.sample, Channels: 1, Width: d.width, Height: d.height, Region: image.Rect(0, 0, d.width, d.height),
		Frames: count, Packed: int64(b.size), Meta: &b.meta,
	}
	b.meta.Shots = d.withMonitors(d.experiment.of(d.experiment.skipped+d.frame, count), count)
	b.meta.Place.Originals = d.experiment.originalsOf(d.frame, count)
	b.meta.Index.Reset(count, d.width*d.height, first.sample.Bytes())
	if first.err == nil {
		input.Lend(announced, b.fill, b.release)
	} else {
		b.meta.File = d.path
	}
	if d.channel++; d.channel == len(d.channels) {
		d.frame, d.channel = d.frame+count, 0
	}
	return announced, nil
}

// batchFrames returns the most frames that the next batch may have.
func (d *Dataset) batchFrames(pixels int, lost error) int {
	switch {
	case len(d.channels) > 1 || d.ownSeries():
		return 1
	case lost != nil:
		return frame.MaxBatchFrames
	}
	return min(max(pixels/(d.width*d.height), 1), frame.MaxBatchFrames)
}

// gather adds the first frame to a batch, and up to a limit those after it that are like it.
func (d *Dataset) gather(b *batch, first located, limit int) (count int) {
	limit = min(limit, d.rangeEnd(d.stack)-d.frame)
	if ready := d.monitored(); ready > 0 {
		limit = min(limit, ready)
	}
	if first.err == nil {
		b.slots = make([]slot, 0, limit)
		b.add(first.plan)
	}
	for count = 1; count < limit; count++ {
		next := d.locate(d.frame + count)
		if first.err != nil && next.err != nil && first.err.Error() == next.err.Error() {
			continue
		}
		if first.err != nil || next.err != nil || next.sample != first.sample || next.plan.File != first.plan.File ||
			next.place.Dataset != first.place.Dataset || next.place.Number != first.place.Number+count ||
			!slices.Equal(next.coverage, first.coverage) || !b.add(next.plan) {
			next.plan.Release()
			break
		}
	}
	return count
}

// cover gives the current series the pixels that no source covers in a frame.
func (d *Dataset) cover(next located) {
	if next.err != nil || slices.Equal(next.coverage, d.coverage[d.channel]) {
		return
	}
	series := *d.current[d.channel]
	before := series.Uncovered
	series.Uncovered, d.coverage[d.channel] = next.coverage.Uncovered(d.width, d.height), next.coverage
	if !before.Equal(series.Uncovered) {
		d.current[d.channel] = &series
	}
}

type located struct {
	plan     h5data.Plan
	place    frame.Place
	coverage h5data.Coverage
	sample   messages.Sample
	err      error
}

// locate finds a frame of the current channel.
func (d *Dataset) locate(number int) located {
	plan, place, err := d.plan(number)
	if err != nil {
		return located{sample: d.sample, err: err}
	}
	sample, err := h5data.SampleOf(plan.Type)
	if err != nil {
		err = input.Unsupported(plan.File, err)
	} else if plan.Width != d.width || plan.Height != d.height {
		err = input.Damaged(plan.File, fmt.Errorf("its frames have the shape (%d, %d), and the others (%d, %d)", plan.Height, plan.Width, d.height, d.width))
	}
	if err != nil {
		plan.Release()
		return located{sample: d.sample, err: err}
	}
	return located{plan: plan, place: place, coverage: plan.Coverage(), sample: sample}
}

func (d *Dataset) plan(number int) (plan h5data.Plan, place frame.Place, err error) {
	i := d.stack.find(number)
	p := &d.stack.parts[i]
	if err := cmp.Or(d.overwritten, p.err); err != nil {
		return plan, place, err
	}
	place.Number = (number-p.first)*len(d.channels) + d.channel
	a, planes := p.array, uint64(d.stack.modules)
	if first := uint64(place.Number) * planes; a != nil {
		plan, err = d.reader.Plan(a, first, planes)
	} else if a, err = d.linked(i); err == nil {
		plan, err = d.reader.PlanRef(d.stack.links[i], first, planes)
	}
	if err == nil {
		place.File, place.Dataset, place.Shape = a.File, a.Path, a.Dims[:max(len(a.Dims)-2-len(d.moduleDims), 0)]
	}
	return plan, place, err
}

// linked describes the data set of a link, if it fits the others.
func (d *Dataset) linked(link int) (*h5data.Array, error) {
	switch a, err := d.reader.Array(d.stack.links[link]); {
	case err != nil:
		return nil, err
	case !d.hasModules(a):
		return nil, input.Damaged(a.File, fmt.Errorf("its shape is %s, and the other frames have %s", a.Shape(), d.frameShape()))
	case d.options.Follow == 0 && d.stack.framesIn(a) > d.stack.parts[link].count:
		return nil, input.Damaged(a.File, fmt.Errorf("it holds %d frames, where there is room for %d", d.stack.framesIn(a), d.stack.parts[link].count))
	default:
		return a, nil
	}
}
