package photo

import (
	"math"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// Exposure brightens or darkens a picture.
type Exposure struct {
	Stops float64 `toml:"stops" help:"Each stop doubles the light." min:"-10" max:"10"`
}

// Traits implements the engine's optional method.
func (Exposure) Traits() modules.Traits { return pointwise(messages.RGB) }

// Output implements [modules.Module].
func (e Exposure) Output(inputs []modules.Image) (modules.Image, error) {
	return sameAs(e, colours, inputs)
}

// Plan implements [modules.Module].
func (e Exposure) Plan(step *modules.Step) error {
	gain := math.Exp2(e.Stops)
	return transform(step, diagonal(gain, gain, gain).single())
}
