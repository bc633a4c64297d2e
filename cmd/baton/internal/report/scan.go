package report

import (
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/centring"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
)

// The page shows so many grids of a run of files, and so many crystals of each.
const maxScans, maxCrystals = 4, 20

// A scanView is measured in the cells of its scan.
type scanView struct {
	Name, Title, Note        string
	Series                   int
	Image                    template.URL
	Columns, Rows, Step      int
	Covered                  [2]int // by the image, whose last squares may overhang
	Least, Greatest, Measure string
	AnyLost                  bool

	// Best is nil if no position stands out.
	Best       *[2]int
	MarkRadius float64
	TextSize   float64

	Motors   []string
	Crystals []crystalRow
	More     int

	// Positions is set if it is paired with the grid before it.
	Positions *positionsView
}

type crystalRow struct {
	Number       int
	Box          [4]int // x, y, width and height
	X, Y         float64
	Centre, Size string
	Total        string
	Best         viewer.Ref
	Motors       []string
}

// A positionsView lists the crystals that two grids both show.
type positionsView struct {
	Motors []string
	Rows   [][]string
	More   int
}

// scans draws the grid of the latest series, after the one that it is paired with. Of files, it draws the last few.
func (r *Report) scans(run *summary.Summary, latest int) ([]scanView, error) {
	at := slices.IndexFunc(run.Series, func(s summary.Series) bool { return s.ID == latest })
	if at < 0 {
		return nil, nil
	}
	last := &run.Series[at]
	shown := slices.DeleteFunc(slices.Clone(run.Series[:at+1]), func(s summary.Series) bool {
		return s.Grid == nil || s.Channel != last.Channel || run.Live && s.ID != last.ID && s.ID != last.PairedWith
	})
	return r.drawScans(shown[max(len(shown)-maxScans, 0):], latest)
}

// drawScans names the series, unless it is the latest alone.
func (r *Report) drawScans(all []summary.Series, latest int) (views []scanView, err error) {
	for i := range all {
		s := &all[i]
		m, ok := r.options.Map(s.ID)
		if !ok || len(m.Scores) == 0 {
			continue
		}
		view, err := scanOf(s, &m)
		if err != nil {
			return nil, err
		}
		if len(all) > 1 || s.ID != latest {
			view.Title += ": " + nameOf(s)
		}
		if s.ID != latest {
			view.Name += fmt.Sprint("-", s.ID)
		}
		if s.PairedWith != 0 {
			view.Positions = positionsOf(s.Crystals3D)
		}
		views = append(views, view)
	}
	return views, nil
}

func scanOf(s *summary.Series, m *centring.Map) (scanView, error) {
	h, err := heatOf(m)
	view := scanView{
		Name: "grid", Title: "Grid scan", Note: "no position stands out", Series: s.ID, Image: h.image, Measure: "counts", AnyLost: len(m.Lost) > 0,
		Columns: s.Grid.Columns, Rows: s.Grid.Rows, Step: m.Step, Covered: [2]int{m.Columns * m.Step, m.Rows * m.Step},
		Least: spell.Number(int64(h.scores.least)), Greatest: spell.Number(int64(h.scores.greatest)),
	}
	if view.Rows <= view.Covered[1]-m.Step { // the map is newer than the summary
		view.Rows = view.Covered[1]
	}
	side := max(float64(view.Columns), 2*float64(view.Rows))
	view.MarkRadius, view.TextSize = max(0.32, side/70), side/32
	if s.Hits != nil {
		view.Measure = "spots"
	}
	if s.Grid.Angle != nil {
		view.Title += fmt.Sprintf(" at %.4g°", *s.Grid.Angle)
	}
	if h.scores.least < h.scores.greatest {
		cell, where := locate(s, m, h.best)
		view.Best, view.Note = &cell, fmt.Sprintf("best: frame %d, %s", m.Frames[h.best], where)
	}
	view.More = max(len(s.Crystals)-maxCrystals, 0)
	for i, c := range s.Crystals[:len(s.Crystals)-view.More] {
		if i == 0 {
			view.Motors = motorNames(c.Motors)
		}
		from, to := c.BoundingBox[0], c.BoundingBox[1]
		view.Crystals = append(view.Crystals, crystalRow{
			Number: i + 1, Box: [4]int{from[0], from[1], to[0] - from[0], to[1] - from[1]}, X: c.CentreOfMass[0], Y: c.CentreOfMass[1],
			Centre: inCells(c.CentreOfMass[:]), Size: fmt.Sprintf("%d × %d", to[0]-from[0], to[1]-from[1]), Total: spell.Number(c.Total),
			Best: viewer.Ref{Series: s.ID, Frame: c.BestFrame}, Motors: motorTexts(view.Motors, c.Motors),
		})
	}
	return view, err
}

// locate returns the cell of the frame at a place in the map, and describes it.
func locate(s *summary.Series, m *centring.Map, at int) (cell [2]int, where string) {
	cell = [2]int{at % m.Columns * m.Step, at / m.Columns * m.Step}
	if i := slices.IndexFunc(s.Crystals, func(c centring.Crystal) bool { return c.BestFrame == m.Frames[at] }); i >= 0 {
		cell = s.Crystals[i].BestCell
	} else if own := s.Grid.Cell(m.Frames[at]); (s.Number != nil || s.FirstFrame == 0) && own[1]/m.Step*m.Columns+own[0]/m.Step == at {
		cell = own // the frame's number is its place in the scan, as it is not in a later master
	} else if m.Step > 1 {
		return cell, fmt.Sprintf("in the %d × %[1]d cells from column %d, row %d", m.Step, cell[0], cell[1])
	}
	where = fmt.Sprintf("column %d, row %d", cell[0], cell[1])
	for _, name := range motorNames(s.Grid.Origin) {
		where += fmt.Sprintf(", %s %s", name, position(s.Grid.Origin[name]+float64(cell[0])*s.Grid.ColumnStep[name]+float64(cell[1])*s.Grid.RowStep[name]))
	}
	return cell, where
}

func positionsOf(all []centring.Position) *positionsView {
	view := &positionsView{More: max(len(all)-maxCrystals, 0)}
	for i, p := range all[:len(all)-view.More] {
		if i == 0 {
			view.Motors = motorNames(p.Motors)
		}
		row := []string{fmt.Sprintf("%d and %d", p.Crystals[0]+1, p.Crystals[1]+1), inCells(p.CentreOfMass[:]), spell.Number(p.Total)}
		view.Rows = append(view.Rows, append(row, motorTexts(view.Motors, p.Motors)...))
	}
	return view
}

func inCells(point []float64) string {
	texts := make([]string, len(point))
	for i, value := range point {
		texts[i] = fixed(value, 2)
	}
	return strings.Join(texts, ", ")
}

func position(value float64) string { return strconv.FormatFloat(value, 'g', 7, 64) }

func motorNames(motors centring.Motors) []string { return slices.Sorted(maps.Keys(motors)) }

func motorTexts(names []string, motors centring.Motors) []string {
	texts := slices.Repeat([]string{unknown}, len(names))
	for i, name := range names {
		if value, ok := motors[name]; ok {
			texts[i] = position(value)
		}
	}
	return texts
}
