package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pixelbaton/baton/sinks"
)

// maxCharts bounds the size of the page. Every result has its row of the summary.
const maxCharts = 24

// A result is one of the numbers that the modules declare, followed from frame to frame.
type result struct {
	sinks.Figure
	timeline
}

type results []result

// add takes a frame's figures. One that new settings give another unit is another result.
func (all *results) add(frame *Frame) {
	for i, figure := range frame.Figures {
		same := func(r result) bool { return r.Name == figure.Name && r.Unit == figure.Unit }
		if i >= len(*all) || !same((*all)[i]) {
			if i = slices.IndexFunc(*all, same); i < 0 {
				i, *all = len(*all), append(*all, result{Figure: figure})
			}
		}
		(*all)[i].add(frame, figure.Value)
	}
}

func (all results) clone() results {
	all = slices.Clone(all)
	for i := range all {
		all[i].timeline = all[i].clone()
	}
	return all
}

// A resultRow is a line of the summary.
type resultRow struct{ Name, Unit, Frames, Mean, Least, Greatest, Help string }

func (all results) rows() (rows []resultRow) {
	for _, r := range all {
		row := resultRow{r.Name, r.Unit, grouped(r.all.count), unknown, unknown, unknown, r.Help}
		if r.all.count > 0 {
			row.Mean, row.Least, row.Greatest = brief(r.all.mean()), brief(r.all.least), brief(r.all.greatest)
		}
		rows = append(rows, row)
	}
	return rows
}

// brief gives five digits, or all that come before the point.
func brief(value float64) string {
	if size := math.Abs(value); size >= 1e4 && size < 1e15 || size < 1e4 && value == math.Round(value) {
		return grouped(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 5, 64)
}

// charts leaves out the results that never change.
func (all results) charts() (charts []chart) {
	for i, r := range all {
		if r.all.least == r.all.greatest || slices.Contains(chartedAlready, r.Name) || len(charts) == maxCharts {
			continue
		}
		title := r.Name
		if r.Unit != "" {
			title += " (" + r.Unit + ")"
		}
		charts = append(charts, r.chart(fmt.Sprint("result-", i), title, style{wholeY: r.Whole && r.shift == 0, anyScale: true}))
	}
	return charts
}
