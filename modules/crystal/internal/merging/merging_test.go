package merging

import (
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/internal/stills"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

func TestAmplitudesAreThoseOfCctbx(t *testing.T) {
	// From french_wilson.fw_acentric and fw_centric, whose tables and limits are good to about 2%.
	for _, c := range []struct {
		intensity, mean   float64
		acentric, centric Estimate
	}{
		{-30, 50, Estimate{1.467, 0.740}, Estimate{0.952, 0.708}},
		{-10, 500, Estimate{2.066, 0.968}, Estimate{1.382, 0.975}},
		{-5, 5, Estimate{1.610, 0.800}, Estimate{1.240, 0.895}},
		{0, 20, Estimate{2.308, 1.037}, Estimate{1.692, 1.129}},
		{15, 100, Estimate{3.769, 1.189}, Estimate{3.150, 1.453}},
		{40, 100, Estimate{6.245, 0.801}, Estimate{6.106, 0.870}},
	} {
		for centric, want := range map[bool]Estimate{false: c.acentric, true: c.centric} {
			got := amplitude(Estimate{c.intensity, 10}, c.mean, centric)
			if math.Abs(got.Value/want.Value-1) > 0.02 || math.Abs(got.Sigma/want.Sigma-1) > 0.04 {
				t.Errorf("%v ± 10 about %v, centric %v, gives %v, want %v", c.intensity, c.mean, centric, got, want)
			}
		}
	}
	if got := amplitude(Estimate{1e8, 100}, 1e8, false); math.Abs(got.Value-1e4) > 1e-3 || math.Abs(got.Sigma-0.005) > 1e-4 {
		t.Errorf("a strong one gives %v, want 10000 ± 0.005", got)
	}
	// Far below zero, the intensity is exponential with a mean of σ²/|I|, and its root has the mean √π/2 times the root of that.
	if got := amplitude(Estimate{-1e4, 10}, 1e9, false); math.Abs(got.Value-0.0886) > 1e-3 {
		t.Errorf("a very negative one gives %v, want 0.0886", got)
	}
}

// simulated returns a merger of P4 crystals that were indexed either way, and the true intensities.
func simulated(t *testing.T, crystals int) (*Merger, func(symmetry.Miller) float64) {
	cell := symmetry.Cell{A: 48, B: 48, C: 41, Alpha: 90, Beta: 90, Gamma: 90}
	group, _ := symmetry.GroupOf("P4", cell)
	m, err := New(Options{Cell: cell, Group: group, Groups: 1, Threads: 2, Folder: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	truth := stills.Wilson(cell, func(hkl symmetry.Miller) symmetry.Miller { asu, _ := group.Unique(hkl); return asu }, 1000, 20, 1)
	experiment := stills.Experiment{
		Cell: cell, Setup: stills.Square(1000, 2e-4, 0.12, 1, 0), Resolution: 4, Mosaic: 0.1, DomainSize: 1500, Intensity: truth, ScaleSpread: 0.7,
	}
	random := rand.New(rand.NewPCG(3, 4))
	for i := range crystals {
		made, way := experiment.Crystal(random), m.table.ways[i%2]
		var observations []Observation
		for _, r := range made.Reflections {
			sigma := math.Sqrt(r.Counts + 20)
			observations = append(observations, Observation{way.Apply(r.HKL), r.Counts + sigma*random.NormFloat64(), sigma, r.Polarisation})
		}
		if err := m.Add(0, way.Matrix().Times(made.Basis), 1, observations); err != nil {
			t.Fatal(err)
		}
	}
	m.intake.wait()
	return m, truth
}

func TestCrystalsOutsideTheSampleAreRefinedAndResolvedToo(t *testing.T) {
	const crystals = 1000
	m, truth := simulated(t, crystals)
	m.sampled = 1
	if sample := m.spool.sample(20 * int64(len(m.table.uniques))); 3*len(sample) > len(m.spool.blocks)+2 {
		t.Fatalf("the sample has %d blocks of %d", len(sample), len(m.spool.blocks))
	}
	sets, err := m.Finish(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	best := 0.0
	for _, way := range m.table.ways {
		var got, want []float64
		for _, r := range sets[0].Reflections {
			got, want = append(got, r.Intensities[0].Value), append(want, truth(way.Apply(r.HKL)))
		}
		best = max(best, stat.Correlation(got, want, nil))
	}
	if set := sets[0]; best < 0.999 || set.Crystals != crystals || set.Reindexed != crystals/2 {
		t.Errorf("%d crystals, of which %d are reindexed, correlate %.4f with the truth", set.Crystals, set.Reindexed, best)
	}
}

func TestASpoolThatFailsNamesItsFolder(t *testing.T) {
	m, _ := simulated(t, 150)
	if err := m.spool.file.Truncate(100); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Finish(t.Context()); err == nil || !strings.Contains(err.Error(), m.options.Folder) {
		t.Errorf("the error is %v", err)
	}
}

func TestAFullDiskIsReportedAndTheCrystalsBeforeItAreMerged(t *testing.T) {
	m, _ := simulated(t, 20)
	readOnly, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	_, m.spool.file = m.spool.file.Close(), readOnly
	// The first block is written when a crystal comes after it is full.
	basis, many := m.options.Cell.Basis(), slices.Repeat([]Observation{{symmetry.Miller{1, 2, 0}, 100, 12, 1}}, blockRecords)
	for added := 0; err == nil; added++ {
		if err = m.Add(0, basis, 1, many); added > 2*backlog {
			t.Fatal("Add reports no error")
		}
	}
	sets, lost := m.Finish(t.Context())
	if !strings.Contains(err.Error(), m.options.Folder) || !errors.Is(lost, err) || sets[0].Crystals+sets[0].Rejected != 21 {
		t.Errorf("Add gives %v, and Finish %d crystals and %v", err, sets[0].Crystals, lost)
	}
}
