package report

import (
	"fmt"
	"math"
	"strconv"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules/crystal"
)

// Merged are the statistics of one group of frames, which has no name if it is the only one.
type Merged struct {
	Group string

	// Final is false while crystals are being added, when they are not yet refined.
	Final bool

	crystal.MergeStatistics
}

type mergedView struct {
	Title, Note string
	Rows        [][]string
	Charts      []chart
}

func mergedViews(groups []Merged) (views []mergedView) {
	for i, m := range groups {
		if m.Crystals == 0 || len(m.Shells) == 0 {
			continue
		}
		view := mergedView{Title: "Merged intensities", Note: spell.Number(m.Crystals) + " crystals"}
		if m.Group != "" {
			view.Title += ": " + m.Group
		}
		if !m.Final {
			view.Note += " so far, which are not yet refined"
		} else if m.Limit > 0 {
			view.Note += fmt.Sprintf(", with a suggested limit of %.2f Å", m.Limit)
		}
		for _, shell := range m.Shells {
			view.Rows = append(view.Rows, shellRow(fixed(shell.Low, 2)+" – "+fixed(shell.High, 2), shell))
		}
		view.Rows = append(view.Rows, shellRow("Overall", m.Overall))
		view.Charts = []chart{
			shellChart(fmt.Sprint("cc-half-", i), "CC½ (%)", m.Shells, func(s crystal.Shell) float64 { return s.CCHalf }),
			shellChart(fmt.Sprint("completeness-", i), "Completeness (%)", m.Shells, func(s crystal.Shell) float64 { return s.Completeness }),
		}
		views = append(views, view)
	}
	return views
}

func fixed(value float64, decimals int) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return unknown
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func percent(share float64) string {
	if text := fixed(100*share, 1); text != unknown {
		return text + "%"
	}
	return unknown
}

func shellRow(name string, s crystal.Shell) []string {
	return []string{
		name, spell.Number(s.Observations), spell.Number(s.Unique), percent(s.Completeness), fixed(s.Multiplicity, 1),
		fixed(s.Signal, 1), fixed(s.CCHalf, 3), percent(s.Rsplit),
	}
}

// shellChart draws a share against the shells, each of which is labelled with its finer bound.
func shellChart(name, title string, shells []crystal.Shell, share func(crystal.Shell) float64) chart {
	points := make([]point, len(shells))
	for i, shell := range shells {
		points[i] = point{x: float64(i), y: 100 * share(shell)}
	}
	c := chart{Name: name, Title: title, XLabel: "resolution (Å)"}.draw(points, style{wholeX: true, fromZero: true, top: 100})
	for i, t := range c.XTicks {
		shell, _ := strconv.Atoi(t.Label)
		c.XTicks[i].Label = fixed(shells[shell].High, 2)
	}
	return c
}
