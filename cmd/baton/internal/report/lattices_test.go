package report

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/pixelbaton/baton/modules/crystal"
)

func TestAHistogramCountsEachValueInItsBin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var h histogram
	var values []float64
	for i := range 5000 {
		values = append(values, 80+random.NormFloat64()*float64(i)/2000)
		h.add(values[i])
	}
	h.add(math.NaN())
	total := 0
	for bin, count := range h.counts {
		want := 0
		for _, value := range values {
			if value >= h.edge(bin) && value < h.edge(bin+1) {
				want++
			}
		}
		if total += count; count != want {
			t.Errorf("the bin from %g has %d, want %d", h.edge(bin), count, want)
		}
	}
	if total != len(values) || h.bin(h.all.greatest) < maxBins/2-1 {
		t.Errorf("%d values, in bins of %g", total, h.width)
	}
}

func TestThePageShowsLatticesAndMerging(t *testing.T) {
	shell := crystal.Shell{Low: 30, High: 2.25, Observations: 12345, Unique: 700, Completeness: 0.875, CCHalf: math.NaN()}
	merged := []Merged{{Group: "<dark>", MergeStatistics: crystal.MergeStatistics{Crystals: 3, Shells: []crystal.Shell{shell}, Overall: shell}}}
	r := New(Options{Merged: func() []Merged { return merged }})
	for number := range 5 {
		f := Frame{Number: number, Spots: found(20 * number)}
		if number > 0 {
			f.Indexing = &crystal.Indexing{}
		}
		if number > 1 {
			f.Indexing = &crystal.Indexing{Indexed: true, Lattices: []crystal.Lattice{{Cell: [6]float64{70 + float64(number), 80, 90, 90, 100, 90}}}}
		}
		r.Add(f)
	}
	expectAll(t, pageOf(t, r), "75.0%", "3 of 4 hits", `id="indexed"`, "mean 73.00", "all 100.00", `id="cell-5"`,
		"Merged intensities: &lt;dark&gt;", "so far", "<td>30.00 – 2.25</td><td>12,345</td><td>700</td><td>87.5%</td>", ">2.25</text>")
}
