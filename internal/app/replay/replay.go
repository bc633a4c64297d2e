// Package replay plays files of frames as a detector would.
package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/messages"
)

// readAhead is how many batches are read and encoded while another is sent.
const readAhead = 8

// Options say how the files are played.
type Options struct {
	// Rate is in frames a second. With 0, frames go as fast as the reader takes them.
	Rate float64

	// Frames is the length of the series, for which the files are cut or looped. 0 plays them once.
	Frames int

	// Skipped, if set, is told of each frame that cannot be read. It is announced, and never sent.
	Skipped func(frame int, cause error)
}

// Outcome counts what was played.
type Outcome struct {
	Sent, Skipped int

	// Elapsed runs from when a reader took the start message.
	Elapsed time.Duration
}

// A cue is a frame's message, or why it has none.
type cue struct {
	number  int
	message stream.Message
	err     error
}

// Play sends one series.
func Play(ctx context.Context, sender *stream.Sender, id uint64, files *series.Source, options Options) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	reel := &reel{files: files, length: cmp.Or(options.Frames, files.Total()), cues: make(chan chan []cue, readAhead)}
	reel.series = stream.Outgoing{ID: id, UniqueID: rand.Text()}
	var readErr error
	go func() {
		defer close(reel.cues)
		readErr = reel.read(ctx)
	}()
	player := player{sender: sender, options: options}
	var err error
	for pending := range reel.cues {
		for _, c := range <-pending {
			if err == nil {
				err = player.play(ctx, c)
			} else if c.err == nil {
				c.message.Discard()
			}
		}
		if err != nil {
			cancel()
		}
	}
	cancel()
	return player.Outcome, cmp.Or(err, readErr)
}

// notAFrame is the number of the cues for the start and the end.
const notAFrame = -1

type player struct {
	Outcome
	sender  *stream.Sender
	options Options
	began   time.Time
}

func (p *player) play(ctx context.Context, c cue) error {
	if c.err != nil {
		p.Skipped++
		if p.options.Skipped != nil {
			p.options.Skipped(c.number, c.err)
		}
		return nil
	}
	if p.options.Rate > 0 && c.number > 0 {
		due := p.began.Add(time.Duration(float64(c.number) / p.options.Rate * float64(time.Second)))
		select {
		case <-time.After(time.Until(due)):
		case <-ctx.Done():
		}
	}
	if err := p.sender.Send(ctx, c.message); err != nil {
		return err
	}
	if c.number != notAFrame {
		p.Sent++
	}
	if p.began.IsZero() {
		p.began = time.Now()
	}
	p.Elapsed = time.Since(p.began)
	return nil
}

// A reel turns files into cues, in order.
type reel struct {
	files  *series.Source
	series stream.Outgoing
	cues   chan chan []cue

	length, next int
}

func (r *reel) read(ctx context.Context) error {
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

func (r *reel) readOnce(ctx context.Context) (err error) {
	source, err := r.files.Range(0, 0)
	if err != nil {
		return err
	}
	var encoders sync.WaitGroup
	defer func() {
		encoders.Wait()
		err = errors.Join(err, source.Close())
	}()
	for first := r.next; r.next < r.length; {
		batch, err := source.Next(ctx, 1)
		switch {
		case errors.Is(err, io.EOF) && r.next == first:
			return errors.New("there are no frames to play")
		case errors.Is(err, io.EOF):
			return nil
		case err == nil:
			err = cmp.Or(ctx.Err(), r.announce(batch.Image))
		}
		if err != nil {
			return err
		}
		number, count, ready := r.next, min(batch.Image.Frames, r.length-r.next), make(chan []cue, 1)
		r.cues <- ready
		encoders.Go(func() { ready <- encode(r.series, batch, number, count) })
		r.next += count
	}
	return nil
}

// announce cues the start message, which takes its settings from the first frame.
func (r *reel) announce(image messages.Image) error {
	if r.next > 0 {
		return nil
	}
	r.series.Channel = cmp.Or(image.Meta.(*frame.Meta).Series.Channel, "threshold_1")
	return r.cueOne(r.series.Start(image, r.length))
}
