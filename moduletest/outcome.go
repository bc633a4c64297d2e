package moduletest

import (
	"context"
	"fmt"
	"image"
	"math"
	"reflect"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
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

func (c *Case) run(ctx context.Context, system *baton.System) (o outcome, err error) {
	err = c.stream(ctx, system, func(result *baton.Result) {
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

func (c *Case) stream(ctx context.Context, system *baton.System, visit func(*baton.Result)) error {
	pipe, err := system.Pipeline(c.Module)
	if err != nil {
		return err
	}
	defer pipe.Close()
	var options []baton.StreamOption
	if c.givesPicture() {
		options = append(options, baton.WithOutput())
	}
	for result, err := range pipe.Stream(ctx, formats.Batches(c.batch()), options...) {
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

func (o outcome) matches(want outcome, tolerance float64) error {
	for i, sample := range o.samples {
		if other := want.samples[i]; sample != other && !(math.Abs(sample-other) <= tolerance) && !(math.IsNaN(sample) && math.IsNaN(other)) {
			pixel, area := i/o.image.Channels, o.image.Region
			return fmt.Errorf("channel %d at x %d, y %d is %v, not %v",
				i%o.image.Channels, area.Min.X+pixel%area.Dx(), area.Min.Y+pixel/area.Dx()%area.Dy(), sample, other)
		}
	}
	if tolerance == 0 && !reflect.DeepEqual(o.values, want.values) {
		return fmt.Errorf("measures %v, not %v", o.values, want.values)
	}
	return nil
}
