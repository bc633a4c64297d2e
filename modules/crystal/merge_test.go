package crystal_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

func TestMergingBeatsPlainScalingWithHonestSigmasWhateverTheProfile(t *testing.T) {
	for _, c := range []struct {
		name     string
		trial    mergeTrial
		crystals int
		least    float64
	}{
		{"Gaussian", mergeTrial{}, 150, 0.98},
		{"Lorentzian", mergeTrial{partiality: func(x, _ float64) float64 { return 1 / (1 + x*x) }}, 150, 0.99},
		{"sphere", mergeTrial{partiality: func(x, _ float64) float64 { return max(1-x*x/4, 0) }}, 150, 0.93},
		{"bandwidth", mergeTrial{partiality: func(x, s float64) float64 { return 1 / (1 + math.Exp(4*(math.Abs(x)-0.5-15*s*s))) }}, 150, 0.93},
		{"split crystal", mergeTrial{partiality: func(x, _ float64) float64 { return math.Exp(-2*(x-1)*(x-1)) + math.Exp(-2*(x+1)*(x+1))/2 }}, 150, 0.88},
		{"no partiality", mergeTrial{partiality: func(_, _ float64) float64 { return 1 }, scatter: 0.2}, 150, 0.98},
		{"few crystals", mergeTrial{scatter: 0.3}, 30, 0.8},
		{"weak", mergeTrial{brightness: 60}, 150, 0.85},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.trial.resolution = 3
			m := c.trial.start(t)
			crystals := m.crystals(c.crystals)
			file := m.merge(t, crystal.MergeOptions{}, crystals)[0].File
			if cc, _ := m.correlation(file); cc < max(c.least, m.plainCorrelation(crystals)) {
				t.Errorf("it correlates %.3f with the truth, want %.2f and plain scaling's %.3f", cc, c.least, m.plainCorrelation(crystals))
			}
			if z := m.deviations(file); z < 0.85 || z > 1.4 {
				t.Errorf("the errors are %.2f sigmas", z)
			}
		})
	}
}

// Two groups in turn are the two halves. Had refinement pulled crystals towards each other, their errors would correlate.
func TestHalvesAgreeNoBetterThanTheTruthAllows(t *testing.T) {
	m := mergeTrial{scatter: 0.4}.start(t)
	crystals := m.crystals(60)
	whole, halves := m.merge(t, crystal.MergeOptions{}, crystals)[0], m.merge(t, crystal.MergeOptions{Groups: 2}, crystals)
	type half struct{ value, sigma float64 }
	seen := map[symmetry.Miller][]half{}
	for _, set := range halves {
		values, sigmas := mergedColumn(set.File, "IMEAN"), mergedColumn(set.File, "SIGIMEAN")
		for i, hkl := range set.File.HKL {
			seen[hkl] = append(seen[hkl], half{values[i], sigmas[i]})
		}
	}
	var first, second, truth []float64
	for hkl, both := range seen {
		// CC½ leaves out those that were seen only in their tails, by a rule that this is close to.
		if s2 := m.s2(hkl); len(both) == 2 && max(both[0].sigma, both[1].sigma) < 0.5*m.truth(hkl)+0.6*1500*math.Exp(-11*s2) {
			first, second, truth = append(first, both[0].value), append(second, both[1].value), append(truth, m.truth(hkl))
		}
	}
	allowed := stat.Correlation(first, truth, nil) * stat.Correlation(second, truth, nil)
	if between := stat.Correlation(first, second, nil); len(truth) < 300 || between > allowed || whole.Overall.CCHalf > allowed+0.04 {
		t.Errorf("over %d reflections the halves correlate %.3f and CC½ is %.3f, but the truth allows %.3f", len(truth), between, whole.Overall.CCHalf, allowed)
	}
}

func TestNoiseMergesToZeroAndSetsTheLimit(t *testing.T) {
	const limit = 3.5
	m := mergeTrial{cell: symmetry.Cell{A: 45, B: 45, C: 45, Alpha: 90, Beta: 90, Gamma: 90}, spaceGroup: "P432"}.start(t)
	signal := m.truth
	m.truth = func(hkl symmetry.Miller) float64 {
		if m.s2(hkl) > 1/(limit*limit) {
			return 0
		}
		return signal(hkl)
	}
	set := m.merge(t, crystal.MergeOptions{}, m.crystals(300))[0]
	// Weights from each observation's own sigma would give about -1.5.
	if outer := set.Shells[len(set.Shells)-1]; math.Abs(outer.Signal) > 0.4 || outer.Multiplicity < 50 || !math.IsNaN(outer.Rsplit) {
		t.Errorf("a shell of noise has %+v", outer)
	}
	if set.Limit < 0.9*limit || set.Limit > 1.05*limit {
		t.Errorf("the limit is %.2f, want %v", set.Limit, limit)
	}
}

