package moduletest

import (
	"context"
	"image"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// An outcome is what one run made, and how.
type outcome struct {
	image   modules.Image
	samples []float64
	values  []any

	inputBytes int64
	tiles      int
	onGPU      bool
	fallback   error
}

func (c *Case) run(ctx context.Context, system *baton.System) (outcome, error) {
	return c.runOn(ctx, system, []*messages.Batch{c.batch()})
}

func (c *Case) runOn(ctx context.Context, system *baton.System, batches []*messages.Batch) (o outcome, err error) {
	err = c.stream(ctx, system, batches, func(result *baton.Result) {
		o.image, o.values = result.Output.Image, append(o.values, result.Values()...)
		o.samples = append(o.samples, samplesOf(result.Output.Image, result.Output.Bytes)...)
		for _, step := range result.Steps {
			o.tiles, o.onGPU = max(o.tiles, step.Tiles), o.onGPU || step.Device != string(kernels.CPU)
			if len(step.Inputs) > 0 {
				o.inputBytes = max(o.inputBytes, step.Inputs[0].Bytes())
			}
			if step.Fallback != nil {
				o.fallback = step.Fallback
			}
		}
	})
	return o, err
}

func (c *Case) stream(ctx context.Context, system *baton.System, batches []*messages.Batch, visit func(*baton.Result)) error {
	pipe, err := system.Pipeline(c.Module)
	if err != nil {
		return err
	}
	defer pipe.Close()
	var options []baton.StreamOption
	if c.givesPicture() {
		options = append(options, baton.WithOutput())
	}
	for result, err := range pipe.Stream(ctx, formats.Batches(batches...), options...) {
		if err != nil {
			return err
		}
		if result.Err != nil {
			return result.Err
		}
		visit(result)
	}
	return nil
}

func (c *Case) givesPicture() bool {
	graph, err := modules.NewGraph(1, c.Module)
	if err != nil {
		return false
	}
	_, last, _ := graph.Bind(c.Input, image.Rectangle{}) // the run reports any error
	return last > 0
}
