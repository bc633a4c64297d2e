package imaging

import (
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/imaging/internal/points"
	"github.com/pixelbaton/baton/modules/internal/plain"
)

// Channels picks or mixes channels. With no settings it makes a picture grey, by the luma of Rec. 601, and drops its alpha.
type Channels struct {
	Pick []int       `toml:"pick" help:"The channels to give, counted from 0: [1] is green, and [0, 0, 0] makes RGB of grey." min:"0" max:"3"`
	Mix  [][]float64 `toml:"mix" help:"For each channel to give, a weight for each of the input's."`
}

// Validate implements a module's optional method.
func (c Channels) Validate() error {
	if len(c.Pick) > 0 && len(c.Mix) > 0 {
		return errors.New("takes pick or mix, and not both")
	} else if count := len(c.Pick) + len(c.Mix); count > plain.MaxChannels {
		return fmt.Errorf("would give %d channels, and a picture has at most %d", count, plain.MaxChannels)
	}
	return nil
}

// weights has a row for each channel to give.
func (c Channels) weights(given int) (weights []float32, err error) {
	if len(c.Pick)+len(c.Mix) == 0 && given >= 3 {
		return []float32{0.299, 0.587, 0.114, 0}[:given], nil
	} else if len(c.Pick)+len(c.Mix) == 0 {
		c.Pick = []int{0}
	}
	for _, channel := range c.Pick {
		if channel < 0 || channel >= given {
			return nil, fmt.Errorf("picks channel %d, and its input has %d, counted from 0", channel, given)
		}
		weights = append(weights, make([]float32, given)...)
		weights[len(weights)-given+channel] = 1
	}
	for _, row := range c.Mix {
		if len(row) != given {
			return nil, fmt.Errorf("mixes %d channels, and its input has %d", len(row), given)
		}
		for _, weight := range row {
			weights = append(weights, float32(weight))
		}
	}
	return weights, nil
}

func (c Channels) extend(pass *points.Program, inputs []modules.Image, _ int32) (modules.Image, error) {
	out, err := plain.Like(c, inputs, 1)
	if err != nil {
		return out, err
	}
	weights, err := c.weights(out.Channels)
	if out.Sample, out.Channels = plain.Mixed(out.Sample), len(weights)/out.Channels; out.Channels != inputs[0].Channels {
		out.Space = messages.NoSpace
	}
	pass.Add(operation(points.Matrix, out), weights...)
	return out, err
}

// Traits implements a module's optional method.
func (Channels) Traits() modules.Traits { return tiled(0) }

// After implements [modules.Fuser].
func (c Channels) After(earlier modules.Module) modules.Module { return after(earlier, c) }

// Output implements [modules.Module].
func (c Channels) Output(inputs []modules.Image) (modules.Image, error) {
	return chain{c}.Output(inputs)
}

// Plan implements [modules.Module].
func (c Channels) Plan(step *modules.Step) error { return chain{c}.Plan(step) }
