// Package integration predicts the reflections of stills and sums their pixels. All sums are integers,
// so that every device gives the same.
package integration

import (
	"math"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// A Box has its positions and radii in sixteenths of a pixel.
const (
	subpixelBits = 4
	subpixels    = 1 << subpixelBits
)

// Limits that keep the integers from overflowing.
const (
	MaxRadius = 31      // pixels
	MaxSide   = 1 << 24 // pixels
	MaxGain   = 8000
)

// A Label says which reflection a box holds. The sums pass it on untouched.
type Label struct {
	HKL                symmetry.Miller
	Lattice            int32
	X, Y, Polarisation float32
}

// A Box says which pixels belong to a reflection. Its peak is those whose centres lie within Peak of X and Y.
// Its background is those within Outer that lie within Inner of no box of the frame.
type Box struct {
	Label Label

	X, Y               int32
	Peak, Inner, Outer int32

	// These bound its panel, in pixels.
	Left, Top, Right, Bottom int32
}

// OnPanel is false for a box just beyond an edge, which is there to keep its spot out of others' backgrounds.
func (b *Box) OnPanel() bool {
	x, y := b.Label.X, b.Label.Y
	return float32(b.Left) <= x && x < float32(b.Right) && float32(b.Top) <= y && y < float32(b.Bottom)
}

// row returns the columns, from one up to the other, of a disc round the box's centre.
func (b *Box) row(y, radius int32) (from, to int32) {
	down := y*subpixels + subpixels/2 - b.Y
	room := radius*radius - down*down
	if room < 0 {
		return 0, 0
	}
	return within(b.X, int32(math.Sqrt(float64(room))))
}

// within returns the pixels of a row or column, from one up to the other, whose centres lie near a position.
func within(centre, reach int32) (from, to int32) {
	return (centre - reach + subpixels/2 - 1) >> subpixelBits, (centre + reach + subpixels/2) >> subpixelBits
}

// fits reports whether a box is one that the sums can take in frames of a size.
func (b *Box) fits(width, height int32) bool {
	const margin = MaxRadius * subpixels
	return 0 <= b.Left && b.Left < b.Right && b.Right <= width && 0 <= b.Top && b.Top < b.Bottom && b.Bottom <= height &&
		0 < b.Peak && b.Peak <= b.Inner && b.Inner <= b.Outer && b.Outer <= margin &&
		-margin <= b.X && b.X <= width*subpixels+margin && -margin <= b.Y && b.Y <= height*subpixels+margin
}

// Sums are those of one box. PeakPixels is 0 if it could not be measured.
type Sums struct {
	Label    Label
	Greatest int32

	Peak, Background int64

	// Shortfall adds up how far the background's pixels lie below their mean, in sixteenths of a count.
	// It measures their noise, and unlike squares it neither overflows nor follows an outlier far.
	Shortfall int64

	PeakPixels, BackgroundPixels int32
}

// Estimate returns the counts above the background with their standard deviation, and the mean background.
func (s *Sums) Estimate(gain float64) (intensity, sigma, background float64) {
	peak, around := float64(s.PeakPixels), float64(s.BackgroundPixels)
	background = float64(s.Background) / around
	intensity = float64(s.Peak) - float64(peak*background)

	// Counting statistics are the better estimate unless the pixels clearly scatter more, as with read noise.
	// A background with no count is taken to have one.
	const clearly = 2
	variance := gain * max(background, gain/around)
	if seen := math.Sqrt(2*math.Pi) * float64(s.Shortfall) / subpixels / around; seen*seen > clearly*variance {
		variance = seen * seen
	}
	return intensity, math.Sqrt(float64(gain*max(intensity, 0)) + float64(variance*peak*(1+peak/around))), background
}
