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
func NewPicture(pixels []int32, size image.Point, spots []detector.Spot, setup *geometry.Setup) (*Picture, error) {
	side := max(size.X, size.Y)
	factor := (side + pictureSide - 1) / pictureSide
	reduced, reducedSize := reduce(pixels, size, factor)
	view := pictureView{Size: size, Covered: reducedSize.Mul(factor), TextSize: float64(side) / 42}
	view.Marks = circles(spots, float64(side)/(130+float64(min(len(spots), maxMarks))/20))
	if len(spots) > maxMarks {
		view.MarksShown = fmt.Sprintf("the brightest %s", grouped(maxMarks))
	}
	if setup != nil && setup.Beam.Wavelength > 0 {
		view.Rings = rings(setup, size)
	}
	var err error
	view.Image, err = dataURL(shade(reduced, reducedSize))
	return &Picture{view: view}, err
}

// reduce keeps the greatest pixel of each square, so that no spot is averaged away.
func reduce(pixels []int32, size image.Point, factor int) ([]int32, image.Point) {
	small := size.Add(image.Pt(factor-1, factor-1)).Div(factor)
	reduced := slices.Repeat([]int32{preprocess.Bad}, small.X*small.Y)
	for y := range size.Y {
		from, to := pixels[y*size.X:][:size.X], reduced[y/factor*small.X:][:small.X]
		for x := range to {
			to[x] = max(to[x], slices.Max(from[x*factor:min((x+1)*factor, size.X)]))
		}
	}
	return reduced, small
}

// shade draws counts dark on white, bad pixels pale blue and saturated ones red.
func shade(pixels []int32, size image.Point) *image.Paletted {
	const bad, saturated = greys, greys + 1
	palette := make(color.Palette, greys, greys+2)
	for i := range palette {
		palette[i] = color.Gray{Y: uint8(255 - 255*i/(greys-1))}
	}
	palette = append(palette, color.RGBA{R: 214, G: 226, B: 243, A: 255}, color.RGBA{R: 225, G: 29, B: 72, A: 255})
	white, black := contrast(pixels)
	picture := image.NewPaletted(image.Rectangle{Max: size}, palette)
	for i, value := range pixels {
		switch value {
		case preprocess.Bad:
			picture.Pix[i] = bad
		case preprocess.Saturated:
			picture.Pix[i] = saturated
		default:
			picture.Pix[i] = uint8(math.Round((greys - 1) * min(max((float64(value)-white)/(black-white), 0), 1)))
		}
	}
	return picture
}

// contrast puts the background among the light greys, whatever the exposure.
func contrast(pixels []int32) (white, black float64) {
	const stride = 7
	var sample []int32
	for i := 0; i < len(pixels); i += stride {
		if pixels[i] != preprocess.Bad && pixels[i] != preprocess.Saturated {
			sample = append(sample, pixels[i])
		}
	}
	if sample == nil {
		return 0, 1
	}
	slices.Sort(sample)
	white = float64(sample[len(sample)/20])
	return white, white + 2.5*max(float64(sample[len(sample)*98/100])-white, 1)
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

// rings returns rings at round resolutions, about evenly spread from the beam to the far corner.
func rings(setup *geometry.Setup, size image.Point) (all []ring) {
	_, sinSquared := setup.Span(geometry.NoParallax)
	finest := setup.Beam.Wavelength / (2 * math.Sqrt(sinSquared))
	for _, share := range []float64{0.2, 0.4, 0.6, 0.8} {
		rough := finest / share
		step := roundStep(rough, 25)
		if r, ok := traceRing(setup, size, math.Round(rough/step)*step); ok {
			all = append(all, r)
		}
	}
	return all
}

// traceRing labels the ring at the visible point nearest to its upper right.
func traceRing(setup *geometry.Setup, size image.Point, resolution float64) (r ring, visible bool) {
	const segments = 720
	var path strings.Builder
	inner, farthest := image.Rectangle{Max: size}.Inset(min(size.X, size.Y)/16), math.Inf(-1)
	for _, panel := range setup.Panels {
		command := 'M'
		for i := range segments + 1 {
			x, y, ok := panel.Meets(geometry.Scattered(resolution, setup.Beam.Wavelength, 2*math.Pi*float64(i)/segments))
			if !ok || !image.Pt(int(math.Floor(x)), int(math.Floor(y))).In(panel.Bounds()) {
				command = 'M'
				continue
			}
			fmt.Fprintf(&path, "%c%.1f %.1f", command, x, y)
			command = 'L'
			if image.Pt(int(x), int(y)).In(inner) && x-y > farthest {
				r.X, r.Y, farthest, visible = math.Round(x), math.Round(y), x-y, true
			}
		}
	}
	r.Path, r.Label = path.String(), compact(resolution)+" Å"
	return r, visible
}

func dataURL(picture image.Image) (template.URL, error) {
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	return template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes())), err //nolint:gosec // base64 holds no markup
}
