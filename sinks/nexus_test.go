package sinks_test

import (
	"strings"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sinks"
)

// file starts results.h5 in a new current folder.
func file(t *testing.T, options sinks.NeXusOptions, graph ...modules.Module) *sinks.NeXus {
	t.Helper()
	if _, err := hdf5.Version(); err != nil {
		t.Skip(err)
	}
	t.Chdir(t.TempDir())
	sink, err := sinks.NewNeXus("results.h5", graph, options)
	check(t, err)
	return sink
}

func expectFile(t *testing.T, script string) {
	t.Helper()
	filetest.Python(t, ".", `
nan, entry = np.nan, h5py.File("results.h5")["entry"]
def holds(group, **sets):
    for name, want in sets.items():
        data = entry[group][name.replace("__", ".")]
        np.testing.assert_array_equal(data.asstr()[()] if data.dtype == object else data[()], want, data.name)
`+script)
}

func TestH5pyReadsEveryShapeOfResult(t *testing.T) {
	check(t, write(file(t, sinks.NeXusOptions{}, indexer), sample()...))
	expectFile(t, `
holds("frames", frame=[0, 1, 2, 3], status=["damaged", "ok", "ok", "ok"])
assert "sum" not in entry["frames"] and "settings" not in entry["frames"] and entry["frames"].attrs["signal"] == "frame"
holds("origins", file=["card"])
holds("results/index", indexed=[-1, 1, 0, -1], score=[nan, 0.1234567891, nan, nan], tries=[-2**63, 2, -2**63, -2**63], note=["", "=1+1\n", "", ""],
      misfits=[[nan] * 3, [1.5, nan, np.inf], [nan] * 3, [nan] * 3], photons=np.array([2**64 - 1, 2**63 + 1, 0, 2**64 - 1], "u8"),
      lattices__first=[-1, 0, 2, -1], lattices__count=[-1, 2, 0, -1])
holds("results/index/shift", x=[nan, -2, 0, nan])
holds("results/index/lattices", basis=np.float32([[[0.1, 2], [3, 4]], [[5, 6], [7, 8]]]), kind=["P 1", "C"])
assert entry["results/index/lattices/basis"].attrs["units"] == "angstrom"
assert entry["results/index/indexed"].attrs["description"] == "Whether any fits."
holds("series", last_frame=[3], file=["card"], settings=[0])
holds("series/results/index", photons=[99])
holds("process/settings", data="[[probe]]\nlevel = 3\n\n")
`)
}

func TestRowsStayInStepOverManyFlushesAndNewSettings(t *testing.T) {
	declared := modules.Result{Value: indexing{}, Omit: []string{"tries", "lattices.kind"}}
	before, after := node("a/b.c", declared), modules.Node{Name: "a/b.c", Module: probe{Level: 8, Declared: []modules.Result{{Value: indexing{}, Omit: []string{"note"}}}}}
	var results []*baton.Result
	for i := range 3000 {
		value := indexing{Tries: int16(i), Note: "n", Misfits: make([]float64, i/1000), Lattices: make([]lattice, i%3)}
		for j := range value.Lattices {
			value.Lattices[j] = lattice{Basis: [2][2]float32{{float32(i), float32(j)}}, Kind: "P"}
		}
		if results = append(results, resultOf(i, of("a/b.c", value))); i >= 1500 {
			reconfigured(results[i], 2, after)
		}
	}
	check(t, write(file(t, sinks.NeXusOptions{}, before), results...))
	expectFile(t, `
holds("frames", settings=[0] * 1500 + [2] * 1500)
holds("process/settings_2", data="[[probe]]\nlevel = 8\n\n")
group, counts = "results/a%2Fb%2Ec", np.arange(3000) % 3
holds(group, tries=[-2**63] * 1500 + list(range(1500, 3000)), note=["n"] * 1500 + [""] * 1500,
      misfits=[[nan, nan]] * 1000 + [[0, nan]] * 1000 + [[0, 0]] * 1000, lattices__count=counts, lattices__first=counts.cumsum() - counts)
holds(group + "/lattices", basis=[[[i, j], [0, 0]] for i in range(3000) for j in range(i % 3)], kind=[""] * 1500 + ["P"] * 1500)
`)
}

