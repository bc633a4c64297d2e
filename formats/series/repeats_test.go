package series_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/formats/series"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels/geometry"
)

func TestAStackThatIsFoundTwiceCountsOnce(t *testing.T) {
	filetest.Fixtures(t, prelude+`
import shutil
def over(f, path, *sources):
    layout, at = h5py.VirtualLayout((sum(len(range(n)[part]) for _, _, n, part in sources), 5, 7), "u2"), 0
    for file, inside, n, part in sources:
        source = h5py.VirtualSource(file, inside, (n, 5, 7))[part]
        layout[at : at + source.shape[0]], at = source, at + source.shape[0]
    f.create_virtual_dataset(path, layout)
ALL = slice(None)
with h5py.File("links.h5", "w") as f:
    f["a/images"] = flat(1, 2)
    f["hard"], f["soft"], f["outer"], f["a/loop"] = f["a/images"], h5py.SoftLink("a/images"), h5py.ExternalLink("./links.h5", "hard"), f["/"]
    over(f, "view", (".", "soft", 2, ALL))
    over(f, "part", (".", "view", 2, slice(1, 2)))
with h5py.File("joined.h5", "w") as f:
    f["a"], f["b"] = flat(1), flat(2, 3)
    over(f, "z", (".", "a", 1, ALL), (".", "b", 2, ALL))
with h5py.File("copies.h5", "w") as f:
    f["a"], f["b"] = flat(1), flat(1)

for folder in "plain", "masters", "halves":
    os.mkdir(folder)
    data_file(folder + "/run_1.h5", flat(1, 2))
    data_file(folder + "/run_2.h5", flat(3, 4))
os.symlink("run_1.h5", "plain/symbolic.h5")
os.link("plain/run_2.h5", "plain/twin.h5")
data_file("plain/z.h5", flat(5))
with h5py.File("plain/link.h5", "w") as f:
    f["images"] = h5py.ExternalLink("run_1.h5", DATA)
with h5py.File("plain/view.h5", "w") as f:
    over(f, DATA, ("run_1.h5", DATA, 2, ALL), ("twin.h5", DATA, 2, ALL))
master("masters/run", 2).close()
shutil.copy("masters/run_master.h5", "masters/second_master.h5")
os.symlink("run_master.h5", "masters/symbolic_master.h5")
with h5py.File("masters/run.nxs", "w") as f:
    for i in 1, 2:
        f[f"entry/data/data_{i:06}"] = h5py.ExternalLink(f"run_{i}.h5", DATA)
    over(f, DATA, (".", "/entry/data/data_000001", 2, ALL), (".", "/entry/data/data_000002", 2, ALL))
os.mkdir("bare")
master("bare/run", 1, nimages=2).close()
os.symlink("run_master.h5", "bare/symbolic_master.h5")
for name, first in ("a", 0), ("b", 1), ("c", 1):
    with h5py.File(f"halves/{name}.nxs", "w") as f:
        over(f, DATA, ("run_1.h5", DATA, 2, slice(first, first + 1)))
`)
	for _, c := range []struct {
		names         []string
		want, warning string
	}{
		{[]string{"links.h5"}, "1 2", ""},
		{[]string{"joined.h5"}, "1 2 3", ""},
		{[]string{"plain"}, "1 2 3 4 5", "5 of the inputs"},
		{[]string{"masters"}, "1 2 3 4", "2 of the inputs, such as masters/second_master.h5"},
		{[]string{"masters/run*"}, "1 2 3 4", "left out"},
		{[]string{"masters/run.nxs", "masters/run_2.h5"}, "1 2 3 4", "belong to a master"},
		{[]string{"bare"}, "m m", "symbolic_master.h5"},
		{[]string{"halves"}, "1 2", "halves/c.nxs"},
		{[]string{"masters/run.nxs", "masters/run_master.h5"}, "1 2 3 4 1 2 3 4", "read all the same"},
		{[]string{"plain/z.h5", "plain/z.h5"}, "5 5", ""},
	} {
		source := open(t, series.Options{}, c.names...)
		expect(t, source, 0, c.want)
		if warnings := strings.Join(source.Warnings(), ""); !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%q: got the warnings %q", c.names, warnings)
		}
		if again := open(t, series.Options{}, source.Names()...); !slices.Equal(again.Names(), source.Names()) {
			t.Errorf("%q are opened as %q", source.Names(), again.Names())
		}
	}
	_, err := series.Open(t.Context(), []string{"copies.h5"}, series.Options{})
	filetest.Mentions(t, err, "2 sets of images")
}

func TestAnUnsupportedDataSetCostsOneFrame(t *testing.T) {
	filetest.Fixtures(t, prelude+`
data_file("a.h5", flat(1, 2).astype("i8"))
data_file("b.h5", flat(3, 4))
`)
	filetest.Mentions(t, expect(t, open(t, series.Options{}, "a.h5", "b.h5"), 0, "u 3 4")[0].Err, "a.h5", "int64")
}

func TestModulesReachTheDataSet(t *testing.T) {
	filetest.Fixtures(t, prelude+`data_file("a.h5", flat(1, 2, 3, 4).reshape(2, 2, 5, 7))`)
	expect(t, open(t, series.Options{Storage: geometry.Storage{Modules: 2}}, "a.h5"), 0, "1 3")
}
