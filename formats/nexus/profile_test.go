package nexus_test

import (
	"math"
	"testing"

	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func caked() *nexus.Profile {
	return &nexus.Profile{
		Unit: "d", Min: 1, Max: 16, Log: true, Signal: []float64{1.5, 0}, Pixels: []float64{0.5, 0}, Mean: []float64{3, math.NaN()}, Errors: []float64{2, math.NaN()},
		Cake: &nexus.Cake{Min: -90, Max: 90, Mean: []float32{1, 2, 3, 4, 5, float32(math.NaN())}, Errors: []float32{6, 5, 4, 3, 2, 1}},
	}
}

func TestErrorsAndCakesAreStored(t *testing.T) {
	t.Chdir(t.TempDir())
	w := create(t, "results.h5", nexus.Options{})
	for i, p := range []*nexus.Profile{nil, caked(), nil, caked(), nil} {
		if check(t, w.Add(nexus.Frame{Number: i, Profile: p})); p != nil {
			clear(p.Cake.Mean)
			clear(p.Errors)
		}
		if i%3 == 0 {
			check(t, w.Flush())
		}
	}
	check(t, w.Close())
	filetest.Python(t, ".", expecting+`
import silx.io.nxdata as nx
f = h5py.File("results.h5")
def rows(row, blank): return [np.full_like(row, blank, float) if i % 2 == 0 else row for i in range(5)]
holds(f, "profile", d=[2, 8], sum=rows([1.5, 0], 0), count=rows([0.5, 0], 0), errors=rows([2, nan], nan), mean_errors=rows([2, nan], nan))
holds(f, "cake", d=[2, 8], azimuth=[-60, 0, 60], mean=rows([[1, 2], [3, 4], [5, nan]], nan), errors=rows([[6, 5], [4, 3], [2, 1]], nan))
for name, shape in ("profile", (5, 2)), ("cake", (5, 3, 2)):
    plot = nx.NXdata(f["entry"][name])
    assert plot.is_valid and plot.errors.shape == shape and plot.axes[-1].attrs["units"] == "angstrom", plot.issues
`)
}

// So many rows fill several leaves of the chunks' index.
func TestWholeAndFractionalSumsShareAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const bins, whole = 130, 1500
	w := create(t, "results.h5", nexus.Options{})
	for i := range whole + 40 {
		p := &nexus.Profile{Max: 1, Mean: make([]float64, bins)}
		for bin := range int64(bins) {
			if value := int64(i)<<32 - bin; i == whole {
				p.Signal, p.Pixels = append(p.Signal, float64(value)+0.5), append(p.Pixels, float64(bin)+0.5)
			} else {
				p.Sum, p.Count = append(p.Sum, value), append(p.Count, bin)
			}
		}
		if check(t, w.Add(nexus.Frame{Number: i, Profile: p})); i%500 == 499 || i == whole {
			check(t, w.Flush())
		}
	}
	check(t, w.Close())
	filetest.Python(t, ".", expecting+`
f = h5py.File("results.h5")
row, bin = np.mgrid[:1540, :130]
holds(f, "profile", sum=(row << 32) - bin + (row == 1500) / 2, count=bin + (row == 1500) / 2)
assert f["entry/profile/sum"].attrs["units"] == "counts"
`)
}

func TestNewSettingsMustKeepTheProfilesForm(t *testing.T) {
	for name, change := range map[string]func(*nexus.Profile){
		"":           func(p *nexus.Profile) { p.Mean[0]++ },
		"log":        func(p *nexus.Profile) { p.Log = false },
		"bins":       func(p *nexus.Profile) { p.Signal = p.Signal[:1] },
		"whole sums": func(p *nexus.Profile) { p.Signal, p.Sum = nil, []int64{1, 2} },
		"errors":     func(p *nexus.Profile) { p.Errors = nil },
		"no cake":    func(p *nexus.Profile) { p.Cake = nil },
		"sectors":    func(p *nexus.Profile) { p.Cake.Mean = p.Cake.Mean[:4] },
		"azimuth":    func(p *nexus.Profile) { p.Cake.Max = 0 },
	} {
		outline, next := nexus.NewOutline(), caked()
		check(t, outline.Admit(0, nexus.Frame{Profile: caked()}))
		change(next)
		if err := outline.Admit(1, nexus.Frame{Profile: next}); (err == nil) != (name == "") {
			t.Errorf("a change of %q gives %v", name, err)
		}
	}
}
