package photo

import (
	"cmp"
	"slices"

	"github.com/pixelbaton/baton/modules"
)

// Choices are what a preset leaves to its caller.
type Choices struct {
	// Levels sets the white balance.
	Levels Levels

	// Exposure is left out of the pipeline if it is zero.
	Exposure Exposure

	// Resize is left out of the pipeline if it is nil. A view at a scale needs one, if only &Resize{}.
	Resize *Resize

	// Depth is the bits in a sample. It is 8 for [Default] and 16 for [Linear], unless set.
	Depth int
}

// Default returns the modules that make a finished, upright sRGB picture of a raw photo.
// What is slow and seldom changed comes before Resize, so a change of tone redoes only the small picture.
func Default(choices Choices) []modules.Module {
	return slices.Concat(
		[]modules.Module{choices.Levels, Highlights{}, Demosaic{}, Denoise{}, Orient{}},
		choices.optional(),
		[]modules.Module{Matrix{}, Tone{}, LocalContrast{}, Sharpen{}, Encode{Depth: choices.Depth}},
	)
}

// Linear returns the modules that make linear sRGB, unrotated and with clipped highlights, as
// dcraw -w +M -H 0 -q 0 -o 1 -4 -t 0 does. Encode applies the camera's matrix.
func Linear(choices Choices) []modules.Module {
	return slices.Concat(
		[]modules.Module{choices.Levels, Highlights{Method: "clip", Threshold: 1}, Demosaic{Method: "bilinear"}},
		choices.optional(),
		[]modules.Module{Encode{Depth: cmp.Or(choices.Depth, 16), Linear: true}},
	)
}

func (c Choices) optional() (chosen []modules.Module) {
	if c.Resize != nil {
		chosen = append(chosen, *c.Resize)
	}
	if c.Exposure != (Exposure{}) {
		chosen = append(chosen, c.Exposure)
	}
	return chosen
}
