package viewer

import (
	"image"
	"math"

	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/modules/detector"
)

// Bin returns the greatest pixel of each square of a window, so that no spot is averaged away, and how many
// squares there are each way. The last ones may be short. The window is clipped to the frame.
func Bin(pixels []int32, size image.Point, window image.Rectangle, bin int) ([]int32, image.Point) {
	if window = window.Intersect(image.Rectangle{Max: size}); window.Empty() {
		return nil, image.Point{}
	}
	width := window.Dx()
	bin = max(min(bin, max(width, window.Dy())), 1)
	small := window.Size().Add(image.Pt(bin-1, bin-1)).Div(bin)
	binned, columns := make([]int32, small.X*small.Y), make([]int32, width)
	for y := range small.Y {
		top, to := window.Min.Y+y*bin, binned[y*small.X:][:small.X]
		rows := min(bin, window.Max.Y-top)
		row := func(i int) []int32 { return pixels[(top+min(i, rows-1))*size.X+window.Min.X:][:width] }
		greatest := row(0)
		for i := 1; i < rows; i += 3 {
			greatestOf(columns, greatest, row(i), row(i+1), row(i+2))
			greatest = columns
		}
		greatestAlong(to, greatest, bin)
	}
	return binned, small
}

// greatestOf takes four rows at once, which spares most stores and loop tests.
func greatestOf(to, a, b, c, d []int32) {
	a, b, c, d = a[:len(to)], b[:len(to)], c[:len(to)], d[:len(to)]
	for x := range to {
		to[x] = max(max(a[x], b[x]), max(c[x], d[x]))
	}
}

func greatestAlong(to, row []int32, bin int) {
	if bin == 1 {
		copy(to, row)
		return
	}
	for x := range to {
		greatest := int32(math.MinInt32)
		for _, value := range row[x*bin : min(x*bin+bin, len(row))] {
			greatest = max(greatest, value)
		}
		to[x] = greatest
	}
}

// PixelAt describes a pixel of a preprocessed frame. One outside the frame is bad. The setup may be nil.
func PixelAt(pixels []int32, size, at image.Point, setup *geometry.Setup) Pixel {
	if !at.In(image.Rectangle{Max: size}) {
		return Pixel{State: "bad"}
	}
	pixel := Pixel{Resolution: resolutionAt(at, setup)}
	switch value := pixels[at.Y*size.X+at.X]; value {
	case detector.BadPixel:
		pixel.State = "bad"
	case detector.SaturatedPixel:
		pixel.State = "saturated"
	default:
		pixel.State, pixel.Value = "valid", &value
	}
	return pixel
}

// resolutionAt returns that of a pixel's centre, or 0 if it has none.
func resolutionAt(at image.Point, setup *geometry.Setup) float64 {
	if setup == nil {
		return 0
	}
	x, y := float64(at.X)+0.5, float64(at.Y)+0.5
	for _, rays := range setup.Rays(parallax) {
		if !at.In(rays.Bounds()) {
			continue
		}
		// Rounding leaves a pixel at the beam a little beside it, at a resolution of metres.
		if beamX, beamY, ok := rays.Meets(geometry.Vector{Z: 1}); ok && math.Hypot(x-beamX, y-beamY) < 0.01 {
			return 0
		}
		return rays.Resolution(x, y, setup.Beam.Wavelength)
	}
	return 0
}
