package photo

import (
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/demosaic"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Demosaic turns raw samples into RGB in the camera's colours. A linear DNG passes through.
type Demosaic struct {
	Method string `toml:"method" help:"Best follows edges: RCD for Bayer, and a like method for X-Trans. Bilinear is dcraw's." enum:"best,bilinear" default:"best"`
}

// Traits implements the engine's optional method.
func (d Demosaic) Traits() modules.Traits {
	if d.Method == "bilinear" {
		return modules.Traits{Tiles: true, Overlap: 1}
	}
	return modules.Traits{Tiles: true, Overlap: demosaic.Overlap}
}

// Output implements [modules.Module].
func (d Demosaic) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(d, rawSamples, inputs)
	output.Channels, output.Space = 3, messages.RGB
	return output, err
}

// Plan implements [modules.Module].
func (d Demosaic) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	if in.Channels == 3 {
		return copyInput(step)
	}
	meta := metaOf(in.Image)
	params := &demosaic.Params{Geometry: stepGeometry(step), Filter: meta.filter()}
	var kernel *kernels.Kernel
	switch {
	case d.Method == "bilinear" || min(in.Width, in.Height) < demosaic.Smallest:
	case isBayer(&meta.Camera.Pattern):
		kernel = demosaic.RCD
	case demosaic.SuitsXTrans(&params.Filter):
		kernel = demosaic.XTrans
	}
	if kernel == nil {
		step.Launch(demosaic.Bilinear, params, in, step.Output)
		return nil
	}
	step.Launch(kernel, params, in, step.Output, step.Scratch(demosaic.ScratchBytes(step.Output.Region, step.Target)))
	return nil
}

func isBayer(pattern *raw.Pattern) bool {
	if pattern.Width != 2 || pattern.Height != 2 {
		return false
	}
	x := pattern.At(0, 0) & raw.Green // of the top row's red or blue site
	top, bottom := pattern.At(x, 0), pattern.At(1-x, 1)
	return pattern.At(1-x, 0) == raw.Green && pattern.At(x, 1) == raw.Green && top != bottom && top+bottom == raw.Red+raw.Blue
}
