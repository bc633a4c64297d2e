package photo

import "github.com/pixelbaton/baton/modules"

// Registry returns this package's modules and its blend, for pipeline files.
func Registry() modules.Registry {
	return modules.Registry{Blend: Blend{}, Entries: []modules.Entry{
		{Module: Repair{}, Help: "Replace a sensor's bad and hot photosites."},
		{Module: Levels{}, Help: "Scale a raw photo's counts from black to white, and balance its colours."},
		{Module: Highlights{}, Help: "Recover or clip what saturated the sensor."},
		{Module: Shading{}, Help: "Brighten dark corners as a DNG says."},
		{Module: Demosaic{}, Help: "Give each pixel all three colours."},
		{Module: Denoise{}, Help: "Smooth grain and coloured speckle."},
		{Module: Lens{}, Help: "Undo a lens's distortion, lateral colour and vignetting."},
		{Module: Frame{}, Help: "Keep a DNG's default crop, and make the pixels square."},
		{Module: Orient{}, Help: "Turn the picture upright."},
		{Module: Straighten{}, Help: "Turn the picture a little, and cut off the empty corners."},
		{Module: Crop{}, Help: "Cut out a rectangle."},
		{Module: Resize{}, Help: "Shrink the picture to fit a box, or scale it."},
		{Module: Exposure{}, Help: "Brighten or darken."},
		{Module: Matrix{}, Help: "Convert the camera's colours to a working profile."},
		{Module: AutoLevels{}, Help: "Stretch the picture from black to white."},
		{Module: Tone{}, Help: "Apply a tone curve and saturation."},
		{Module: LocalContrast{}, Help: "Strengthen or soften broad detail."},
		{Module: Sharpen{}, Help: "Strengthen fine detail."},
		{Module: Mask{}, Help: "Make a mask that the blends of other nodes can take as an input."},
		{Module: Encode{}, Help: "Give the integers that a file holds."},
	}}
}
