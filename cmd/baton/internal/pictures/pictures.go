// Package pictures passes a source through a graph of imaging modules, to lines and picture files.
package pictures

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/develop"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sinks"
)

// A Job is one run.
type Job struct {
	Graph  []modules.Module
	Source formats.Source
	Lines  sinks.Sink

	// Raws are the source's files, if they are raw photos.
	Raws []string

	// Plan is nil if no picture is written. Else it has a pending job for each input, or one for them all.
	Plan *develop.Plan

	// Notice drops repeats. It is told of each step that falls back to the CPU and each correction that is left out, and Failure
	// of each picture or file that fails.
	Notice  func(string)
	Failure func(error)
}

// Run gives each picture its line. A bad file does not stop it. Its error is what does, such as a full disk.
func (j Job) Run(ctx context.Context, system *baton.System) error {
	pipeline, err := system.Pipeline(j.Graph...)
	if err != nil {
		return err
	}
	defer pipeline.Close()
	graph, err := modules.NewGraph(1, j.Graph...)
	if err != nil {
		return err
	}
	files, noticed := newFiles(j), develop.Noticed{}
	defer files.abort()
	for result, err := range pipeline.Stream(ctx, j.Source, files.options()...) {
		if err == nil {
			err = files.take(ctx, result)
		}
		if err == nil && !result.Tile && !result.EndsSeries {
			j.tellNotices(graph, result, noticed)
			err = j.report(result)
		}
		if err != nil {
			return err
		}
	}
	return files.finish(ctx)
}

// tellNotices looks at all that the graph makes of a photo, since the last picture may be a mask, or absent.
func (j Job) tellNotices(graph *modules.Graph, result *baton.Result, noticed develop.Noticed) {
	if j.Raws == nil || result.Err != nil {
		return
	}
	stages, _, _ := graph.Bind(result.Input, image.Rectangle{}) // the photo has passed through it
	for _, stage := range stages {
		for _, line := range noticed.Lines(j.Raws[result.Frame], develop.NoticesOf(stage.Output)) {
			j.Notice(line)
		}
	}
}

func (j Job) report(result *baton.Result) error {
	for _, step := range result.Steps {
		if step.Fallback != nil {
			j.Notice(fmt.Sprintf("%s ran on the CPU: %v", step.Node, step.Fallback))
		}
	}
	if result.Err != nil {
		result.Err = advised(result, named(result))
		j.Failure(result.Err)
	}
	return j.Lines.Add(result)
}

// advised adds what the user could do about an error.
func advised(result *baton.Result, err error) error {
	_, isPicture := result.Input.Meta.(*picture.Meta)
	switch shortfall, short := errors.AsType[*baton.Shortfall](err); {
	case short && shortfall.Reason == messages.OverBudget && isPicture && result.Batch.FillRegion == nil:
		return fmt.Errorf("%w: only TIFF in strips or tiles and .npy are read in parts, so raise --host-memory", err)
	case short && shortfall.Reason == messages.OverBudget:
		return fmt.Errorf("%w: raise --host-memory", err)
	case isPicture && errors.Is(err, baton.ErrDamaged) && picture.FormatOf(result.Name) == "":
		return fmt.Errorf("%w (detector frames need a pipeline with preprocess, and raw photos one that develops them)", err)
	}
	return err
}

// named adds the file to an error that is not its source's.
func named(result *baton.Result) error {
	if strings.Contains(result.Err.Error(), result.Name) {
		return result.Err
	}
	return fmt.Errorf("%s: %w", result.Name, result.Err)
}
