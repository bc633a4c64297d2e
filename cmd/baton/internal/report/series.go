package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/cmd/baton/internal/summary"
	"github.com/pixelbaton/baton/cmd/baton/internal/viewer"
)

// The page lists so many series, and so many runs of lost frames.
const maxSeries, maxLosses = 50, 100

// summary returns that of the run, in which channels have names only if there are several.
func (r *Report) summary() (run summary.Summary) {
	if r.options.Summary != nil {
		run = r.options.Summary()
	}
	if !slices.ContainsFunc(run.Series, func(s summary.Series) bool { return s.Channel != run.Series[0].Channel }) {
		run.Series = slices.Clone(run.Series)
		for i := range run.Series {
			run.Series[i].Channel = ""
		}
	}
	return run
}

// nameOf returns what a reader knows a series by.
func nameOf(s *summary.Series) string {
	name := fmt.Sprint("series ", s.ID)
	if s.Number != nil {
		name = fmt.Sprint("series ", *s.Number)
	} else if s.File != "" {
		name = filepath.Base(s.File)
	}
	if s.Name != "" {
		name += ", " + s.Name
	}
	if s.Channel != "" {
		name += " (" + s.Channel + ")"
	}
	return name
}

func lostOf(s *summary.Series) int { return s.Frames.Total - s.Frames.OK }

type seriesView struct {
	Searched bool
	Rows     []seriesRow
}

type seriesRow struct {
	Name, Started, State, Frames, Lost, Hits string
	Opens                                    viewer.Ref // the best frame, or else the first
	Best                                     string
}

// listSeries lists the latest first, unless there is only one.
func listSeries(all []summary.Series, summed bool) (view seriesView) {
	if len(all) < 2 {
		return view
	}
	for _, s := range slices.Backward(all[max(len(all)-maxSeries, 0):]) {
		row := seriesRow{
			Name: nameOf(&s), Started: s.Started.Local().Format(time.DateTime), State: s.State, Frames: spell.Number(s.Frames.Total), Lost: spell.Number(lostOf(&s)),
			Hits: unknown, Best: unknown, Opens: viewer.Ref{Series: s.ID, Frame: s.FirstFrame},
		}
		if s.Hits != nil {
			if view.Searched, row.Hits = true, spell.Number(*s.Hits); !summed && s.Frames.OK > 0 {
				row.Hits += " (" + percent(float64(*s.Hits)/float64(s.Frames.OK)) + ")"
			}
		}
		if s.BestFrame != nil {
			row.Best, row.Opens.Frame = fmt.Sprint(*s.BestFrame), *s.BestFrame
		}
		view.Rows = append(view.Rows, row)
	}
	return view
}

type lostView struct {
	Rows    []lostRow
	Several bool // there is more than one series
	More    int  // frames that are not listed
}

type lostRow struct {
	Series, Frames, Status, Cause string
	Opens                         viewer.Ref
}

// lostFrames lists those of the latest series first.
func lostFrames(all []summary.Series) lostView {
	view := lostView{Several: len(all) > 1}
	for _, s := range slices.Backward(all) {
		unlisted := lostOf(&s)
		for _, loss := range s.Lost[:min(len(s.Lost), maxLosses-len(view.Rows))] {
			row := lostRow{nameOf(&s), fmt.Sprint(loss.First), loss.Status, loss.Cause, viewer.Ref{Series: s.ID, Frame: loss.First}}
			if loss.Last > loss.First {
				row.Frames += fmt.Sprint("–", loss.Last)
			}
			view.Rows, unlisted = append(view.Rows, row), unlisted-(loss.Last-loss.First+1)
		}
		view.More += max(unlisted, 0)
	}
	return view
}