func TestASecondNodeOfATypeHasItsOwnGroup(t *testing.T) {
	first, second := detector.SpotList{Spots: []detector.Spot{{X: 1}}}, detector.SpotList{Spots: []detector.Spot{{X: 2}, {X: 3, Resolution: 4}}, Hit: true}
	check(t, write(file(t, sinks.NeXusOptions{}, detector.Spots{}, detector.Spots{}),
		resultOf(0, of("spots", first), of("spots2", second)), resultOf(1, of("spots2", first))))
	expectFile(t, `
holds("spots", x=[1])
holds("frames", spots=[1, 0])
holds("results", spots__skipped=[-1, 1])
holds("results/spots2", hit=[1, 0], spots__count=[2, 1])
holds("results/spots2/spots", x=[2, 3, 1], resolution=[nan, 4, nan])
`)
}

func TestAChangeThatTheFileCannotHoldEndsItWhole(t *testing.T) {
	type step struct {
		module modules.Module
		value  any
	}
	plain := func(value any, unit string) step {
		return step{node("n", modules.Result{Value: value, Name: "x", Unit: unit}), value}
	}
	profile := func(bins int, end float64) step {
		return step{modules.Node{Name: "n", Module: detector.Profile{}}, detector.RadialProfile{Unit: "q", Max: end, Bins: make([]detector.Bin, bins)}}
	}
	region := func(name string) step {
		regions := []detector.Region{{Name: name}}
		return step{modules.Node{Name: "n", Module: detector.Regions{Regions: regions}}, detector.RegionSums{{Region: regions[0]}}}
	}
	for want, steps := range map[string][2]step{
		`has the unit "m", and cannot take "mm"`: {plain(1, "m"), plain(1, "mm")},
		"cannot take []float64":                  {plain(1, ""), plain(1.5, "")},
		"cannot take []int64 with [3]":           {plain([2]int{}, ""), plain([3]int{}, "")},
		"has n/x in another form":                {plain(1, ""), plain(lattice{}, "")},
		"change the profile's bins":              {profile(2, 1), profile(3, 1)},
		"the file has one axis":                  {profile(2, 1), profile(2, 5)},
		"change the regions' names":              {region("a"), region("b")},
	} {
		sink, changed := file(t, sinks.NeXusOptions{}, steps[0].module), reconfigured(resultOf(2, of("n", steps[1].value)), 2, steps[1].module)
		for _, result := range []*baton.Result{resultOf(0, of("n", steps[0].value)), reconfigured(resultOf(1, of("n", steps[0].value)), 1, steps[0].module)} {
			if sink.Takes(changed) == (result.Frame > 0) || !sink.Takes(result) {
				t.Errorf("%s: before frame %d, the file is wrong about what it takes", want, result.Frame)
			}
			check(t, sink.Add(result))
		}
		if err := write(sink, changed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, and got %v", want, err)
		}
		expectFile(t, `holds("frames", frame=[0, 1], settings=[0, 1])`)
	}
}

func TestAPictureThatWasNotAskedForCannotBeKept(t *testing.T) {
	err := write(file(t, sinks.NeXusOptions{Keep: func(*baton.Result) bool { return true }}, indexer), resultOf(0))
	if err == nil || !strings.Contains(err.Error(), "baton.WithOutput") {
		t.Errorf("got %v", err)
	}
}

// The file is written after 1,024 rows, so that the fraction finds integers both there and waiting.
func TestALaterNodeHasIntegersUntilItGivesAFraction(t *testing.T) {
	box := detector.Regions{Regions: []detector.Region{detector.Box(0, 0, 1, 1)}}
	sums := func(sum detector.RegionSum) detector.RegionSums {
		sum.Region = box.Regions[0]
		return detector.RegionSums{sum}
	}
	var results []*baton.Result
	for i := range 1100 {
		changing := detector.RegionSum{Sum: int64(i), Count: int64(i % 2), Max: 3}
		if i == 1050 {
			changing = detector.RegionSum{Count: 1, Float: true, FloatSum: 0.5, FloatMax: 0.25}
		}
		results = append(results, resultOf(i, of("regions2", sums(detector.RegionSum{Sum: 1<<53 + 1})), of("regions3", sums(changing))))
	}
	check(t, write(file(t, sinks.NeXusOptions{}, box, box, box), results...))
	expectFile(t, `
whole = entry["results/regions2/regions"]
assert whole["sum"].dtype == whole["max"].dtype == "i8" and int(whole["sum"][7]) == 2**53 + 1 and whole["max"][7] == -2**63
sums, greatest = np.arange(1100.0), np.tile([nan, 3], 550)
sums[1050], greatest[1050] = 0.5, 0.25
holds("results/regions3/regions", sum=sums, max=greatest)
assert entry["results/regions3/regions/sum"].attrs["units"] == "counts"`)
}
