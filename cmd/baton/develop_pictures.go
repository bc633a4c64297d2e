package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/develop"
	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/modules"
)

// pictureFlags are those of every command that writes pictures.
type pictureFlags struct {
	Format       string    `group:"Pictures" placeholder:"jpg|png|tif|npy|ppm" help:"The format of the pictures in a folder: jpg for photos of 8 bits, and else tif."`
	Quality      aboveZero `group:"Pictures" placeholder:"1-100" help:"The quality of a JPEG (92)."`
	Force        bool      `group:"Pictures" xor:"existing" help:"Overwrite files that exist."`
	SkipExisting bool      `group:"Pictures" xor:"existing" help:"Skip the inputs whose pictures exist, to resume a batch."`
}

func (f pictureFlags) destination(path string, usual picture.Format) (develop.Destination, error) {
	d := develop.Destination{
		Path: path, Format: picture.FormatOf("." + f.Format), Usual: usual, Quality: int(f.Quality),
		Force: f.Force, SkipExisting: f.SkipExisting,
	}
	switch {
	case f.Format != "" && d.Format == "":
		return d, usagef("--format is %q, and must be jpg, png, tif, npy or ppm", f.Format)
	case f.Quality > 100:
		return d, usagef("--quality is %d, and must be from 1 to 100", f.Quality)
	}
	return d, nil
}

func planShare(destination develop.Destination, inputs []string, share shard.Share) (*develop.Plan, error) {
	plan, err := destination.PlanShare(inputs, share)
	if err != nil && !errors.Is(err, develop.ErrExists) {
		err = usageError{err}
	}
	return plan, err
}

// developAll lists the pictures on stdout as they are written, and the bad files on stderr.
func developAll(env *environment, place *placeFlags, graph []modules.Module, inputs []string, destination develop.Destination) error {
	if len(inputs) == 0 || destination.Path == "" {
		return usagef("name the raw photos, and with --out a picture or a folder")
	}
	plan, err := planShare(destination, inputs, place.Shard)
	if err != nil {
		return err
	}
	tally := pictureTally{env: env, started: time.Now(), noticed: map[string]bool{}}
	err = place.develop(env, plan, graph, tally.add)
	if err == nil || tally.developed+tally.failed > 0 {
		tally.summarise(plan)
	}
	if err == nil && tally.failed > 0 {
		return errReported
	}
	return err
}

type pictureTally struct {
	env               *environment
	started           time.Time
	developed, failed int
	noticed           map[string]bool
}

func (t *pictureTally) add(outcome develop.Outcome) error {
	for _, notice := range outcome.Fallbacks {
		if !t.noticed[notice] {
			t.noticed[notice] = true
			t.env.notef("%s", notice)
		}
	}
	if outcome.Err != nil {
		t.failed++
		t.env.notef("%v", outcome.Err)
		return nil
	}
	t.developed++
	_, err := fmt.Fprintf(t.env.stdout, "%s\t%dx%d\t%s\t%.1f ms\n",
		outcome.Output, outcome.Width, outcome.Height, outcome.Device, outcome.Computing.Seconds()*1000)
	return err
}

func (t *pictureTally) summarise(plan *develop.Plan) {
	summary := fmt.Sprintf("developed %d of %d in %.2f s", t.developed, len(plan.Jobs), time.Since(t.started).Seconds())
	if skipped := len(plan.Jobs) - len(plan.Pending()); skipped > 0 {
		summary += fmt.Sprintf(", %d there already", skipped)
	}
	if t.failed > 0 {
		summary += fmt.Sprintf(", %d failed", t.failed)
	}
	t.env.notef("%s", summary)
}
