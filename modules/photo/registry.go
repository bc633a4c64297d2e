package photo

import "github.com/pixelbaton/baton/modules"

// Registry returns this package's modules and its blend, for pipeline files.
func Registry() modules.Registry {
	return modules.Registry{Blend: Blend{}, Entries: []modules.Entry{
		{Module: Levels{}, Help: "Scale a raw photo's counts from black to white, and balance its colours."},
		{Module: Highlights{}, Help: "Recover or clip what saturated the sensor."},
		{Module: Demosaic{}, Help: "Give each pixel all three colours."},
		{Module: Denoise{}, Help: "Smooth grain and coloured speckle."},
		{Module: Orient{}, Help: "Turn the picture upright."},
		{Module: Crop{}, Help: "Cut out a rectangle."},
		{Module: Resize{}, Help: "Shrink the picture to fit a box, or scale it."},
		{Module: Exposure{}, Help: "Brighten or darken."},
		{Module: Matrix{}, Help: "Convert the camera's colours to a working profile."},
		{Module: AutoLevels{}, Help: "Stretch the picture from black to white."},
		{Module: Tone{}, Help: "Apply a tone curve and saturation."},
		{Module: LocalContrast{}, Help: "Strengthen or soften broad detail."},
		{Module: Sharpen{}, Help: "Strengthen fine detail."},
		{Module: Mask{}, Help: "Make a mask that the blends of other nodes can take as an input."},
		{Module: Encode{}, Help: "Give the sRGB integers that a file holds."},
	}}
}
