package crystal_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/mtz"
	"github.com/pixelbaton/baton/kernels/symmetry"
	"github.com/pixelbaton/baton/modules/crystal"
)

var mergeTetragonal = symmetry.Cell{A: 48.2, B: 48.2, C: 41, Alpha: 90, Beta: 90, Gamma: 90}

func TestAnAmbiguityIsResolvedWithNoReference(t *testing.T) {
	for _, c := range []struct {
		group string
		cell  symmetry.Cell
		ways  int
	}{
		{"P4", mergeTetragonal, 2},
		{"P31", symmetry.Cell{A: 52, B: 52, C: 41, Alpha: 90, Beta: 90, Gamma: 120}, 4},
		{"P21", symmetry.Cell{A: 42, B: 51, C: 35, Alpha: 90, Beta: 90.1, Gamma: 90}, 2},
	} {
		t.Run(c.group, func(t *testing.T) {
			t.Parallel()
			m := mergeTrial{cell: c.cell, spaceGroup: c.group, scrambled: true, scatter: 0.2, resolution: 3}.start(t)
			set := m.merge(t, crystal.MergeOptions{}, m.crystals(120))[0]
			if cc, _ := m.correlation(set.File); cc < 0.93 || set.Ways != c.ways || set.Reindexed < 40 {
				t.Errorf("it correlates %.3f, with %d crystals reindexed among %d ways", cc, set.Reindexed, set.Ways)
			}
		})
	}
}

func TestCrystalsThatAgreeStayAsTheyWereIndexed(t *testing.T) {
	m := mergeTrial{cell: mergeTetragonal, spaceGroup: "P4", resolution: 3.5}.start(t)
	for _, count := range []int{1, 60} {
		if set := m.merge(t, crystal.MergeOptions{}, m.crystals(count))[0]; set.Reindexed != 0 {
			t.Errorf("%d of %d crystals are reindexed", set.Reindexed, count)
		}
	}
}

// reference has noisy amplitudes of low resolution, after a column that is not to be used.
func (m *mergeTrial) reference(way symmetry.Operator) *mtz.File {
	file := &mtz.File{Cell: m.cell, Group: m.group, Columns: []mtz.Column{{Label: "DELFWT", Type: 'F'}, {Label: "F-obs", Type: 'F'}}}
	for i := range int32(13 * 13 * 11) {
		if hkl := (symmetry.Miller{i % 13, i / 13 % 13, i / 169}); i > 0 && m.s2(hkl) < 1.0/16 {
			file.HKL = append(file.HKL, hkl)
			file.Columns[0].Values = append(file.Columns[0].Values, m.random.Float32())
			file.Columns[1].Values = append(file.Columns[1].Values, float32(math.Sqrt(m.truth(way.Apply(hkl)))*math.Exp(0.2*m.random.NormFloat64())))
		}
	}
	return file
}

func TestAReferenceChoosesTheWay(t *testing.T) {
	m := mergeTrial{cell: mergeTetragonal, spaceGroup: "P4", scrambled: true, resolution: 3}.start(t)
	for _, crystals := range [][]crystal.Crystal{m.crystals(4), m.crystals(60)} {
		for want, way := range m.group.Ambiguities(m.cell) {
			set := m.merge(t, crystal.MergeOptions{Reference: m.reference(way)}, crystals)[0]
			if cc, got := m.correlation(set.File); got != want || cc < 0.7 || !(set.Likeness > 0.4) {
				t.Errorf("%d crystals correlate %.3f in way %d, want way %d; the likeness is %.2f", len(crystals), cc, got, want, set.Likeness)
			}
		}
	}
}

func TestAReferenceThatDoesNotFitIsRefused(t *testing.T) {
	m := mergeTrial{cell: mergeTetragonal, spaceGroup: "P4"}.start(t)
	group := func(name string) *symmetry.Group {
		g, _ := symmetry.GroupOf(name, m.cell)
		return g
	}
	for want, spoil := range map[string]func(*mtz.File){
		"point group 422": func(f *mtz.File) { f.Group = group("P43212") },
		"I 4":             func(f *mtz.File) { f.Group = group("I4") },
		"has the cell":    func(f *mtz.File) { f.Cell.C *= 1.2 },
		"no intensities":  func(f *mtz.File) { f.Columns = f.Columns[:1] },
	} {
		file := m.reference(m.group.Rotations[0])
		spoil(file)
		_, err := crystal.NewMerger(crystal.MergeOptions{Cell: m.cell, SpaceGroup: "P41", Reference: file, Folder: t.TempDir()})
		if !errors.Is(err, crystal.ErrMergeReference) || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want one with %q", err, want)
		}
	}
}

func TestGroupsShareAWayAndAScaleAndKeepTheirDifferences(t *testing.T) {
	m := mergeTrial{cell: mergeTetragonal, spaceGroup: "P4", scrambled: true, resolution: 3.5}.start(t)
	dark := m.truth
	// A change that both ways of indexing have alike, and so large that it would look like outliers.
	changes := func(hkl symmetry.Miller) bool { return hkl[2] == 3 || hkl[2] == -3 }
	light := func(hkl symmetry.Miller) float64 {
		if changes(hkl) {
			return 1.6 * dark(hkl)
		}
		return dark(hkl)
	}
	var crystals []crystal.Crystal
	for range 120 {
		m.truth = light
		brighter := m.crystal()
		for i := range brighter.Reflections {
			brighter.Reflections[i].Intensity *= 3
			brighter.Reflections[i].Sigma *= 3
		}
		m.truth = dark
		crystals = append(crystals, brighter, m.crystal())
	}
	sets := m.merge(t, crystal.MergeOptions{Groups: 2}, crystals)
	_, lightWay := m.correlation(sets[0].File)
	if cc, darkWay := m.correlation(sets[1].File); cc < 0.98 || lightWay != darkWay {
		t.Errorf("the dark correlates %.3f in way %d, and the light is in way %d", cc, darkWay, lightWay)
	}
	darks, sums := map[symmetry.Miller]float64{}, map[bool][2]float64{}
	for i, value := range mergedColumn(sets[1].File, "IMEAN") {
		darks[sets[1].File.HKL[i]] = value
	}
	for i, value := range mergedColumn(sets[0].File, "IMEAN") {
		if hkl := sets[0].File.HKL[i]; darks[hkl] != 0 {
			sums[changes(hkl)] = [2]float64{sums[changes(hkl)][0] + value, sums[changes(hkl)][1] + darks[hkl]}
		}
	}
	// One scale for each crystal takes up the mean change, of about 6%.
	if same, changed := sums[false][0]/sums[false][1], sums[true][0]/sums[true][1]; math.Abs(same-1) > 0.08 || math.Abs(changed/same-1.6) > 0.06 {
		t.Errorf("light over dark is %.3f where nothing changes, and %.3f where it should be 1.6 times that", same, changed)
	}
}
