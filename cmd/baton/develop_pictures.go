package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/develop"
	"github.com/pixelbaton/baton/cmd/baton/internal/shard"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/printable"
	"github.com/pixelbaton/baton/modules"
)

// pictureFlags are those of every command that writes pictures.
type pictureFlags struct {
	Format       string    `group:"Pictures" placeholder:"jpg|png|tif|npy|ppm" help:"The format of the pictures in a folder: jpg for photos of 8 bits, and else tif."`
	Quality      aboveZero `group:"Pictures" placeholder:"1-100" help:"The quality of a JPEG (92)."`
	Force        bool      `group:"Pictures" xor:"existing" help:"Overwrite files that exist."`
	SkipExisting bool      `group:"Pictures" xor:"existing" help:"Skip the inputs whose pictures exist, to resume a batch."`
	photoFlags
}

// photoFlags are those that only raw photos take.
type photoFlags struct {
	Name     string `group:"Pictures" placeholder:"TEMPLATE" help:"Name the photos below --out, as in '{date}/{camera}-{name}'. The other fields are folder, ext, time, year, month, day, make, model, lens and iso."`
	Location bool   `group:"Pictures" help:"Keep the GPS position of raw photos in their pictures."`
}

func (f pictureFlags) destination(path string, usual picture.Format) (develop.Destination, error) {
	d := develop.Destination{
		Path: path, Format: picture.FormatOf("." + f.Format), Usual: usual, Quality: int(f.Quality),
		Force: f.Force, SkipExisting: f.SkipExisting, Location: f.Location,
	}
	switch {
	case f.Format != "" && d.Format == "":
		return d, usagef("--format is %q, and must be jpg, png, tif, npy or ppm", f.Format)
	case f.Quality > 100:
		return d, usagef("--quality is %d, and must be from 1 to 100", f.Quality)
	case f.Name == "":
		return d, nil
	}
	var err error
	if d.Name, err = develop.ParseTemplate(f.Name); err != nil {
		return d, usagef("--name: %w", err)
	}
	return d, nil
}

// findRaws looks into the folders among the inputs, and tells of those that give nothing.
func findRaws(env *environment, inputs []string) (*develop.Found, error) {
	found, err := develop.Find(env.ctx, inputs)
	if err != nil {
		return nil, err
	}
	if len(found.Empty) > 0 {
		env.notef("%s", printable.Text(develop.NoRaws(found.Empty...)))
	}
	return found, nil
}

func planShare(env *environment, destination develop.Destination, graph []modules.Module, inputs []string, share shard.Share) (*develop.Plan, error) {
	plan, err := destination.Plan(env.ctx, inputs, share)
	if errors.As(err, new(develop.Refusal)) {
		return nil, usagef("%s", printable.Text(err.Error()))
	} else if err != nil {
		return nil, err
	}
	if format := plan.Options.Format; destination.Location && (format == picture.PPM || format == picture.NPY) {
		return nil, usagef("a .%s file holds no EXIF, so --location needs .jpg, .png or .tif", format)
	}
	if notice := plan.ProfileNotice(graph); notice != "" {
		env.notef("%s", notice)
	}
	return plan, nil
}

// developAll lists the pictures on stdout as they are written, and the bad files on stderr.
func developAll(env *environment, place *placeFlags, graph []modules.Module, inputs []string, destination develop.Destination) error {
	if len(inputs) == 0 || destination.Path == "" {
		return usagef("name the raw photos or their folders, and with --out a picture or a folder")
	}
	found, err := findRaws(env, inputs)
	if err != nil {
		return err
	}
	destination.Subfolders = found.Subfolders
	plan, err := planShare(env, destination, graph, found.Files, place.Shard)
	if err != nil {
		return err
	}
	tally := pictureTally{env: env, started: time.Now(), noticed: map[string]bool{}, corrections: develop.Noticed{}}
	for _, err := range append(found.Unread, plan.Failures()...) {
		tally.fail(err)
	}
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
	corrections       develop.Noticed
}

func (t *pictureTally) fail(err error) {
	t.failed++
	t.env.notef("%s", printable.Text(err.Error()))
}

func (t *pictureTally) add(outcome develop.Outcome) error {
	for _, notice := range outcome.Fallbacks {
		if !t.noticed[notice] {
			t.noticed[notice] = true
			t.env.notef("%s", notice)
		}
	}
	if outcome.Err != nil {
		t.fail(outcome.Err)
		return nil
	}
	for _, line := range t.corrections.Lines(outcome.Input, outcome.Notices) {
		t.env.notef("%s", line)
	}
	t.developed++
	_, err := fmt.Fprintf(t.env.stdout, "%s\t%dx%d\t%s\t%.1f ms\n",
		printable.Text(outcome.Output), outcome.Width, outcome.Height, outcome.Device, outcome.Computing.Seconds()*1000)
	return err
}

func (t *pictureTally) summarise(plan *develop.Plan) {
	summary := fmt.Sprintf("developed %d of %d in %.2f s", t.developed, len(plan.Jobs), time.Since(t.started).Seconds())
	if skipped := plan.Skipped(); skipped > 0 {
		summary += fmt.Sprintf(", %d there already", skipped)
	}
	if t.failed > 0 {
		summary += fmt.Sprintf(", %d failed", t.failed)
	}
	t.env.notef("%s", summary)
}
