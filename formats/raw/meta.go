// Package raw reads raw photos. LibRaw unpacks them; all the arithmetic is left to the modules.
// Users need it for the input of a photo pipeline.
//
// A photo is a uint16 image in the Raw space that holds the sensor's active area, unrotated: one
// channel for a mosaic, or red, green and blue for a linear DNG. Its Meta is a [*Meta].
package raw

import "github.com/pixelbaton/baton/formats/exif"

// The colours of a [Pattern].
const (
	Red = iota
	Green
	Blue
)

// MaxPattern is the greatest width and height of a [Pattern].
const MaxPattern = 6

// A Pattern is the colour filter array, repeated from the picture's top left corner: 2×2 for Bayer
// and 6×6 for X-Trans. The zero Pattern means that each pixel has all three colours.
type Pattern struct {
	Width, Height int
	Colours       [MaxPattern][MaxPattern]uint8 // by row, then column
}

// At returns the colour of a pixel of a mosaic.
func (p *Pattern) At(x, y int) int {
	return int(p.Colours[y%p.Height][x%p.Width])
}

// Levels are values that repeat from the picture's top left corner, laid out as a small image with
// the picture's channels.
type Levels struct {
	Width, Height, Channels int
	Values                  []float32
}

// At returns the level of one sample.
func (l *Levels) At(x, y, channel int) float32 {
	return l.Values[(y%l.Height*l.Width+x%l.Width)*l.Channels+channel]
}

// Meta is what developing a photo takes besides its pixels. It is complete when the batch is announced.
type Meta struct {
	Pattern Pattern

	// Black is the whole black level of each sample, and White the level at which samples clip, both
	// as the file counts. dcraw scales a sample to (sample − its black) / (White − the least black).
	// In a linear DNG with a black for each channel it divides by the file's white alone, so there
	// White is raised by the least black.
	Black Levels
	White float32

	// CameraBalance multiplies red, green and blue as the camera chose, and DaylightBalance for D65.
	// Green is 1 in both. If the file records no choice, the two are equal.
	CameraBalance, DaylightBalance [3]float32

	// ToSRGB turns balanced camera colours into linear sRGB. Each row gives one sRGB channel and sums to 1.
	ToSRGB [3][3]float32

	// Orientation says how to turn the picture for viewing, as EXIF does: 1 as it is, 2 mirror left to
	// right, 3 turn by 180°, 4 mirror top to bottom, 5 transpose, 6 turn clockwise by 90°,
	// 7 transpose and turn by 180°, 8 turn anticlockwise by 90°.
	Orientation int

	Corrections Corrections
	Scene       Scene

	// Facts go into the developed picture.
	Facts exif.Facts
}
