package viewer

import (
	"image"
	"math"
	"slices"
	"strconv"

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
	binned := slices.Repeat([]int32{detector.BadPixel}, small.X*small.Y)
	for y := range small.Y {
		top, to := window.Min.Y+y*bin, binned[y*small.X:][:small.X]
		rows := min(bin, window.Max.Y-top)
		row := func(i int) []int32 { return pixels[(top+min(i, rows-1))*size.X+window.Min.X:][:width] }
		if bin == 1 {
			copy(to, row(0))
			continue
		}
		for i := 0; i < rows; i += 4 {
			raise(to, row(i), row(i+1), row(i+2), row(i+3), bin)
		}
	}
	return binned, small
}

// raise brings each square up to the greatest of its pixels in four rows, which is twice as fast as row by row.
// It is slower when inlined.
//
//go:noinline
func raise(squares, a, b, c, d []int32, bin int) {
	b, c, d = b[:len(a)], c[:len(a)], d[:len(a)]
	x := 0
	for i, greatest := range squares {
		for end := min(x+bin, len(a)); x < end; x++ {
			greatest = max(greatest, max(max(a[x], b[x]), max(c[x], d[x])))
		}
		squares[i] = greatest
	}
}

// PixelAt describes a pixel of a preprocessed frame. One outside the frame is bad. The setup may be nil.
func PixelAt(frame Image, at image.Point, setup *geometry.Setup) Pixel {
	if !at.In(image.Rectangle{Max: frame.Size}) {
		return Pixel{State: "bad"}
	}
	pixel := Pixel{Resolution: resolutionAt(at, setup)}
	switch own := frame.Pixels[at.Y*frame.Size.X+at.X]; own {
	case detector.BadPixel:
		pixel.State = "bad"
	case detector.SaturatedPixel:
		pixel.State = "saturated"
	default:
		value := frame.Value(own)
		if frame.Float { // 0.1, and not 0.10000000149
			value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', -1, 32), 64)
		}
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
