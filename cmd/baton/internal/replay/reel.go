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

	// joined is what is sent for the last series that had uncovered pixels.
	uncovered, joined *frame.Series
}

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
	for r.next < r.length {
		if err := r.readOnce(ctx); err != nil {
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

func (r *reel) readOnce(ctx context.Context) (err error) {
	source, err := r.open()
	if err != nil {
		return err
	}
	var encoders sync.WaitGroup
	defer func() {
		encoders.Wait()
		err = errors.Join(err, source.Close())
	}()
	var taken lap
	for first := r.next; r.next < r.length; {
		batch, err := source.Next(ctx, 1)
		switch {
		case errors.Is(err, io.EOF) && r.next == first:
			return errNoFrames
		case errors.Is(err, io.EOF):
			r.series.Delay += taken.duration(r.series.Period)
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
		outgoing, number, count, ready := r.series, r.next, min(batch.Image.Frames, r.length-r.next), make(chan []cue, 1)
		r.cues <- ready
		encoders.Go(func() { ready <- encode(outgoing, batch, number, count) })
		if r.next += count; ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return nil
}

// encode reads the first frames of a batch and makes their messages, numbered from first.
func encode(series stream.Outgoing, batch *messages.Batch, first, count int) []cue {
	if batch.Done != nil {
		defer batch.Done()
	}
	all, errs := series.Images(first, count, batch)
	cues := make([]cue, count)
	for i := range cues {
		cues[i] = cue{number: first + i, message: all[i], err: errs[i]}
	}
	return cues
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
