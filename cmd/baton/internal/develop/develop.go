// Package develop passes raw files through a graph of photo modules and writes the pictures.
package develop

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
)

// An Outcome is what became of one job.
type Outcome struct {
	Input, Output string
	Err           error // names the file

	Width, Height int
	Device        string

	// Computing is the time of the modules' kernels and copies, without reading or writing files.
	Computing time.Duration

	// Fallbacks say which steps ran on the CPU instead of a GPU, and why.
	Fallbacks []string

	// Notices say which corrections were left out.
	Notices []string
}

// Run develops the jobs that are not skipped, and reports on each in order. A bad file does not stop
// it. Its error is what does, such as a full disk or the end of the context.
func (p *Plan) Run(ctx context.Context, system *baton.System, graph []modules.Module, report func(Outcome) error) error {
	encode, err := Encoding(graph)
	jobs := p.Pending()
	if err != nil || len(jobs) == 0 {
		return err
	}
	source, err := raw.Open(InputsOf(jobs)...)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.Folder, 0o777); err != nil {
		return err
	}
	pipeline, window, err := connect(system, graph)
	if err != nil {
		return err
	}
	defer pipeline.Close()
	for result, err := range pipeline.Stream(ctx, source, baton.WithOutput(), baton.WithWindow(window)) {
		if err != nil {
			return err
		}
		outcome := outcomeOf(jobs[result.Frame], result)
		if outcome.Err == nil {
			outcome.Err = os.MkdirAll(filepath.Dir(outcome.Output), 0o777)
		}
		if outcome.Err == nil {
			outcome.Err = encode.Picture(result.Input, result.Output.Image, result.Output.Bytes).Save(ctx, outcome.Output, p.Options)
		}
		if ctx.Err() != nil && outcome.Err != nil || StopsAll(outcome.Err) {
			return outcome.Err
		}
		if err := report(outcome); err != nil {
			return err
		}
	}
	return nil
}

// InputsOf lists the inputs of some jobs.
func InputsOf(jobs []Job) []string {
	inputs := make([]string, len(jobs))
	for i, job := range jobs {
		inputs[i] = job.Input
	}
	return inputs
}

// connect fits the graph to the devices. The window keeps each busy while one picture is written.
func connect(system *baton.System, graph []modules.Module) (pipeline *baton.Pipeline, window int, err error) {
	devices, err := system.Usage()
	if err != nil {
		return nil, 0, err
	}
	if hostOnly := len(devices) == 1; hostOnly {
		graph = photo.Fuse(graph)
	}
	pipeline, err = system.Pipeline(graph...)
	return pipeline, len(devices) + 1, err
}

func outcomeOf(job Job, result *baton.Result) Outcome {
	size := result.Output.Image
	outcome := Outcome{
		Input: job.Input, Output: job.Output, Err: result.Err, Width: size.Width, Height: size.Height,
		Device: result.Device, Computing: result.Fetching, Notices: NoticesOf(size),
	}
	if loaded := result.Input.Meta != nil; loaded && result.Err != nil {
		outcome.Err = fmt.Errorf("%s: %w", job.Input, result.Err)
	}
	for _, step := range result.Steps {
		outcome.Computing += step.Allocating + step.Busy
		if step.Fallback != nil {
			outcome.Fallbacks = append(outcome.Fallbacks, fmt.Sprintf("%s ran on the CPU: %v", step.Node, step.Fallback))
		}
	}
	return outcome
}

// StopsAll reports whether every later picture would fail in the same way.
func StopsAll(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EROFS)
}
