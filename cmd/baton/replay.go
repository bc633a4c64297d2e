package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/replay"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/formats/stream"
)

type replayCommand struct {
	Inputs []string `arg:"" name:"input" help:"An HDF5 master or data file, or CBF, TIFF, EDF or SMV files."`

	Bind   string    `required:"" placeholder:"ADDRESS" help:"Where readers connect. A bare port listens on loopback."`
	Rate   positive  `placeholder:"HZ" help:"Frames a second. The default is as fast as the reader takes them."`
	Count  aboveZero `placeholder:"N" help:"Frames in a series, for which the input is cut or looped."`
	Series aboveZero `placeholder:"N" default:"1" help:"How many series to play (1)."`
}

// replayLinger is how long a slow reader has to take the last messages.
const replayLinger = 10 * time.Minute

func (c *replayCommand) Run(env *environment) error {
	files, err := series.Open(env.ctx, c.Inputs, series.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	if files.HasChannels() {
		return fmt.Errorf("%s has several channels, and only one can be played", files.Title())
	}
	for _, warning := range files.Warnings() {
		env.notef("%s", warning)
	}
	sender, err := stream.Listen(c.Bind)
	if err != nil {
		return err
	}
	env.notef("playing on %s", sender.Address())
	err = c.play(env, sender, files)
	linger := replayLinger
	if err != nil && !errors.Is(err, errReported) {
		linger = 0
	}
	return errors.Join(err, unlessInterrupted(env.ctx, closeGrace, func() error { return sender.Close(linger) }))
}

func (c *replayCommand) play(env *environment, sender *stream.Sender, files *series.Source) (incomplete error) {
	options := replay.Options{Rate: float64(c.Rate), Frames: int(c.Count), Skipped: func(frame int, cause error) {
		if incomplete == nil {
			env.notef("frame %d is not sent: %v", frame, cause)
		}
		incomplete = errReported
	}}
	options.Differs = func(frame int) {
		env.notef("frame %d has another mask, limit or geometry than the start message gives, and only a receiving Baton is told", frame)
	}
	for number := range uint64(c.Series) {
		outcome, err := replay.Play(env.ctx, sender, number+1, files, options)
		if err != nil {
			return err
		}
		options.Differs = nil
		env.notef("series %d: sent %d of %d frames in %v", number+1, outcome.Sent, outcome.Sent+outcome.Skipped, outcome.Elapsed.Round(time.Millisecond))
	}
	return incomplete
}
