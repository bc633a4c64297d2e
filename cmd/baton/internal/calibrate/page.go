package calibrate

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"html/template"
	"image"
	"image/color"
	"image/png"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/report"
)

//go:embed page.html
var pageText string

// A page is what page.html shows. The picture and its rings are measured in the frame's own pixels.
type page struct {
	*Result
	Title, Headline    string
	Changes, RingTable table

	Image         template.URL
	Size, Covered image.Point
	Drawn         []drawnRing

	// Limit is the offset in pixels at the top of the chart.
	Limit float64
}

type drawnRing struct {
	Ring
	Hue        int
	Path, Dots string
}

// Page shows the fit as a file that needs no server and no script.
func (r *Result) Page(title string) ([]byte, error) {
	p := page{Result: r, Title: title, Headline: r.headline(), Changes: r.changes(), RingTable: r.ringTable(), Limit: r.chartLimit()}
	reduced, factor := r.picture.shaded()
	var err error
	if p.Image, err = report.DataURL(reduced, png.DefaultCompression); err != nil {
		return nil, err
	}
	p.Size, p.Covered = image.Pt(r.picture.Width, r.picture.Height), reduced.Rect.Size().Mul(factor)
	for i, ring := range r.Rings {
		var dots strings.Builder
		for _, at := range ring.residuals {
			fmt.Fprintf(&dots, "M%.1f %.1fh0", at.azimuth, -chartHeight*at.offset/p.Limit)
		}
		p.Drawn = append(p.Drawn, drawnRing{ring, 220 + 170*i/max(len(r.Rings)-1, 1), r.path(ring.TwoTheta * degree), dots.String()})
	}
	var text bytes.Buffer
	parsed, err := template.New("").Parse(pageText)
	if err == nil {
		err = parsed.Execute(&text, p)
	}
	return text.Bytes(), err
}

// chartHeight is from the chart's axis to its top, in its view box.
const chartHeight = 70

// chartLimit returns a round offset that no point exceeds.
func (r *Result) chartLimit() float64 {
	greatest := 0.0
	for _, ring := range r.Rings {
		for _, at := range ring.residuals {
			greatest = max(greatest, math.Abs(at.offset))
		}
	}
	limits := []float64{0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, math.Ceil(greatest)}
	return limits[slices.IndexFunc(limits, func(limit float64) bool { return limit >= greatest })]
}

// path returns the line on which a ring is counted, where that is on the picture or near it.
func (r *Result) path(angle float64) string {
	const steps = 720
	var data strings.Builder
	near, command := r.place.Bounds().Inset(-max(r.place.Width, r.place.Height)/4), "M"
	for i := range steps + 1 {
		x, y, ok := r.place.Counted(rayAt(angle, 2*math.Pi*float64(i)/steps))
		if !ok || !image.Pt(int(x), int(y)).In(near) {
			command = "M"
			continue
		}
		fmt.Fprintf(&data, "%s%.1f %.1f", command, x, y)
		command = " "
	}
	return data.String()
}

// shaded draws the means of squares of pixels dark on white, and masked ones pale blue. It also returns the squares' side.
func (p *Picture) shaded() (*image.Paletted, int) {
	const side, greys = 1100, 64
	factor := (max(p.Width, p.Height) + side - 1) / side
	width, height := (p.Width+factor-1)/factor, (p.Height+factor-1)/factor
	means, counts := make([]float64, width*height), make([]float64, width*height)
	for i, value := range p.Values {
		if at := i/p.Width/factor*width + i%p.Width/factor; !isMasked(value) {
			counts[at]++
			means[at] += (float64(value) - means[at]) / counts[at]
		}
	}
	var sorted []float64
	for i, mean := range means {
		if counts[i] > 0 {
			sorted = append(sorted, mean)
		}
	}
	slices.Sort(sorted)
	white := sorted[len(sorted)/50]
	span := cmp.Or(sorted[len(sorted)*998/1000]-white, 1)
	palette := make(color.Palette, greys, greys+1)
	for i := range palette {
		palette[i] = color.Gray{Y: uint8(255 - 255*i/(greys-1))}
	}
	picture := image.NewPaletted(image.Rect(0, 0, width, height), append(palette, color.RGBA{R: 214, G: 226, B: 243, A: 255}))
	for i, mean := range means {
		if picture.Pix[i] = greys; counts[i] > 0 {
			picture.Pix[i] = uint8((greys - 1) * math.Sqrt(min(max((mean-white)/span, 0), 1)))
		}
	}
	return picture, factor
}
