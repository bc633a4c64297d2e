package photo

import (
	"errors"
	"math"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Exposure brightens or darkens a picture.
type Exposure struct {
	Stops    float64 `toml:"stops" help:"Each stop doubles the light." min:"-10" max:"10"`
	Auto     bool    `toml:"auto" help:"Start from the exposure that gives a raw photo's scene a usual brightness."`
	Baseline bool    `toml:"baseline" help:"Start from the exposure that a DNG asks for, unless auto is set."`
}

// Traits implements the engine's optional method.
func (Exposure) Traits() modules.Traits { return pointwise(messages.RGB) }

// Output implements [modules.Module].
func (e Exposure) Output(inputs []modules.Image) (modules.Image, error) {
	output, err := sameAs(e, colours, inputs)
	if err == nil && e.Auto && metaOf(output).Camera == nil {
		err = errors.New("auto needs a raw photo")
	}
	return output, err
}

// Plan implements [modules.Module].
func (e Exposure) Plan(step *modules.Step) error {
	gain := math.Exp2(e.stops(metaOf(step.Inputs[0].Image)))
	return transform(step, diagonal(gain, gain, gain).single())
}

func (e Exposure) stops(meta Meta) float64 {
	switch {
	case e.Auto:
		return e.Stops + meta.meter()
	case e.Baseline:
		return e.Stops + meta.corrections().Exposure
	}
	return e.Stops
}
