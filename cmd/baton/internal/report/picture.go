package report

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/modules/detector"
)

const (
	pictureSide = 1100 // the most pixels along a side
	maxMarks    = 2000 // the most spots that are circled
	greys       = 32
)

// A Picture is a frame, reduced for the page, with its spots and resolution rings.
type Picture struct {
	merit merit
	view  pictureView
}

// A pictureView is measured in the frame's own pixels.
type pictureView struct {
	Image      template.URL
	Size       image.Point
	Covered    image.Point // by the image, whose last pixels may overhang
	Marks      string      // path data
	Rings      []ring
	TextSize   float64
	Title      string
	Note       string
	MarksShown string
}

type ring struct {
	Path, Label string
	X, Y        float64
}

// NewPicture draws preprocessed pixels. A setup that is nil or has no wavelength gives no rings.
func NewPicture(frame viewer.Image, spots []detector.Spot, setup *geometry.Setup) (*Picture, error) {
	size := frame.Size
	side := max(size.X, size.Y)
	factor := (side + pictureSide - 1) / pictureSide
	reduced := frame.Bin(image.Rectangle{Max: size}, factor)
	view := pictureView{Size: size, Covered: reduced.Size.Mul(factor), TextSize: float64(side) / 42}
	view.Marks = circles(spots, float64(side)/(130+float64(min(len(spots), maxMarks))/20))
	if len(spots) > maxMarks {
		view.MarksShown = fmt.Sprintf("the brightest %s", spell.Number(maxMarks))
	}
	for _, r := range viewer.Rings(setup, size) {
		view.Rings = append(view.Rings, ring{Path: lines(r.Paths), Label: compact(r.Resolution) + " Å", X: r.Label[0], Y: r.Label[1]})
	}
	var err error
	view.Image, err = DataURL(shade(reduced), png.BestSpeed) // the default takes ten times as long, for a fifth less
	return &Picture{view: view}, err
}

// shade draws counts dark on white, bad pixels pale blue and saturated ones red.
func shade(frame viewer.Image) *image.Paletted {
	const bad, saturated = greys, greys + 1
	palette := make(color.Palette, greys, greys+2)
	for i := range palette {
		palette[i] = color.Gray{Y: uint8(255 - 255*i/(greys-1))}
	}
	palette = append(palette, color.RGBA{R: 214, G: 226, B: 243, A: 255}, color.RGBA{R: 225, G: 29, B: 72, A: 255})
	white, black := contrast(frame)
	picture := image.NewPaletted(image.Rectangle{Max: frame.Size}, palette)
	for i, value := range frame.Pixels {
		switch value {
		case preprocess.Bad:
			picture.Pix[i] = bad
		case preprocess.Saturated:
			picture.Pix[i] = saturated
		default:
			picture.Pix[i] = uint8(math.Round((greys - 1) * min(max((frame.Value(value)-white)/(black-white), 0), 1)))
		}
	}
	return picture
}

// contrast puts the background among the light greys, whatever the exposure.
func contrast(frame viewer.Image) (white, black float64) {
	const stride = 7
	var sample []int32
	for i := 0; i < len(frame.Pixels); i += stride {
		if pixel := frame.Pixels[i]; pixel != preprocess.Bad && pixel != preprocess.Saturated {
			sample = append(sample, pixel)
		}
	}
	if sample == nil {
		return 0, 1
	}
	slices.Sort(sample)
	white = frame.Value(sample[len(sample)/20])
	above := sample[len(sample)*98/100:]
	if !frame.Float {
		return white, white + 2.5*max(frame.Value(above[0])-white, 1)
	}
	// Floats have no least step, so in a frame that is nearly flat the first that stands out serves as one.
	if at := slices.IndexFunc(above, func(pixel int32) bool { return frame.Value(pixel) > white }); at >= 0 {
		return white, white + 2.5*(frame.Value(above[at])-white)
	}
	return white, white + cmp.Or(math.Abs(white), 1)
}

func circles(spots []detector.Spot, radius float64) string {
	if len(spots) > maxMarks {
		spots = slices.SortedFunc(slices.Values(spots), func(a, b detector.Spot) int { return cmp.Compare(b.Intensity, a.Intensity) })[:maxMarks]
	}
	var path strings.Builder
	for _, spot := range spots {
		fmt.Fprintf(&path, "M%.1f %.1fa%.3g %.3[3]g 0 1 0 .01 0", spot.X, spot.Y-radius, radius)
	}
	return path.String()
}

func lines(paths [][][2]float64) string {
	var data strings.Builder
	for _, path := range paths {
		data.WriteString("M")
		for _, at := range path {
			fmt.Fprintf(&data, "%.1f %.1f ", at[0], at[1])
		}
	}
	return data.String()
}

func (p *Picture) captioned() *pictureView {
	if p == nil {
		return nil
	}
	view := p.view
	view.Title, view.Note = fmt.Sprintf("Best frame: %d", p.merit.number), p.merit.caption()
	return &view
}

// DataURL returns a picture as a PNG that a page holds within itself.
func DataURL(picture image.Image, level png.CompressionLevel) (template.URL, error) {
	var encoded bytes.Buffer
	err := (&png.Encoder{CompressionLevel: level}).Encode(&encoded, picture)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes())), err //nolint:gosec // base64 holds no markup
}
