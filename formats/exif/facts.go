// Package exif holds the facts about a photo that travel from the raw file to the developed picture.
// Users need it only to read or change them.
package exif

import "time"

// Facts are a photo's EXIF fields. A zero field is unknown.
type Facts struct {
	Make, Model, Lens, Artist, Copyright string

	// Taken is the reading of the camera's clock, which has no time zone. It is held as UTC.
	Taken time.Time

	ISO          float64
	ExposureTime float64 // seconds
	FNumber      float64
	FocalLength  float64 // millimetres

	// Other has the fields that have no name above and hold true of a developed picture, such as the
	// description, the flash and the serial numbers.
	Other Block

	// Location has the GPS fields. A picture's file gets them only if its options ask for them.
	Location Block
}

// A Block is EXIF fields as a file stores them: a TIFF header and its directories.
type Block string
