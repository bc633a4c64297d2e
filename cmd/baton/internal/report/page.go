package report

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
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
	Cell          []chart
	Merged        []mergedView
	Results       []resultRow
	ResultCharts  []chart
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
	p := page{Title: r.options.Title, Series: s.name, Style: template.CSS(pageStyle), Live: live} //nolint:gosec // our own file
	p.Figures, p.Charts, p.Profile, p.Picture = s.figures(), s.charts(), s.profile.chart(), s.picture.captioned()
	if r.options.Describe != nil {
		p.Facts, p.Warnings = r.options.Describe()
	}
	if p.Cell = s.indexing.cellCharts(); r.options.Merged != nil {
		p.Merged = mergedViews(r.options.Merged())
	}
	slices.Reverse(earlier)
	p.Results, p.ResultCharts, p.Earlier = s.results.rows(), s.results.charts(), earlier
	if s.heat.cells != nil {
		var err error
		if p.Heat, err = s.heat.view(r.options.Grid, s.best); err != nil {
			return nil, err
		}
	}
	var text bytes.Buffer
	err := pageTemplate.Execute(&text, p)
	return text.Bytes(), err
}

func grouped[T int | int64](number T) string { return humanize.Comma(int64(number)) }

const unknown = "–"

// row sums up a series that is over.
func (s *series) row() []string {
	best := unknown
	if s.analysed() > 0 {
		best = fmt.Sprint(s.best.number)
	}
	return []string{s.name, grouped(s.frames), grouped(s.lost), s.search.hitRate(), best}
}

func meanFigure(name string, values spread) figure {
	mean := figure{Name: name, Value: grouped(int64(math.Round(values.mean()))), Note: "mean of a frame"}
	if math.Abs(values.mean()) >= 1e6 {
		scaled, prefix := humanize.ComputeSI(values.mean())
		mean.Value = fmt.Sprintf("%.2f %s", scaled, prefix)
	}
	return mean
}

func (s *series) figures() []figure {
	frames := figure{Name: "Frames", Value: grouped(s.frames), Note: "none lost"}
	if s.lost > 0 {
		frames.Note, frames.Bad = grouped(s.lost)+" missing or damaged", true
	}
	if s.analysed() == 0 {
		return []figure{frames}
	}
	best := figure{Name: "Best frame", Value: fmt.Sprint(s.best.number), Note: s.best.String()}
	return slices.Concat([]figure{frames}, s.search.figures(), s.indexing.figures(), []figure{meanFigure("Counts", s.counts.all), best})
}

func (s *series) charts() []chart {
	if s.analysed() == 0 || s.frames == 1 {
		return nil
	}
	return slices.Concat(s.search.charts(), s.indexing.charts(), []chart{s.counts.chart("counts", "Counts", style{wholeY: true})})
}

func (p *Picture) captioned() *pictureView {
	if p == nil {
		return nil
	}
	view := p.view
	view.Title, view.Note = fmt.Sprintf("Best frame: %d", p.merit.number), p.merit.caption()
	return &view
}