func TestWildObservationsAndCrystalsAreLeftOut(t *testing.T) {
	m := mergeTrial{resolution: 3.5}.start(t)
	crystals := m.crystals(400)
	const unrelated, blank = 8, 4
	spoilt := 0
	for i, c := range crystals {
		for j := range c.Reflections {
			switch r := &c.Reflections[j]; {
			case i < unrelated:
				r.Intensity *= float32(m.random.ExpFloat64() * 1500 * math.Exp(-11*m.s2(r.HKL)) / (m.truth(r.HKL) + 50))
			case i < unrelated+blank:
				r.Intensity, r.Sigma = float32(4*m.random.NormFloat64()), 4
			case m.random.IntN(200) == 0: // a cosmic ray
				r.Intensity, r.Sigma, spoilt = r.Intensity+20000, 150, spoilt+1
			case m.random.IntN(50) == 0 && r.Intensity > 300: // a shadow
				r.Intensity, r.Sigma, spoilt = 0, 4, spoilt+1
			}
		}
	}
	set := m.merge(t, crystal.MergeOptions{}, crystals)[0]
	if cc, _ := m.correlation(set.File); cc < 0.99 {
		t.Errorf("it correlates %.3f with the truth", cc)
	}
	if set.Rejected < blank+unrelated/2 || set.Rejected > blank+unrelated+1 || set.Outliers < spoilt*9/10 || set.Outliers > 2*spoilt {
		t.Errorf("%d crystals and %d observations are left out, want %d and %d", set.Rejected, set.Outliers, blank+unrelated, spoilt)
	}
}

func TestBadPixelsAndWildIndicesChangeNothing(t *testing.T) {
	m := mergeTrial{resolution: 3.5}.start(t)
	crystals := m.crystals(40)
	want := m.merge(t, crystal.MergeOptions{}, crystals)[0].Overall
	for i := range crystals[:20] {
		c := &crystals[i]
		c.Reflections = append(c.Reflections, []crystal.Reflection{
			{HKL: c.Reflections[i].HKL, Intensity: math.MaxUint32, Sigma: 1 << 16},
			{HKL: c.Reflections[i].HKL, Intensity: -1e8, Sigma: 1e4},
			{HKL: c.Reflections[i].HKL, Intensity: 10, Sigma: float32(math.Inf(1))},
			{HKL: symmetry.Miller{math.MinInt32, 1, 1}, Intensity: 10, Sigma: 5},
		}[i%4])
	}
	// This point lies along the beam, so at 1 Å⁻¹ from the sphere.
	a := crystals[0].Basis
	crystals[0].Reflections = append(crystals[0].Reflections, crystal.Reflection{HKL: symmetry.Miller{int32(a[0][2]), int32(a[1][2]), int32(a[2][2])}, Intensity: 10, Sigma: 5})
	if got := m.merge(t, crystal.MergeOptions{}, crystals)[0].Overall; got != want {
		t.Errorf("they give %+v, want %+v", got, want)
	}
}

func TestAHotPixelIsNotBelievedThoughNothingContradictsIt(t *testing.T) {
	m := mergeTrial{resolution: 3.5}.start(t)
	crystals := m.crystals(30)
	for _, c := range crystals[:10] {
		r := &c.Reflections[len(c.Reflections)/2]
		r.Intensity, r.Sigma = 5e5, 700
	}
	// The mean intensity is at most 1,500.
	if most := slices.Max(mergedColumn(m.merge(t, crystal.MergeOptions{}, crystals)[0].File, "IMEAN")); most > 30_000 {
		t.Errorf("an intensity is %.0f", most)
	}
}

// With the same weight for all crystals, it would correlate 0.96.
func TestCrystalsThatScatterWidelyCountForLess(t *testing.T) {
	m := mergeTrial{}.start(t)
	var crystals []crystal.Crystal
	for i := range 200 {
		m.scatter = []float64{0.7, 0, 0}[i%3]
		crystals = append(crystals, m.crystal())
	}
	if cc, _ := m.correlation(m.merge(t, crystal.MergeOptions{}, crystals)[0].File); cc < 0.98 {
		t.Errorf("it correlates %.3f with the truth", cc)
	}
}

