package photo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/modules"
)

// Choices are what a preset leaves to its caller.
type Choices struct {
	// Levels sets the white balance.
	Levels Levels

	// Lens is left out of [Linear] if it is zero, or names none.
	Lens Lens

	// Straighten and Crop are left out if they are zero.
	Straighten Straighten
	Crop       Crop

	// Exposure is left out of [Linear] if it is zero.
	Exposure Exposure

	// Resize is left out of the pipeline if it is nil. A view at a scale needs one, if only &Resize{}.
	Resize *Resize

	// Depth is the bits in a sample. It is 8 for [Default] and 16 for [Linear], unless set.
	Depth int

	// Profile is the picture's: [SRGB], unless it is [P3].
	Profile Profile
}

// Default returns the modules that make a finished, upright picture of a raw photo.
// What is slow and seldom changed comes before Resize, so a change of tone redoes only the small picture.
func Default(choices Choices) []modules.Module {
	choices.Exposure.Baseline = true
	return slices.Concat(
		[]modules.Module{Repair{}, choices.levels(), Highlights{}, Shading{}, Demosaic{}, Denoise{FollowISO: true}, choices.Lens, Frame{}, Orient{}},
		choices.optional(),
		[]modules.Module{
			Matrix{Profile: cmp.Or(choices.Profile, SRGB)}, Tone{Contrast: 1.6, Grey: 0.1, Colours: "keep"},
			LocalContrast{}, Sharpen{}, Encode{Depth: choices.Depth, Profile: choices.Profile},
		},
	)
}

// Linear returns the modules that make linear sRGB, unrotated and with clipped highlights, as
// dcraw -w +M -H 0 -q 0 -o 1 -4 -t 0 does. Encode applies the camera's matrix.
func Linear(choices Choices) []modules.Module {
	sensor := []modules.Module{choices.levels(), Highlights{Method: "clip", Threshold: 1}, Demosaic{Method: "bilinear"}}
	if choices.Lens != (Lens{}) && !strings.EqualFold(choices.Lens.Name, "none") {
		sensor = append(slices.Insert(sensor, 2, modules.Module(Shading{})), choices.Lens)
	}
	return slices.Concat(sensor, choices.optional(), []modules.Module{Encode{Depth: cmp.Or(choices.Depth, 16), Linear: true, Profile: choices.Profile}})
}

func (c Choices) levels() Levels {
	c.Levels.Unrecorded = cmp.Or(c.Levels.Unrecorded, "mean")
	return c.Levels
}

func (c Choices) optional() (chosen []modules.Module) {
	if c.Straighten != (Straighten{}) {
		chosen = append(chosen, c.Straighten)
	}
	if c.Crop != (Crop{}) {
		chosen = append(chosen, c.Crop)
	}
	if c.Resize != nil {
		chosen = append(chosen, *c.Resize)
	}
	if c.Exposure != (Exposure{}) {
		chosen = append(chosen, c.Exposure)
	}
	return chosen
}
