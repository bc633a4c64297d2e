package crystal_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/internal/testkit/corpus"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels/geometry"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

// realLists has the cells of the corpus's manifest, how many frames must get their reference's lattice, and
// by what share a cell that is found may differ.
var realLists = []struct {
	name, group, bravais string
	cell                 symmetry.Cell
	right                int
	share                float64
}{
	{"lysozyme_cspad", "P43212", "tP", cellOf(79.1, 79.1, 38.1, 90, 90, 90), 298, 0.005},
	{"thermolysin_cspad", "P6122", "hP", cellOf(95.3, 95.3, 132.3, 90, 90, 120), 10, 0.04}, // its references' c range from 127 to 139 Å
	{"cunir_i24", "P213", "cP", cellOf(96.4, 96.4, 96.4, 90, 90, 90), 5, 0.005},
	{"5ht2b_cspad", "C2221", "oC", cellOf(61.4, 122.6, 168, 90, 90, 90), 31, 0.005},
	{"rot_i23_24_panels", "P222", "oP", cellOf(51.1, 51.4, 84.5, 90, 90, 90), 1, 0.002},
	{"rot_x4_centroid", "P422", "tP", cellOf(42.2, 42.2, 39.7, 90, 90, 90), 1, 0.002},
}

// readList returns the frames of ten spots or more. A beam against z is turned, with all else, to run along it.
func readList(t testing.TB, path string) (all []still) {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	var text io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		if text, err = gzip.NewReader(file); err != nil {
			t.Fatal(err)
		}
	}
	for lines := json.NewDecoder(text); lines.More(); {
		var line struct {
			S0  [3]float64
			Q   [][3]float64
			Ref []symmetry.Basis
		}
		if err := lines.Decode(&line); err != nil {
			t.Fatal(err)
		}
		var s still
		sign := 1.0
		if line.S0[2] < 0 {
			sign = -1
		}
		turned := func(v [3]float64) geometry.Vector { return geometry.Vector{X: v[0], Y: sign * v[1], Z: sign * v[2]} }
		if !strings.HasPrefix(filepath.Base(path), "rot_") {
			s.S0 = turned(line.S0)
		}
		for _, q := range line.Q {
			s.Q = append(s.Q, turned(q))
		}
		for _, basis := range line.Ref {
			s.bases = append(s.bases, basis.Times(symmetry.Basis{{1, 0, 0}, {0, sign, 0}, {0, 0, sign}}))
		}
		if len(s.Q) >= 10 {
			all = append(all, s)
		}
	}
	return all
}

func TestRealListsGetTheirReferencesLattices(t *testing.T) {
	for _, list := range realLists {
		all, right := readList(t, corpus.Path(t, "crystals", "lists", list.name+".jsonl.gz")), 0
		for _, s := range all {
			own, _ := s.grade(latticesOf(t, crystal.Index{Cell: list.cell, SpaceGroup: list.group}, s.Pattern))
			right += min(own, 1)
		}
		if t.Logf("%s: %d right", list.name, right); right < list.right {
			t.Errorf("%s: want %d", list.name, list.right)
		}
		found, err := crystal.FindCell(patternsOf(all[:min(len(all), crystal.CellHits)]), "")
		if t.Logf("%s: found %s %v", list.name, found.Bravais, found.Cell); err != nil || found.Bravais != list.bravais || !near(found.Cell.Numbers(), list.cell, list.share) {
			t.Errorf("%s: want %s %v: %v", list.name, list.bravais, list.cell, err)
		}
	}
}

// BenchmarkIndex times the module on the real stills, and on the list that BATON_SIMULATED names, which is of
// the first one's cell. The spots lie on a detector that faces the beam, and have the median wavelength.
func BenchmarkIndex(b *testing.B) {
	for i, list := range append(realLists[:4:4], realLists[0]) {
		path := corpus.Path(b, "crystals", "lists", list.name+".jsonl.gz")
		if i == 4 {
			if list.name, path = "simulated", os.Getenv("BATON_SIMULATED"); path == "" {
				return
			}
		}
		all := readList(b, path)
		var waves []float64
		for _, s := range all {
			waves = append(waves, s.S0.Z)
		}
		slices.Sort(waves)
		frames := listingOf(all, stills.Square(4096, 70e-6, 0.1, 1/waves[len(waves)/2], 0))
		for _, driver := range drivertest.Drivers(b) {
			for _, most := range []int{4, 1} {
				b.Run(fmt.Sprintf("%s/%s/lattices=%d", list.name, driver.Info().Name, most), func(b *testing.B) {
					index := crystal.Index{Cell: list.cell, SpaceGroup: list.group, MaxLattices: most}
					timeIndexing(b, frames, all, frames.pipelineOn(b, index, baton.WithDevices(driver.Info().Name)))
				})
			}
		}
	}
}

func timeIndexing(b *testing.B, frames *listing, all []still, pipeline *baton.Pipeline) {
	const perBatch = 16
	var right, found int
	for i, lattices := range frames.index(b, pipeline, len(all), perBatch) {
		own, _ := all[i].grade(lattices)
		right, found = right+min(own, 1), found+len(lattices)
	}
	b.ResetTimer()
	frames.index(b, pipeline, b.N, perBatch)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "frames/s")
	b.ReportMetric(float64(right), "right")
	b.ReportMetric(float64(found), "lattices")
}