func TestEveryReflectionIsKeptAndCounted(t *testing.T) {
	m := mergeTrial{resolution: 4, brightness: 100}.start(t)
	crystals := m.crystals(80)
	crystals[0].Reflections = append(crystals[0].Reflections, crystal.Reflection{HKL: symmetry.Miller{0, 3, 0}, Intensity: -3, Sigma: 4})
	counts, present := map[symmetry.Miller]int{}, 0
	for _, c := range crystals {
		for _, r := range c.Reflections {
			asu, _ := m.group.Unique(r.HKL)
			counts[asu]++
		}
	}
	set := m.merge(t, crystal.MergeOptions{}, crystals)[0]
	intensities, amplitudes, n := mergedColumn(set.File, "IMEAN"), mergedColumn(set.File, "F"), mergedColumn(set.File, "N")
	missed := 0
	for i, hkl := range set.File.HKL {
		if missed += counts[hkl] - int(n[i]); math.IsNaN(intensities[i]) || !(amplitudes[i] > 0) {
			t.Fatalf("%v has an intensity of %v and an amplitude of %v", hkl, intensities[i], amplitudes[i])
		}
		if hkl[0] != 0 || hkl[2] != 0 || hkl[1]%2 == 0 {
			present++
		}
	}
	if len(set.File.HKL) != len(counts) || missed != set.Outliers || slices.Min(intensities) >= 0 || set.Overall.Unique != present {
		t.Errorf("%d reflections of %d, from %v, lack %d observations, with %+v", len(set.File.HKL), len(counts), slices.Min(intensities), missed, set.Overall)
	}
	// A quarter of the sphere is unique, and half of the plane k = 0 comes on top of that.
	volume := m.cell.Basis().Volume()
	possible := volume*math.Pi/3/64 + volume/m.cell.B*math.Pi/4/16
	if want := float64(present) / possible; math.Abs(set.Overall.Completeness-want) > 0.02 {
		t.Errorf("the completeness is %.3f, want %.3f", set.Overall.Completeness, want)
	}
}

func TestFriedelMatesKeepTheirDifference(t *testing.T) {
	m := mergeTrial{resolution: 4}.start(t)
	mean := m.truth
	m.truth = func(hkl symmetry.Miller) float64 {
		// In the point group 2, the sign of k tells the mates apart.
		return mean(hkl) * (1 + 0.1*float64(min(max(hkl[1], -1), 1)*(hkl[0]&1*2-1)))
	}
	file := m.merge(t, crystal.MergeOptions{}, m.crystals(400))[0].File
	plus, minus := mergedColumn(file, "I(+)"), mergedColumn(file, "I(-)")
	var apart, total float64
	for i, hkl := range file.HKL {
		if hkl[1] == 0 && plus[i] != minus[i] {
			t.Fatalf("the centric %v has %v and %v", hkl, plus[i], minus[i])
		}
		if hkl[1] != 0 && !math.IsNaN(plus[i]+minus[i]) {
			apart, total = apart+(plus[i]-minus[i])*float64(hkl[0]&1*2-1), total+plus[i]+minus[i]
		}
	}
	if math.Abs(apart/total-0.1) > 0.01 {
		t.Errorf("mates differ from their mean by %.3f, want 0.1", apart/total)
	}
}

