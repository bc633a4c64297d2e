package imaging

import (
	"errors"
	"math"
	"slices"

	"github.com/pixelbaton/baton/kernels/raster"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/points"
	"github.com/pixelbaton/baton/modules/imaging/internal/tally"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Threshold makes a mask of uint8, which is 255 where a sample is above a level and else 0. NaN is never chosen.
type Threshold struct {
	Level *float64 `toml:"level" help:"Without it, each picture has its own, by Otsu's method."`
	Below bool     `toml:"below" help:"Choose the samples that are not above it, for dark objects."`
}

// A Level is the one that Otsu's method chose, for all channels together. It is NaN if no sample is finite.
type Level struct {
	Level float64 `result:"level" help:"Otsu's level, if the node has none of its own."`
}

// Traits implements a module's optional method.
func (t Threshold) Traits() modules.Traits {
	if t.Level == nil {
		return whole()
	}
	return tiled(0)
}

// Results implements a module's optional method.
func (t Threshold) Results() []modules.Result {
	if t.Level != nil {
		return nil
	}
	return []modules.Result{{Value: Level{}}}
}

// Validate implements a module's optional method.
func (t Threshold) Validate() error {
	if t.Level != nil && math.IsNaN(*t.Level) {
		return errors.New("its level is not a number")
	}
	return nil
}

// After implements [modules.Fuser].
func (t Threshold) After(earlier modules.Module) modules.Module { return after(earlier, t) }

// Output implements [modules.Module].
func (t Threshold) Output(inputs []modules.Image) (modules.Image, error) {
	return chain{t}.Output(inputs)
}

func (t Threshold) extend(pass *points.Program, inputs []modules.Image, _ int32) (modules.Image, error) {
	out, err := plain.Like(t, inputs, 1)
	if err != nil {
		return out, err
	}
	out.Sample, out.Space, out.Meta = messages.Uint8, messages.NoSpace, plain.Mask{}
	o, sample := operation(points.Above, out), sampleOf(inputs[0])
	if t.Below {
		o.Kind = points.Below
	}
	if least, _ := sample.Range(); t.Level != nil && *t.Level < least && sample != raster.Marked {
		// No key is below that of the least sample.
		if o.Kind = points.Scale; !t.Below {
			o.Offset = points.Chosen
		}
	} else if t.Level != nil {
		o.Level = sample.KeyBelow(*t.Level)
	}
	pass.Add(o)
	return out, nil
}

// Plan implements [modules.Module].
func (t Threshold) Plan(step *modules.Step) error {
	if t.Level != nil {
		return chain{t}.Plan(step)
	}
	in := step.Inputs[0]
	pass, _, err := chain{t}.compile([]modules.Image{in.Image})
	if err != nil {
		return err
	}
	var levels points.Levels
	sample := sampleOf(in.Image)
	levels.Buffer, levels.Stride = tally.OtsuBins(sample).Plan(step, func(counts tally.Counts) any { return levelOf(counts, sample) })
	pass.Launch(step, step.Inputs, step.Output, levels)
	return nil
}

func levelOf(counts tally.Counts, sample raster.Sample) Level {
	if slices.Max(counts.Of) == 0 {
		return Level{math.NaN()}
	}
	return Level{sample.Value(counts.Level)}
}

// Survey implements [modules.Surveyor].
func (t Threshold) Survey(inputs []modules.Image, _ bool) *modules.Survey {
	if t.Level != nil {
		return nil
	}
	sample := sampleOf(inputs[0])
	return counting{tally.OtsuBins(sample), func(counts tally.Counts) (any, modules.Module) {
		counts.Level = counts.Otsu(counts.Of, sample)
		return levelOf(counts, sample), Threshold{Level: new(sample.Value(counts.Level)), Below: t.Below}
	}}.Survey(inputs, false)
}
