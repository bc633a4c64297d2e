package frames

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
	"github.com/pixelbaton/baton/modules/detector"
)

// A Refusal says that the input cannot give what was asked for.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// vettedFrames is how many of the first frames must show a sweep, or all if there are fewer.
const vettedFrames = 3

// A vetter looks at what the first frames say of themselves, before any is analysed.
type vetter struct {
	graph []modules.Module

	// suits says whether frames can be indexed. It is nil if none are to be.
	suits      func(modules.Image) error
	integrates bool
	notify     func(string)

	// spotless says that frames of floats have been seen to go without spots.
	tried, spotless bool

	placed bool
	frames int
	last   int // the number of the latest
	shots  []frame.Shot
}

// newVetter returns nil for a graph that needs none.
func newVetter(graph []modules.Module, notify func(string)) *vetter {
	if sweep, _ := find[crystal.Sweep](graph); sweep.Index != nil {
		return &vetter{graph: graph, frames: vettedFrames, notify: notify, suits: func(frames modules.Image) error {
			_, err := sweep.Output([]modules.Image{frames})
			return err
		}}
	}
	index, indexes := find[crystal.Index](graph)
	if !indexes && triedFirst(graph) {
		return &vetter{graph: graph, placed: true, frames: vettedFrames, notify: notify}
	} else if !indexes {
		return nil
	}
	_, integrates := find[crystal.Integrate](graph)
	return &vetter{graph: graph, integrates: integrates, notify: notify, suits: func(frames modules.Image) error {
		if _, err := index.Geometry.SetupOf(frames); err != nil {
			return fmt.Errorf("cannot index: %w", err)
		}
		return nil
	}}
}

// Vet returns a [Refusal] if files cannot be analysed as the job's graph would, and takes from that the spots
// that floats go without. Frames that are still to come are vetted as they are read, and with spare they then
// get only a notice.
func (in *Input) Vet(ctx context.Context, job *Job, spare bool, notify func(string)) error {
	v := newVetter(job.Graph, notify)
	if v == nil {
		return nil
	}
	if in.Arriving {
		in.Source = v.watching(in.Source, spare)
		return nil
	}
	files, err := in.Again()
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }() // it was only read
	for !v.done() {
		batch, err := files.Next(ctx, 1)
		if err != nil {
			return v.judgeShots() // the run meets the error itself
		}
		err = v.see(batch)
		if giveBack(batch); err != nil {
			return err
		}
	}
	if v.spotless {
		job.Graph = slices.DeleteFunc(slices.Clone(job.Graph), skipsFloats)
	}
	return nil
}

// Again returns another source of the frames of complete files.
func (in *Input) Again() (*series.Source, error) {
	return in.Files.Range(in.Files.Bounds())
}

func (v *vetter) watching(source formats.Source, spare bool) formats.Source {
	return sourceFunc(func(ctx context.Context, pixels int) (*messages.Batch, error) {
		batch, err := source.Next(ctx, pixels)
		if err != nil {
			return batch, err
		}
		if err = v.see(batch); err != nil && !spare {
			giveBack(batch)
			return nil, err
		} else if err != nil {
			v.tried, v.placed, v.frames = true, true, vettedFrames
			v.notify(err.Error())
		}
		return batch, nil
	})
}

func (v *vetter) done() bool { return v.tried && v.placed && v.frames >= vettedFrames }

func (v *vetter) see(batch *messages.Batch) error {
	meta, _ := batch.Image.Meta.(*frame.Meta)
	if batch.Err != nil || meta == nil || meta.Series == nil {
		return nil
	}
	if !v.tried {
		if err := try(v.graph, batch.Image); err != nil {
			return Refusal{fmt.Errorf("%s: %w", cmp.Or(meta.File, "series "+meta.Series.Name), err)}
		}
		v.tried = true
	}
	if !v.spotless && batch.Image.Sample == messages.Float32 && slices.ContainsFunc(v.graph, skipsFloats) {
		v.spotless = true
		v.notify("the frames hold floats, so no spots are sought in them")
	}
	// A shot with no wavelength says nothing of the others.
	if own := meta.Series; !v.placed && (own.Setup == nil || own.Setup.Beam.Nominal == 0 || own.Geometry.Wavelength != 0) {
		if err := v.suits(batch.Image); errors.Is(err, detector.ErrNoGeometry) {
			return Refusal{fmt.Errorf("%s: %w; %s", meta.File, err, geometryAdvice)}
		} else if err != nil {
			return Refusal{fmt.Errorf("%s: %w", meta.File, err)}
		}
		v.placed = true
	}
	if v.frames >= vettedFrames || v.frames > 0 && batch.First == v.last {
		return nil // the same frame in another channel
	}
	v.frames, v.last, v.shots = v.frames+batch.Image.Frames, batch.First, append(v.shots, meta.Shots...)
	if v.frames < vettedFrames {
		return nil
	}
	return v.judgeShots()
}

// judgeShots refuses to integrate frames of which each starts where the last one stopped turning.
func (v *vetter) judgeShots() error {
	shots := v.shots[:min(len(v.shots), vettedFrames)]
	v.shots = nil
	if len(shots) == 0 || !shots[0].HasAngle || shots[0].Turn == 0 {
		return nil
	}
	turn, sweep := shots[0].Turn, len(shots) > 1
	for i, shot := range shots[1:] {
		sweep = sweep && math.Abs(shot.Angle-shots[i].Angle-turn) < math.Abs(turn)/4
	}
	switch {
	case sweep && v.integrates:
		return Refusal{fmt.Errorf("the frames are a sweep of %.4g° each, and integrating a rotation is not supported: --spots-3d --index indexes it", turn)}
	case sweep:
		v.notify(fmt.Sprintf("the frames are a sweep of %.4g° each, and are indexed one by one as stills: add --spots-3d to index the sweep", turn))
	case v.integrates:
		v.notify(fmt.Sprintf("the sample turns by %.4g° during a frame, and is integrated as if it stood still", turn))
	}
	return nil
}