func TestThreadsChangeNoByte(t *testing.T) {
	m := mergeTrial{cell: mergeTetragonal, spaceGroup: "P4", scrambled: true, resolution: 3}.start(t)
	crystals := m.crystals(120)
	var files [2]bytes.Buffer
	for i, threads := range []int{1, 3} {
		if err := mtz.Write(&files[i], m.merge(t, crystal.MergeOptions{Threads: threads}, crystals)[0].File); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(files[0].Bytes(), files[1].Bytes()) {
		t.Error("the files differ")
	}
}

func TestProgressGrowsWhileCrystalsAreAdded(t *testing.T) {
	m := mergeTrial{cell: mergeTetragonal, spaceGroup: "P4", scrambled: true, resolution: 3.5}.start(t)
	folder := t.TempDir()
	merger := m.merger(t, crystal.MergeOptions{Folder: folder})
	if none := merger.Progress()[0]; none.Crystals != 0 || none.Shells != nil || !math.IsNaN(none.Overall.CCHalf) || !math.IsNaN(none.Limit) {
		t.Errorf("no crystal gives %+v", none)
	}
	added := make(chan error)
	go func() {
		var err error
		for _, c := range m.crystals(200) {
			err = errors.Join(err, merger.Add(0, c))
		}
		added <- err
	}()
	var last crystal.MergeStatistics
	for last.Crystals < 200 {
		next := merger.Progress()[0]
		if next.Overall.Observations < last.Overall.Observations {
			t.Fatalf("%+v follows %+v", next.Overall, last.Overall)
		}
		last = next
	}
	if err := <-added; err != nil {
		t.Fatal(err)
	}
	// Twinned, CC½ would be about 0.6.
	if o := last.Overall; o.CCHalf < 0.85 || o.Completeness < 0.95 || o.Completeness > 1 {
		t.Errorf("200 crystals give %+v", o)
	}
	if names, err := os.ReadDir(folder); err != nil || len(names) > 0 {
		t.Errorf("the folder has %v: %v", names, err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := merger.Finish(ended); !errors.Is(err, context.Canceled) {
		t.Errorf("Finish gives %v after its context has ended", err)
	}
}

func TestCrystalsAreBroughtToTheSettingOrLeftOut(t *testing.T) {
	m := mergeTrial{resolution: 3.5}.start(t)
	crystals := m.crystals(150)
	turn := symmetry.Operator{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}}
	for i := range crystals[:100] {
		c := &crystals[i]
		c.Basis = turn.Matrix().Times(c.Basis)
		for j := range c.Reflections {
			c.Reflections[j].HKL = turn.Apply(c.Reflections[j].HKL)
		}
	}
	crystals[0].Basis = symmetry.Basis{{1.1, 0, 0}, {0, 1, 0}, {0, 0, 1}}.Times(crystals[0].Basis)
	crystals[1].Basis, crystals[2].Wavelength, crystals[3].Reflections = symmetry.Basis{}, math.NaN(), nil
	set := m.merge(t, crystal.MergeOptions{}, crystals)[0]
	if cc, _ := m.correlation(set.File); cc < 0.97 || set.Crystals != 146 || set.OtherCell != 2 || set.Empty != 2 || set.File.Cell != m.cell {
		t.Errorf("%d crystals correlate %.3f in %v, with %d of another cell and %d empty", set.Crystals, cc, set.File.Cell, set.OtherCell, set.Empty)
	}
	if none := m.merge(t, crystal.MergeOptions{}, crystals[:4])[0]; none.File != nil || !math.IsNaN(none.Overall.Signal) {
		t.Errorf("no usable crystal gives %+v", none)
	}
}

func TestAMergerRefusesWhatCannotBe(t *testing.T) {
	for want, o := range map[string]crystal.MergeOptions{
		"cell":           {},
		"P4":             {Cell: mergeMonoclinic, SpaceGroup: "P4"},
		"1000 groups":    {Cell: mergeMonoclinic, Groups: 1000},
		"no/such/folder": {Cell: mergeMonoclinic, Folder: "no/such/folder"},
	} {
		if _, err := crystal.NewMerger(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

// Run one size at a time, since the memory is the greatest that the process has had.
func BenchmarkMerge(b *testing.B) {
	m := mergeTrial{cell: symmetry.Cell{A: 79.1, B: 79.1, C: 38.1, Alpha: 90, Beta: 90, Gamma: 90}, spaceGroup: "P43212", resolution: 1.89, scatter: 0.2}.start(b)
	crystals := m.crystals(501)
	for _, count := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				merger, err := m.merger(b, crystal.MergeOptions{}), error(nil)
				for i := 0; i < count && err == nil; i++ {
					err = merger.Add(0, crystals[i%len(crystals)])
				}
				sets, finished := merger.Finish(b.Context())
				var usage syscall.Rusage
				if err := errors.Join(err, finished, syscall.Getrusage(syscall.RUSAGE_SELF, &usage)); err != nil {
					b.Fatal(err)
				}
				b.ReportMetric(float64(sets[0].Overall.Observations), "observations")
				b.ReportMetric(float64(usage.Maxrss)/1024, "MiB")
			}
		})
	}
}

func FuzzMergingOddNumbers(f *testing.F) {
	f.Add(int32(3), float32(100), float32(0), float32(1), 1.0, uint8(1))
	f.Add(int32(1<<30), float32(math.Inf(1)), float32(-1), float32(0), 0.0, uint8(3))
	f.Add(int32(-9), float32(-1e11), float32(1e-30), float32(0.002), 0.02, uint8(2))
	f.Add(int32(1), float32(0), float32(0), float32(1), 1.0, uint8(0))
	f.Fuzz(func(t *testing.T, h int32, intensity, sigma, polarisation float32, wavelength float64, every uint8) {
		m := mergeTrial{resolution: 6}.start(t)
		crystals := m.crystals(4)
		crystals[0].Wavelength, crystals[1].Reflections[0].HKL[0] = wavelength, h
		for _, c := range crystals {
			for i := 0; i < len(c.Reflections); i += int(every) + 1 {
				c.Reflections[i].Intensity, c.Reflections[i].Sigma, c.Reflections[i].Polarisation = intensity, sigma, polarisation
			}
		}
		if file := m.merge(t, crystal.MergeOptions{}, crystals)[0].File; file != nil {
			for _, label := range []string{"IMEAN", "SIGIMEAN", "F", "SIGF"} {
				if slices.ContainsFunc(mergedColumn(file, label), math.IsNaN) {
					t.Errorf("%s has NaN", label)
				}
			}
		}
	})
}
