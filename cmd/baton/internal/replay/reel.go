package replay

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/messages"
)

type source interface {
	formats.Source
	io.Closer
}

// A reel turns files into cues, in order.
type reel struct {
	open    func() (source, error)
	series  stream.Outgoing
	cues    chan chan []cue
	differs func(frame int)

	announced    *frame.Series
	length, next int

	encoders sync.WaitGroup

	// kept has the batches of files that are looped, if they fit in room. lapTime is the time that they cover.
	kept    []keptBatch
	room    int64
	lapTime time.Duration

	// joined is what is sent for the last series that had uncovered pixels.
	uncovered, joined *frame.Series
}

type keptBatch struct {
	held   *stream.Held
	frames int
}

// keptOverhead is charged for each kept batch on top of its bytes.
const keptOverhead = 8 << 10

// sendable returns a series whose mask also holds the uncovered pixels, for which a stream has no place.
func (r *reel) sendable(series *frame.Series) *frame.Series {
	if series.Uncovered == nil {
		return series
	}
	if series != r.uncovered {
		r.uncovered, r.joined = series, new(*series)
		r.joined.Mask, r.joined.Uncovered = series.Mask.Union(series.Uncovered), nil
	}
	return r.joined
}

func (r *reel) read(ctx context.Context) error {
	if err := r.announce(ctx); err != nil {
		return err
	}
	for ; r.next < r.length; r.series.Delay += r.lapTime {
		for _, batch := range r.kept {
			if r.next < r.length && ctx.Err() == nil {
				r.cue(batch, false)
			}
		}
		err := ctx.Err()
		if r.kept == nil {
			err = r.readOnce(ctx)
		}
		if err != nil {
			return err
		}
	}
	return r.cueOne(r.series.End())
}

func (r *reel) cueOne(message stream.Message, err error) error {
	if err == nil {
		ready := make(chan []cue, 1)
		ready <- []cue{{number: notAFrame, message: message}}
		r.cues <- ready
	}
	return err
}

var errNoFrames = errors.New("there are no frames to play")

// announce cues the start message. It takes its settings from the first frame that is not lost, within
// reason, and its steps in time and angle from the first two.
func (r *reel) announce(ctx context.Context) (err error) {
	const searched = 100
	source, err := r.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	var like messages.Image
	var shots []frame.Shot
	for seen, found := 0, false; seen < 2 || !found && seen < searched; {
		batch, err := source.Next(ctx, 1)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		meta, ok := batch.Image.Meta.(*frame.Meta)
		if ok && !found && (like.Meta == nil || batch.Err == nil) {
			like, found = batch.Image, batch.Err == nil
		}
		if ok && len(shots) == seen {
			shots = append(shots, meta.Shots...)
		}
		if seen += batch.Image.Frames; batch.Done != nil {
			batch.Done()
		}
	}
	if like.Meta == nil {
		return errNoFrames
	}
	r.announced = r.sendable(like.Meta.(*frame.Meta).Series)
	r.series.Channel, like.Meta = cmp.Or(r.announced.Channel, "threshold_1"), &frame.Meta{Series: r.announced, Shots: shots}
	return r.cueOne(r.series.Begin(like, r.length))
}

// readOnce plays the files, and keeps their batches if they all fit.
func (r *reel) readOnce(ctx context.Context) (err error) {
	source, err := r.open()
	if err != nil {
		return err
	}
	defer func() {
		r.encoders.Wait()
		err = errors.Join(err, source.Close())
	}()
	var taken lap
	var kept []keptBatch
	for first := r.next; r.next < r.length; {
		batch, err := source.Next(ctx, 1)
		switch {
		case errors.Is(err, io.EOF) && r.next == first:
			return errNoFrames
		case errors.Is(err, io.EOF):
			r.kept, r.lapTime = kept, taken.duration(r.series.Period)
			return nil
		case err != nil:
			return err
		}
		if meta, ok := batch.Image.Meta.(*frame.Meta); ok {
			meta.Series = r.sendable(meta.Series)
			if taken.add(meta.Shots); batch.Err == nil {
				r.compare(meta.Series)
			}
		}
		held := keptBatch{stream.Hold(batch), batch.Image.Frames}
		if r.room -= batch.Image.Bytes() + keptOverhead; r.room >= 0 {
			kept = append(kept, held)
		} else {
			kept = nil
		}
		if r.cue(held, r.room < 0); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// cue makes the messages of a batch's frames, as far as the series goes.
func (r *reel) cue(batch keptBatch, release bool) {
	series, first, count, ready := r.series, r.next, min(batch.frames, r.length-r.next), make(chan []cue, 1)
	r.next += count
	r.cues <- ready
	r.encoders.Go(func() {
		all, errs := series.Images(first, count, batch.held)
		if release {
			batch.held.Release()
		}
		cues := make([]cue, count)
		for i := range cues {
			cues[i] = cue{number: first + i, message: all[i], err: errs[i]}
		}
		ready <- cues
	})
}

// compare tells of the first frame for which the start message's standard fields do not hold. Those
// give no geometry for frames that each have their own.
func (r *reel) compare(own *frame.Series) {
	first := r.announced
	if r.differs == nil || own == first {
		return
	}
	placed := own.Geometry == first.Geometry || first.Setup != nil && first.Setup.Beam.Nominal != 0
	if !placed || !own.Mask.Equal(first.Mask) || own.Limit != first.Limit {
		r.differs(r.next)
		r.differs = nil
	}
}

// A lap is the time that one playing of the files covers.
type lap struct {
	first, last time.Time
	exposure    time.Duration
	shots       int
}

func (l *lap) add(shots []frame.Shot) {
	for _, shot := range shots {
		if shot.Start.IsZero() {
			continue
		}
		if l.shots++; l.shots == 1 {
			l.first = shot.Start
		}
		l.last, l.exposure = shot.Start, shot.Exposure
	}
}

// duration runs to where one more frame would begin.
func (l *lap) duration(period time.Duration) time.Duration {
	if span := l.last.Sub(l.first); span > 0 {
		return span + span/time.Duration(l.shots-1)
	}
	return time.Duration(l.shots) * max(l.exposure, period, time.Millisecond)
}
