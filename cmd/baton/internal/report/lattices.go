package report

import (
	"fmt"
	"math"

	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/modules/crystal"
)

// An indexing follows the lattices of a series.
type indexing struct {
	rate timeline // of the hits, of which one that is indexed counts 100
	cell [6]histogram
}

func (x *indexing) add(frame *Frame, found *crystal.Indexing) {
	rate := math.NaN()
	if found != nil {
		if rate = 0; found.Indexed {
			rate = 100
		}
		for _, lattice := range found.Lattices {
			for i, number := range lattice.Cell {
				x.cell[i].add(number)
			}
		}
	}
	x.rate.add(frame, rate)
}

func (x *indexing) figures() []figure {
	hits := x.rate.all
	if hits.count == 0 {
		return nil
	}
	return []figure{{Name: "Indexing rate", Value: fmt.Sprintf("%.1f%%", hits.mean()), Note: spell.Number(int(hits.sum/100)) + " of " + spell.Number(hits.count) + " hits"}}
}

func (x *indexing) charts() []chart {
	if x.rate.all.count == 0 {
		return nil
	}
	return []chart{x.rate.rateChart("indexed", "Indexing rate (% of hits)")}
}

func (x *indexing) cellCharts() (charts []chart) {
	for i, name := range []string{"a", "b", "c", "α", "β", "γ"} {
		if x.cell[i].all.count > 0 {
			charts = append(charts, x.cell[i].chart(fmt.Sprint("cell-", i), "Lattices by "+name, []string{"Å", "degrees"}[i/3]))
		}
	}
	return charts
}
