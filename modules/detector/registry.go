package detector

import "github.com/pixelbaton/baton/modules"

// Registry returns this package's modules, for pipeline files.
func Registry() modules.Registry {
	return modules.Registry{Entries: []modules.Entry{
		{Module: Preprocess{}, Help: "Decode detector frames, mark bad and saturated pixels, and count."},
		{Module: Checksum{}, Help: "Compute the CRC-32 of each frame."},
		{Module: Spots{}, Help: "Find Bragg spots."},
		{Module: Profile{}, Help: "Make a radial profile."},
		{Module: Regions{}, Help: "Sum boxes, circles and rings."},
		{Module: Outliers{}, Help: "List the strong, saturated and greatest pixels, from which hot ones are told."},
	}}
}
