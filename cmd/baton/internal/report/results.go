package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/sinks"
)

// These bound the size of the page. Every result has its row of the summary, and every region its chart.
const (
	maxCharts     = 24
	regionBuckets = 16 * maxBuckets // of all regions together
)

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
		row := resultRow{r.Name, r.Unit, spell.Number(r.all.count), unknown, unknown, unknown, r.Help}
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
		return spell.Number(int64(math.Round(value)))
	}
	return strconv.FormatFloat(value, 'g', 5, 64)
}

// ofRegion goes by the name that a region's sum has as a figure.
func (r *result) ofRegion() bool { return strings.HasSuffix(r.Name, " sum") && r.Unit == "counts" }

// charts gives those of the regions apart, and leaves out other results that never change. It may join buckets.
func (all results) charts() (regions, others []chart) {
	count := 0
	for i := range all {
		if all[i].ofRegion() {
			count++
		}
	}
	for i := range all {
		switch r := &all[i]; {
		case r.ofRegion() && r.all.count > 0:
			for len(r.buckets) > max(regionBuckets/count, 2) {
				r.halve()
			}
			regions = append(regions, r.draw(fmt.Sprint("region-", i)))
		case r.all.least != r.all.greatest && !slices.Contains(chartedAlready, r.Name) && len(others) < maxCharts:
			others = append(others, r.draw(fmt.Sprint("result-", i)))
		}
	}
	return regions, others
}

func (r *result) draw(name string) chart {
	title := r.Name
	if r.Unit != "" {
		title += " (" + r.Unit + ")"
	}
	return r.chart(name, title, style{wholeY: r.Whole && r.shift == 0, anyScale: true})
}
