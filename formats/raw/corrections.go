package raw

import (
	"image"
	"math"
)

// Corrections are what a file asks to be done to its picture. Places count in that picture's pixels,
// whose centres are whole numbers. The zero value asks for nothing.
type Corrections struct {
	// The photosites of a mosaic are bad if they have BadCount, or lie in BadAreas.
	BadCount *uint16
	BadAreas []image.Rectangle

	// Gains, Warp and LateGains apply in that order.
	Gains     []GainMap
	Warp      *Warp
	LateGains []GainMap

	// Crop is the part to keep, unless it is empty. Scale then multiplies its width and its height,
	// unless it is zero, which makes the pixels square.
	Crop  image.Rectangle
	Scale [2]float64

	// Exposure is the stops by which the picture is meant to be brightened.
	Exposure float64

	// Noise is the variance of a sample over its value, where the sensor's white is 1, or 0 if unknown.
	Noise float64

	// EquivalentLength is the focal length that shows as much on 35 mm film, or 0 if unknown. It tells
	// how much of the lens's picture was kept.
	EquivalentLength float64

	// Faults has a sentence for each thing that the file asks and that is left out, as malformed or unsupported.
	Faults []string
}

// A GainMap multiplies samples by what lies between the points of a grid, and beyond it by its edge.
type GainMap struct {
	// The map applies to the corner of Area, and to each pixel in it that is some Pitches from there.
	Area  image.Rectangle
	Pitch image.Point

	// Origin is the place of the first point, across and down, and Spacing the distance to the next.
	Origin, Spacing [2]float64

	// Points has one channel for all colours, or one for each.
	Points Levels
}

// A Warp says where a lens put each pixel, as DNG's WarpRectilinear does.
type Warp struct {
	// Centre is the optical axis, and Radius the distance from it to the furthest corner, across and down.
	Centre, Radius [2]float64

	// Each colour has the coefficients of r⁰, r², r⁴ and r⁶, and two for a lens that is off centre.
	Radial     [3][4]float64
	Tangential [3][2]float64
}

// Source returns the place from which one colour of a corrected pixel is taken.
func (w *Warp) Source(x, y float64, colour int) [2]float64 {
	dx, dy := (x-w.Centre[0])/w.Radius[0], (y-w.Centre[1])/w.Radius[1]
	r2, k, t := dx*dx+dy*dy, &w.Radial[colour], &w.Tangential[colour]
	ratio := k[0] + r2*(k[1]+r2*(k[2]+r2*k[3]))
	return [2]float64{
		w.Centre[0] + w.Radius[0]*(ratio*dx+2*t[0]*dx*dy+t[1]*(r2+2*dx*dx)),
		w.Centre[1] + w.Radius[1]*(ratio*dy+2*t[1]*dx*dy+t[0]*(r2+2*dy*dy)),
	}
}

// aspect returns a pixel's width over its height.
func (c *Corrections) aspect() float64 {
	if c.Scale == [2]float64{} {
		return 1
	}
	return c.Scale[0] / c.Scale[1]
}

// mostStretch bounds a scale, and its inverse.
const mostStretch = 4

func isScale(scale float64) bool { return scale >= 1.0/mostStretch && scale <= mostStretch }

// squaring returns the scale that makes pixels square and loses none.
func squaring(aspect float64) [2]float64 {
	if !isScale(aspect) || math.Abs(aspect-1) < 0.005 {
		return [2]float64{}
	}
	return [2]float64{max(aspect, 1), max(1/aspect, 1)}
}
