package report

import (
	"cmp"
	"fmt"
	"html/template"
	"image"
	"image/png"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/modules/detector"
)

// A plane has at most a column for each unit of the plotting area, whose bottom is lower than a chart's.
const maxColumns, planeBottom = plotRight - plotLeft, 270

// A plane is a heat map of intensity, with a profile's axis across it and frames or sectors up it.
type plane struct {
	name, title, note string

	// bins has the axis alone.
	bins detector.RadialProfile
	rows []row

	// The rows go up from low, each by step. The last may overhang high.
	low, high, step float64
	ofFrames        bool
}

// A row has no cells if it had no profile. Its cells never change.
type row struct {
	cells []pool
	lost  bool // some of its frames are
}

// A planeView is ready to be written as SVG.
type planeView struct {
	chart
	YLabel   string
	Image    template.URL
	Box      [3]string // the image's y, width and height
	Scale    [2]string
	Log      bool
	AnyEmpty bool

	// These let the live page point at cells. The last column and row may be short.
	Columns, Rows, Low, Step float64
	Live, OfFrames           bool
	Query                    string // names the frame, if it is of one
}

func (p *plane) view() (*planeView, error) {
	size, columns := groupOf(p.bins.Len(), maxColumns)
	v := &planeView{
		chart: chart{Name: p.name, Title: p.title, Note: p.note, XLabel: axisLabel(&p.bins)}, YLabel: "χ (°)",
		Columns: float64(p.bins.Len()) / float64(size), Rows: (p.high - p.low) / p.step, Low: p.low, Step: p.step, OfFrames: p.ofFrames,
	}
	x, y := axis{p.bins.Min, p.bins.Max, plotLeft, plotRight, p.bins.Log}, axis{p.low, p.high, planeBottom, plotTop, false}
	yStep := roundStep(p.high-p.low, 8)
	if p.ofFrames {
		v.YLabel, yStep = "frame", max(yStep, 1)
	} else if p.high-p.low >= 180 {
		yStep = 45
	}
	v.XTicks, v.YTicks = x.ticks(roundStep(x.high-x.low, 8)), y.ticks(yStep)
	top := p.low + float64(len(p.rows))*p.step
	v.Box = [3]string{y.at(top), fixed(maxColumns*float64(columns)/v.Columns, 1), fixed((planeBottom-plotTop)*float64(len(p.rows))/v.Rows, 1)}

	scale := p.scale()
	v.Scale, v.Log = [2]string{strconv.FormatFloat(scale.low, 'g', 3, 64), strconv.FormatFloat(scale.high, 'g', 3, 64)}, scale.log
	picture := image.NewPaletted(image.Rect(0, 0, columns, len(p.rows)), heatPalette())
	var lost strings.Builder
	for i, r := range p.rows {
		line := picture.Pix[(len(p.rows)-1-i)*columns:][:columns]
		if r.lost {
			fmt.Fprintf(&lost, "M%d %sh8", plotRight+2, y.at(min(p.low+(float64(i)+0.5)*p.step, p.high)))
		}
		for column := range line {
			switch {
			case r.cells == nil && r.lost:
				line[column] = lostShade
			case r.cells == nil || r.cells[column].weight == 0:
				v.AnyEmpty = true
			default:
				line[column] = heatShade(scale.share(r.cells[column].mean()))
			}
		}
	}
	var err error
	v.Lost = lost.String()
	v.Image, err = DataURL(picture, png.BestSpeed) // noise packs little, however long it takes
	return v, err
}

// scale spans all but the most extreme cells. It is logarithmic if the brightest would else leave most in the dark.
func (p *plane) scale() axis {
	var sample []float64
	_, columns := groupOf(p.bins.Len(), maxColumns)
	stride := len(p.rows)*columns/20_000 + 1
	for i, r := range p.rows {
		for column := i % stride; column < len(r.cells); column += stride {
			if r.cells[column].weight > 0 {
				sample = append(sample, r.cells[column].mean())
			}
		}
	}
	if sample == nil {
		return axis{high: 1}
	}
	slices.Sort(sample)
	scale, median := axis{low: sample[len(sample)/200], high: sample[len(sample)*999/1000]}, sample[len(sample)/2]
	if scale.log = median > 0 && scale.high-median > 10*(median-min(scale.low, 0)); scale.log {
		positive := sample[slices.IndexFunc(sample, func(value float64) bool { return value > 0 }):]
		scale.low = positive[len(positive)/50]
	}
	if scale.high-scale.low <= 1e-5*math.Abs(scale.low) { // else it would show rounding
		scale.high = scale.low + cmp.Or(math.Abs(scale.low), 1)
	}
	return scale
}

// describe says what lies in a column, at a place on the upright axis.
func (p *plane) describe(column int, y float64) (text string, ok bool) {
	if p == nil || !(y >= p.low && y < p.low+float64(len(p.rows))*p.step) {
		return "", false
	}
	size, columns := groupOf(p.bins.Len(), maxColumns)
	if column < 0 || column >= columns {
		return "", false
	}
	at := min(int((y-p.low)/p.step), len(p.rows)-1)
	r, from := p.rows[at], p.low+float64(at)*p.step
	to := min(from+p.step, p.high)
	switch {
	case !p.ofFrames:
		text = fmt.Sprintf("χ %.5g° to %.5g°", from, to)
	case to-from > 1:
		text = fmt.Sprintf("frames %.0f–%.0f", from+0.5, to-0.5)
	default:
		text = fmt.Sprintf("frame %.0f", from+0.5)
	}
	names := axisNames[p.bins.Unit]
	text += strings.Replace(fmt.Sprintf(" · %s %.4g %s · ", names[0], middleOf(&p.bins, column, size), names[1]), " °", "°", 1)
	switch {
	case r.cells == nil && r.lost:
		return text + "lost", true
	case r.cells == nil:
		return text + "no profile", true
	case r.cells[column].weight == 0:
		return text + "no pixels", true
	}
	return text + "intensity " + brief(r.cells[column].mean()), true
}

// axisOf returns a profile's bins, without what is in them.
func axisOf(p *detector.RadialProfile) detector.RadialProfile {
	return detector.RadialProfile{Unit: p.Unit, Min: p.Min, Max: p.Max, Log: p.Log, Sums: make([]detector.Sums[float64], p.Len())}
}
