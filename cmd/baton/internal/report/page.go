package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

var (
	//go:embed page.html
	pageText string

	//go:embed page.css
	pageStyle string

	pageTemplate = template.Must(template.New("page").Parse(pageText))
)

type page struct {
	Title, Series string
	Style         template.CSS
	Live          bool
	Warnings      []string
	Figures       []figure
	Charts        []chart
	Profile       *chart
	Heat          *heatView
	Picture       *pictureView
	Earlier       [][]string
	Facts         []Fact
}

// A figure is one of the large numbers at the top.
type figure struct {
	Name, Value, Note string
	Bad               bool
}

// Page returns the report as it stands.
func (r *Report) Page() ([]byte, error) { return r.page(false) }

func (r *Report) page(live bool) ([]byte, error) {
	s, earlier := r.snapshot()
	p := page{Title: r.options.Title, Series: s.Name, Style: template.CSS(pageStyle), Live: live} //nolint:gosec // our own file
	p.Figures, p.Charts, p.Profile, p.Picture = s.figures(), s.charts(), s.profile.chart(), s.picture.captioned()
	if r.options.Describe != nil {
		p.Facts, p.Warnings = r.options.Describe()
	}
	for _, t := range slices.Backward(earlier) {
		p.Earlier = append(p.Earlier, []string{t.Name, grouped(t.Frames), grouped(t.Lost), t.hitRate(), t.bestFrame()})
	}
	if s.heat.cells != nil {
		var err error
		if p.Heat, err = s.heat.view(r.options.Grid, s.Best); err != nil {
			return nil, err
		}
	}
	var text bytes.Buffer
	err := pageTemplate.Execute(&text, p)
	return text.Bytes(), err
}

func grouped[T int | int64](number T) string { return humanize.Comma(int64(number)) }

const unknown = "–"

func (t totals) hitRate() string {
	if !t.Searched {
		return unknown
	}
	return fmt.Sprintf("%.1f%%", 100*float64(t.Hits)/float64(t.analysed()))
}

func (t totals) bestFrame() string {
	if t.analysed() == 0 {
		return unknown
	}
	return fmt.Sprint(t.Best.Number)
}

func (f Frame) merit() string {
	if f.Searched {
		return grouped(f.Spots) + " " + english.PluralWord(f.Spots, "spot", "")
	}
	return grouped(f.Counts) + " counts"
}

func (s *series) figures() []figure {
	frames := figure{Name: "Frames", Value: grouped(s.Frames), Note: "none lost"}
	if s.Lost > 0 {
		frames.Note, frames.Bad = grouped(s.Lost)+" missing or damaged", true
	}
	if s.analysed() == 0 {
		return []figure{frames}
	}
	var all bucket
	for _, b := range s.timeline.buckets {
		all.merge(b)
	}
	mean := func(quantity int) string {
		value := all.values[quantity].point(0).y
		if math.Abs(value) >= 1e6 {
			scaled, prefix := humanize.ComputeSI(value)
			return fmt.Sprintf("%.2f %s", scaled, prefix)
		}
		return grouped(int64(math.Round(value)))
	}
	figures := []figure{frames}
	if s.Searched {
		figures = append(figures,
			figure{Name: "Hit rate", Value: s.hitRate(), Note: grouped(s.Hits) + " of " + grouped(s.analysed())},
			figure{Name: "Spots", Value: mean(ofSpots), Note: "mean of a frame"})
	}
	if resolution := all.values[ofResolution]; resolution.count > 0 {
		figures = append(figures, figure{Name: "Resolution", Value: fmt.Sprintf("%.2f Å", resolution.least), Note: "finest of any hit"})
	}
	return append(figures,
		figure{Name: "Counts", Value: mean(ofCounts), Note: "mean of a frame"},
		figure{Name: "Best frame", Value: s.bestFrame(), Note: s.Best.merit()})
}

func (s *series) charts() (charts []chart) {
	if s.analysed() == 0 || s.Frames == 1 {
		return nil
	}
	t := &s.timeline
	byFrame := func(name, title string, quantity int, how style) {
		c := chart{Name: name, Title: title, XLabel: "frame"}
		how.wholeX, how.spread = true, t.shift > 0
		if how.spread {
			c.Note = fmt.Sprintf("mean and range of every %s frames", grouped(1<<t.shift))
		}
		charts = append(charts, c.draw(t.points(quantity, 0), how))
	}
	if s.Searched {
		byFrame("spots", "Spots", ofSpots, style{wholeY: true, fromZero: true})
		reach := max(len(t.buckets)/40, 2)
		hits := chart{Name: "hits", Title: "Hit rate (%)", XLabel: "frame", Note: fmt.Sprintf("over %s frames", grouped((2*reach+1)<<t.shift))}
		charts = append(charts, hits.draw(t.points(ofHits, reach), style{wholeX: true, fromZero: true, top: 100}))
	}
	byFrame("counts", "Counts", ofCounts, style{wholeY: true})
	return charts
}

func (p *Picture) captioned() *pictureView {
	if p == nil {
		return nil
	}
	view := p.view
	view.Title, view.Note = fmt.Sprintf("Best frame: %d", p.frame.Number), p.frame.merit()
	if p.frame.Resolution > 0 {
		view.Note += fmt.Sprintf(", to %.2f Å", p.frame.Resolution)
	}
	return &view
}
