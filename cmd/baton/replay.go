package main

import (
	"errors"
	"time"

	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/internal/app/frames"
	"github.com/pixelbaton/baton/internal/app/replay"
	"github.com/pixelbaton/baton/internal/sys/zmq"
)

type replayCommand struct {
	Inputs []string `arg:"" name:"input" help:"An HDF5 master or data file, or CBF or TIFF files."`

	Bind   string    `required:"" placeholder:"ADDRESS" help:"Where readers connect. A bare port listens on loopback."`
	Rate   positive  `placeholder:"HZ" help:"Frames a second. The default is as fast as the reader takes them."`
	Count  aboveZero `placeholder:"N" help:"Frames in a series, for which the input is cut or looped."`
	Series aboveZero `placeholder:"N" default:"1" help:"How many series to play (1)."`
}

// replayLinger is how long a slow reader has to take the last messages.
const replayLinger = 10 * time.Minute

func (c *replayCommand) Run(env *environment) error {
	open := func() (replay.Source, int, error) {
		input, err := frames.OpenFiles(env.ctx, c.Inputs, series.Options{})
		if err != nil {
			return nil, 0, err
		}
		return input, input.Total, nil
	}
	if err := zmq.KeepFreedMemory(); err != nil {
		return err
	}
	sender, err := stream.Listen(c.Bind)
	if err != nil {
		return err
	}
	env.notef("playing on %s", sender.Address())
	err = c.play(env, sender, open)
	linger := replayLinger
	if err != nil && !errors.Is(err, errReported) {
		linger = 0
	}
	return errors.Join(err, sender.Close(linger))
}

func (c *replayCommand) play(env *environment, sender *stream.Sender, open replay.Recording) (incomplete error) {
	options := replay.Options{Rate: float64(c.Rate), Frames: int(c.Count), Skipped: func(frame int, cause error) {
		if incomplete == nil {
			env.notef("frame %d is not sent: %v", frame, cause)
		}
		incomplete = errReported
	}}
	for number := range uint64(c.Series) {
		outcome, err := replay.Play(env.ctx, sender, number+1, open, options)
		if err != nil {
			return err
		}
		env.notef("series %d: sent %d of %d frames in %v", number+1, outcome.Sent, outcome.Sent+outcome.Skipped, outcome.Elapsed.Round(time.Millisecond))
	}
	return incomplete
}
