package report

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"math"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
)

var (
	//go:embed templates
	templateFiles embed.FS

	//go:embed assets/page.css
	pageStyle string

	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(template.FuncMap{"grouped": spell.Number[int]}).ParseFS(templateFiles, "templates/*.html"))
	})
)

// A page is what the templates show.
type page struct {
	Title, Series, Unit string
	State               summary.State
	Warnings            []string
	Figures             []figure
	Scans               []scanView
	Charts, Cell        []chart
	Regions             []chart
	Planes              []*planeView
	Merged              []mergedView
	Results             []resultRow
	ResultCharts        []chart
	Lost                lostView
	Hot                 *hotView
	Listed              seriesView
	History             []entry
	Facts               []Fact

	// These are of the saved page.
	Style   template.CSS
	Picture *pictureView
	Profile *profileView

	// Script is set for the live page.
	Script *scriptData
	planes []*plane
}

// scriptData is what the live page's scripts need to know besides the API's answers.
type scriptData struct {
	Run         string // tells a restarted Baton from the one before
	Series      int    // the id of a stream's series; files are numbered through the run
	Searched    bool
	Best        *viewer.Ref
	MeanProfile string
}

// A figure is one of the large numbers at the top.
type figure struct {
	Name, Value, Note string
	Bad               bool
	Opens             *viewer.Ref
}

// Page returns the report as it stands, as a file that needs no server and no script.
func (r *Report) Page() ([]byte, error) {
	run, s := r.summary(), r.snapshot()
	p, err := r.gather(&run, &s)
	if err != nil {
		return nil, err
	}
	p.Style, p.Picture, p.Profile = template.CSS(pageStyle), s.picture.captioned(), s.profile.view() //nolint:gosec // our own file
	return render("saved.html", p)
}

func render(name string, data any) ([]byte, error) {
	var text bytes.Buffer
	err := templates().ExecuteTemplate(&text, name, data)
	return text.Bytes(), err
}

// gather returns what both pages show.
func (r *Report) gather(run *summary.Summary, s *series) (p *page, err error) {
	p = &page{Title: r.options.Title, Series: s.name, Unit: s.unit(), State: run.State}
	p.Figures, p.Charts, p.Cell, p.Results = s.figures(), s.charts(), s.indexing.cellCharts(), s.results.rows()
	p.Regions, p.ResultCharts = s.results.charts()
	p.Lost, p.Listed, p.History = lostFrames(run.Series), listSeries(run.Series, s.summed > 0), history(run)
	p.Hot = hotPixels(run.Series)
	if r.options.Describe != nil {
		p.Facts, p.Warnings = r.options.Describe()
	}
	if r.options.Merged != nil {
		p.Merged = mergedViews(r.options.Merged())
	}
	for _, shown := range []*plane{s.waterfall.plane(), s.cake.plane()} {
		if shown == nil {
			continue
		}
		view, err := shown.view()
		if err != nil {
			return nil, err
		}
		p.Planes, p.planes = append(p.Planes, view), append(p.planes, shown)
	}
	p.Scans, err = r.scans(run, s.id)
	return p, err
}

const unknown = "–"

func meanFigure(name, unit string, values spread) figure {
	mean := figure{Name: name, Value: spell.Number(int64(math.Round(values.mean()))), Note: "mean of a " + unit}
	if math.Abs(values.mean()) >= 1e6 {
		scaled, prefix := humanize.ComputeSI(values.mean())
		mean.Value = fmt.Sprintf("%.2f %s", scaled, prefix)
	}
	return mean
}

// scope is the series that the API must be told with a frame's number, or 0.
func (s *series) scope() int {
	if s.name == "" {
		return 0
	}
	return s.id
}

func (s *series) bestFrame() *viewer.Ref {
	if s.analysed() == 0 {
		return nil
	}
	return &viewer.Ref{Series: s.scope(), Frame: s.best.number}
}

func (s *series) figures() []figure {
	frames := figure{Name: "Frames", Value: spell.Number(s.frames), Note: "none lost"}
	if s.lost > 0 {
		frames.Note, frames.Bad = spell.Number(s.lost)+" missing or damaged", true
	} else if s.summed > 0 {
		frames.Note = fmt.Sprintf("in sums of %s", spell.Number(s.summed))
	}
	if s.analysed() == 0 {
		return []figure{frames}
	}
	best := figure{Name: "Best frame", Value: fmt.Sprint(s.best.number), Note: s.best.String(), Opens: s.bestFrame()}
	counts := meanFigure("Counts", s.unit(), s.counts.all)
	if size := math.Abs(s.counts.all.mean()); s.counts.fractions && size < 1e4 || size >= 1e30 {
		counts.Value = brief(s.counts.all.mean())
	}
	return slices.Concat([]figure{frames}, s.search.figures(s.unit()), s.indexing.figures(), []figure{counts, best})
}

func (s *series) charts() []chart {
	if s.analysed() == 0 || s.counts.added == 1 {
		return nil
	}
	return slices.Concat(s.search.charts(), s.indexing.charts(), []chart{s.counts.chart("counts", "Counts", style{wholeY: true})})
}
