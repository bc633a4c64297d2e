package main

import (
	"context"
	"errors"
	"slices"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/develop"
	"github.com/pixelbaton/baton/cmd/baton/internal/frames"
	"github.com/pixelbaton/baton/cmd/baton/internal/pictures"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/printable"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/pipefile"
	"github.com/pixelbaton/baton/sinks"
)

// runPictures runs a graph with imaging modules, on inputs of a kind.
func (c *runCommand) runPictures(env *environment, graph []modules.Module, kind inputKind) (err error) {
	if err := c.checkForPictures(graph, kind); err != nil {
		return err
	}
	job := pictures.Job{Graph: graph}
	failed, noticed := false, map[string]bool{}
	job.Notice = func(notice string) {
		if !noticed[notice] {
			noticed[notice] = true
			env.notef("%s", printable.Text(notice))
		}
	}
	job.Failure = func(err error) {
		failed = true
		job.Notice(err.Error())
	}
	defer func() {
		if err == nil && failed {
			err = errReported
		}
	}()
	found, err := c.findPictures(env, kind)
	if err != nil {
		return err
	}
	var inputs []string
	if job.Plan, inputs, err = c.planPictures(env, graph, found, kind); err != nil {
		return err
	}
	unread := found.Unread
	if job.Plan != nil {
		unread = append(unread, job.Plan.Failures()...)
	}
	for _, err := range unread {
		job.Failure(err)
	}
	if len(inputs) == 0 {
		return nil
	}
	source, closeSource, err := c.openPictures(env.ctx, graph, inputs, kind)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeSource()) }()
	if job.Lines, err = sinks.NewLines(env.stdout, c.lineFormat(), graph, sinks.LineOptions{File: true}); err != nil {
		return err
	}
	if job.Source = source; kind == rawPhotos {
		job.Raws = inputs
	}
	return errors.Join(c.withSystem(env, func(system *baton.System) error { return job.Run(env.ctx, system) }), job.Lines.Close())
}

// findPictures puts the files of each folder among the inputs in its place.
func (c *runCommand) findPictures(env *environment, kind inputKind) (*develop.Found, error) {
	switch kind {
	case rawPhotos:
		return findRaws(env, c.Inputs)
	case pictureFiles:
		files, err := pictures.Expand(c.Inputs)
		return &develop.Found{Files: files}, err
	}
	return &develop.Found{Files: c.Inputs}, nil
}

func (c *runCommand) checkForPictures(graph []modules.Module, kind inputKind) error {
	allowed := frameFlags{Out: c.Out, JSON: c.JSON, CSV: c.CSV}
	if kind == detectorFrames {
		allowed.Frames = c.Frames
	}
	place, err := c.placing()
	switch {
	case err != nil:
		return err
	case kind == detectorFrames && (c.hasFrameFlagsBeyond(allowed) || slices.ContainsFunc(c.Inputs, frames.IsStream)):
		return usagef("--out %s writes pictures, so it takes no live stream, and no other output but the lines: run those apart", c.Out)
	case kind != detectorFrames && (c.hasFrameFlagsBeyond(allowed) || c.Mask != "" || c.AddMask != nil):
		return usagef("%s has no preprocess, so the flags for detector frames do not apply", c.Pipeline)
	case kind != rawPhotos && c.photoFlags != (photoFlags{}):
		return usagef("%s develops no raw photos, so --name and --location do not apply", c.Pipeline)
	case place.pool != nil:
		return usagef("workers neither read nor write the pictures of %s: run it here, or with --shard on files that stand alone", c.Pipeline)
	case !place.share.Whole() && (kind == detectorFrames || slices.ContainsFunc(graph, isOrdered)):
		return usagef("--shard would part the frames that %s takes together", c.Pipeline)
	case c.Out != "" && !pictures.GivesPicture(graph):
		return usagef("%s only measures, so it has no picture for --out: redirect stdout, with --csv or --json", c.Pipeline)
	case c.Out == "" && !pictures.Measures(graph):
		return usagef("%s measures nothing: name a picture or a folder with --out", c.Pipeline)
	case c.Out == "" && c.pictureFlags != (pictureFlags{}):
		return usagef("--format, --quality, --name, --location, --force and --skip-existing need --out")
	}
	return nil
}

func isOrdered(module modules.Module) bool {
	return modules.TraitsOf(modules.AsNode(module).Module).Ordered
}

// planPictures returns the plan of the files to write, if any, and the inputs that are left to do.
func (c *runCommand) planPictures(env *environment, graph []modules.Module, found *develop.Found, kind inputKind) (*develop.Plan, []string, error) {
	inputs := found.Files
	if c.Out == "" {
		first, end := c.Shard.Of(len(inputs))
		return nil, inputs[first:end], nil
	}
	destination, err := c.destination(c.Out, picture.TIFF)
	if err != nil {
		return nil, nil, err
	}
	joined := kind == detectorFrames || pictures.Summarises(graph)
	if c.SkipExisting && !joined && slices.ContainsFunc(graph, isOrdered) {
		return nil, nil, usagef("--skip-existing would leave out frames that %s remembers", c.Pipeline)
	}
	destination.Spared = slices.Concat(inputs, pipefile.FilesOf(graph), c.addedFiles(), []string{c.Mask})
	named := inputs
	if destination.Subfolders = found.Subfolders; joined {
		named, destination.Subfolders = inputs[:min(len(inputs), 1)], nil
	}
	plan, err := planShare(env, destination, graph, named, c.Shard)
	if err != nil {
		return nil, nil, err
	}
	pending := plan.Pending()
	if skipped := plan.Skipped(); skipped > 0 {
		env.notef("%d of %d there already", skipped, len(plan.Jobs))
	}
	if joined && len(pending) > 0 {
		return plan, inputs, nil
	}
	return plan, develop.InputsOf(pending), nil
}

func (c *runCommand) openPictures(ctx context.Context, graph []modules.Module, inputs []string, kind inputKind) (_ formats.Source, close func() error, _ error) {
	leave := func() error { return nil }
	switch kind {
	case pictureFiles:
		return picture.Open(inputs...), leave, nil
	case rawPhotos:
		source, err := raw.Open(inputs...)
		return source, leave, err
	}
	job := frames.Job{Graph: graph}
	files, err := series.Open(ctx, inputs, series.Options{
		First: c.Frames.first, End: c.Frames.end, Mask: job.Mask(), MaskFrom: c.Mask, Monitors: new(frames.MonitorsOf(graph)),
	})
	if err != nil {
		return nil, nil, err
	}
	return files, files.Close, nil
}
