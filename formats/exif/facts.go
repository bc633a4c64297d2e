// Package exif holds the facts about a photo that travel from the raw file to the developed picture.
// Users need it only to read or change them.
package exif

import "time"

// Facts are the main EXIF fields. A zero field is unknown.
type Facts struct {
	Make, Model, Lens, Artist string

	// Taken is the reading of the camera's clock, which has no time zone. It is held as UTC.
	Taken time.Time

	ISO          float64
	ExposureTime float64 // seconds
	FNumber      float64
	FocalLength  float64 // millimetres
}
