// Package replay plays files of frames as a detector would.
package replay

import (
	"cmp"
	"context"
	"crypto/rand"
	"time"

	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/formats/stream"
)

// readAhead is how many batches are read and encoded while another is sent.
const readAhead = 8

// loopBytes is the size up to which files that are looped are read only once.
const loopBytes = 1 << 30

// Options say how the files are played.
type Options struct {
	// Rate is in frames a second. With 0, frames go as fast as the reader takes them.
	Rate float64

	// Frames is the length of the series, for which the files are cut or looped. 0 plays them once.
	Frames int

	// Skipped, if set, is told of each frame that cannot be read. It is announced, and never sent.
	Skipped func(frame int, cause error)

	// Differs, if set, is told of the first frame whose mask, limit or geometry is not the announced one.
	Differs func(frame int)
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
	options.Frames = cmp.Or(options.Frames, files.Total())
	var room int64
	if options.Frames > files.Total() {
		room = loopBytes
	}
	return play(ctx, sender, id, func() (source, error) { return files.Range(0, 0) }, room, options)
}

func play(ctx context.Context, sender *stream.Sender, id uint64, open func() (source, error), room int64, options Options) (Outcome, error) {
	ctx, cancel := context.WithCancel(ctx)
	reel := &reel{open: open, room: room, length: options.Frames, cues: make(chan chan []cue, readAhead)}
	reel.series, reel.differs = stream.Outgoing{ID: id, UniqueID: rand.Text()}, options.Differs
	if options.Rate > 0 {
		reel.series.Period = time.Duration(float64(time.Second) / options.Rate)
	}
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
