package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
)

type keepFlags struct {
	Keep       string     `placeholder:"NAME_master.h5" help:"Keep frames as an NXmx master and its data files. {series}, {channel} and {shard} in the name stand for those."`
	KeepFrames keepChoice `placeholder:"hits|indexed|all" help:"Which frames to keep: hits, the default, which turns on --spots; indexed, which turns on --index; or all. Those that could not be judged are always kept."`
	KeepOthers share      `placeholder:"SHARE" help:"Keep this share of the other frames too, as a check, such as 1%."`
}

func (f *keepFlags) checkKeep() error {
	switch {
	case f.Keep == "" && *f != keepFlags{}:
		return usagef("--keep-frames and --keep-others need --keep")
	case f.KeepFrames == keepAll && f.KeepOthers != 0:
		return usagef("--keep-frames all leaves no others for --keep-others")
	}
	return nil
}

func (f *keepFlags) choosesFrames() bool { return f.Keep != "" && f.KeepFrames != keepAll }

func (f *keepFlags) keeping(share shard.Share, replace bool) frames.Keeping {
	k := frames.Keeping{Replace: replace}
	k.Path, k.Others = strings.ReplaceAll(f.Keep, "{shard}", strconv.Itoa(share.Index)), float64(f.KeepOthers)
	k.When = map[keepChoice]string{"": frames.WhenHit, keepHits: frames.WhenHit, keepIndexed: frames.WhenIndexed}[f.KeepFrames]
	return k
}

// consumeKeeping is [frames.Consume] with a keeper. Ctrl-C then stops a stream, and what it has received is kept.
func (f *frameFlags) consumeKeeping(ctx context.Context, system *baton.System, place placing, input *frames.Input, job frames.Job, outputs frames.Outputs) error {
	work, release := input.Draining(ctx)
	defer release()
	work, abort := context.WithCancelCause(work)
	defer abort(nil)
	keeping := f.keeping(place.share, f.replace)
	keeper, err := frames.NewKeeper(keeping, job, &outputs, abort)
	if err != nil {
		return usageError{adviseOnName(err)}
	}
	if err := place.claim(keeping.Path); err != nil {
		return errors.Join(err, keeper.Close())
	}
	if job.Keeper, outputs.Keeper = keeper, keeper; place.pool != nil {
		place.pool.Keep = keeper.Keep
	} else if input.Stream != nil {
		keeper.Stop = input.Stream.Stop
	}
	return adviseOnName(frames.Consume(place.produce(work, system, job, outputs.Console), outputs))
}

func adviseOnName(err error) error {
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: give --keep another name, or --force to replace it", err)
	}
	return err
}

type keepChoice string

const keepHits, keepIndexed, keepAll keepChoice = "hits", "indexed", "all"

func (c *keepChoice) UnmarshalText(text []byte) error {
	if *c = keepChoice(strings.ToLower(string(text))); *c != keepHits && *c != keepIndexed && *c != keepAll {
		return fmt.Errorf("%q is not hits, indexed or all", text)
	}
	return nil
}

// A share is a flag such as 0.01 or 1%.
type share float64

func (s *share) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	value, ok := parseFinite(number)
	if percent {
		value /= 100
	}
	if *s = share(value); !ok || value < 0 || value > 1 {
		return fmt.Errorf("%q is not a share from 0 to 1, such as 0.01 or 1%%", text)
	}
	return nil
}
