package nexus_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels"
)

func create(t *testing.T, name string, options nexus.Options) *nexus.Writer {
	t.Helper()
	w, err := nexus.Create(name, options)
	check(t, err)
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// writeSample writes results.h5 in a new current folder: a missing frame, a hit with its image, a
// frame with no valid pixel, and a hit of another file.
func writeSample(t *testing.T) {
	t.Chdir(t.TempDir())
	first := nexus.Origin{
		File: "é_1.h5", Channel: "low", Width: 3, Height: 2, MaskFrom: "mask.npy", Limit: 900, LimitFrom: "--saturation",
		Geometry: frame.Geometry{Wavelength: 1.5, Distance: 0.2, PixelX: 75e-6, PixelY: 75e-6, BeamX: 1, BeamY: 2},
	}
	second := nexus.Origin{File: "é_2.h5", Width: 3, Height: 2}
	w := create(t, "results.h5", nexus.Options{Title: "sample", Command: "baton frames", Version: "v1", Settings: "version = 1\n"})
	for _, f := range []nexus.Frame{
		{Number: 10, Origin: first, Status: "missing", Cause: "no such file"},
		{
			Number: 11, Origin: first, Status: "ok", Pixels: []int32{math.MinInt32, 1, 2, 3, 40, math.MaxInt32},
			Stats:   &nexus.Stats{Masked: 1, Saturated: 1, Valid: 4, Min: 1, Max: 40, Sum: 46},
			Spots:   &nexus.Spots{Strong: 3, Hit: true, Resolution: 2.5, List: []nexus.Spot{{X: 1.5, Y: 0.75, Resolution: 2.5, Intensity: 43, Pixels: 3, Peak: 40}}},
			Profile: &nexus.Profile{Unit: "2theta", Max: 20, Sum: []int64{46, 0}, Count: []int64{4, 0}, Mean: []float64{11.5, math.NaN()}},
			Regions: []nexus.Region{{Name: "left", Sum: 3, Count: 1, Max: 3, X: 0.5, Y: 1.5}, {Name: "right", Sum: 2, Count: 1, Saturated: 1, Max: 2, X: 2.5, Y: 0.5}},
		},
		{Number: 12, Origin: second, Status: "ok", Stats: &nexus.Stats{Error: 6}, Spots: &nexus.Spots{}},
		{
			Number: 13, Origin: second, Status: "ok", Pixels: []int32{9, 0, 0, 0, 0, 8}, Stats: &nexus.Stats{Valid: 6, Max: 9, Sum: 17},
			Spots: &nexus.Spots{Strong: 2, Hit: true, List: []nexus.Spot{{X: 0.5, Y: 0.5, Intensity: 9}, {X: 2.5, Y: 1.5, Intensity: 8}}},
		},
	} {
		// A flush after each makes groups begin late and matrices widen.
		check(t, w.Add(f))
		check(t, w.Flush())
	}
	check(t, w.Close())
}

const expecting = `
nan = np.nan
def holds(f, group, **sets):
    for name, want in sets.items():
        data = f["entry"][group][name]
        np.testing.assert_array_equal(data.asstr()[()] if data.dtype == object else data[()], want, data.name)
`

func TestH5pyReadsWhatWasAdded(t *testing.T) {
	writeSample(t)
	filetest.Python(t, ".", expecting+`
f = h5py.File("results.h5")
holds(f, "frames", frame=[10, 11, 12, 13], status=["missing", "ok", "ok", "ok"], cause=["no such file", "", "", ""],
      masked=[-1, 1, 0, 0], error=[-1, 0, 6, 0], saturated=[-1, 1, 0, 0], valid=[-1, 4, 0, 6],
      min=[nan, 1, nan, 0], max=[nan, 40, nan, 9], sum=[nan, 46, 0, 17], origin=[0, 0, 1, 1], image=[-1, 0, -1, 1],
      spots=[0, 1, 0, 2], first_spot=[0, 0, 1, 1], strong=[0, 3, 0, 2], hit=[0, 1, 0, 1], resolution=[nan, 2.5, nan, nan])
holds(f, "origins", file=["é_1.h5", "é_2.h5"], limit=[900, 0], distance=[0.2, nan], beam_center_y=[2, 0], mask_from=["mask.npy", ""])
holds(f, "spots", x=[1.5, 0.5, 2.5], y=[0.75, 0.5, 1.5], intensity=[43, 9, 8], resolution=[2.5, nan, nan], pixels=[3, 0, 0], peak=[40, 0, 0])
holds(f, "peaks", nPeaks=[0, 1, 0, 2], peakXPosRaw=[[0, 0], [1, 0], [0, 0], [0, 2]], peakTotalIntensity=[[0, 0], [43, 0], [0, 0], [9, 8]])
holds(f, "image_peaks", nPeaks=[1, 2], peakXPosRaw=[[1, 0], [0, 2]], peakYPosRaw=[[0.25, 0], [0, 1]])
holds(f, "data", frame=[11, 13], data=[[[-2**31, 1, 2], [3, 40, 2**31 - 1]], [[9, 0, 0], [0, 0, 8]]])
holds(f, "profile", two_theta=[5, 15], mean=[[nan, nan], [11.5, nan], [nan, nan], [nan, nan]], count=[[0, 0], [4, 0], [0, 0], [0, 0]])
holds(f, "regions", name=["left", "right"], count=[[-1, -1], [1, 1], [-1, -1], [-1, -1]], sum=[[0, 0], [3, 2], [0, 0], [0, 0]])
holds(f, "process", command="baton frames", **{"settings/data": "version = 1\n"})
assert "end_time" in f["entry"]
`)
}

func TestSilxFindsThePlots(t *testing.T) {
	writeSample(t)
	filetest.Python(t, ".", `
import silx.io, silx.io.nxdata as nx
with silx.io.open("results.h5") as f:
    assert nx.get_default(f).signal.name == "/entry/frames/sum"
    for name, shape in ("frames", (4,)), ("profile", (4, 2)), ("data", (2, 2, 3)):
        plot = nx.NXdata(f["entry"][name])
        assert plot.is_valid and plot.signal.shape == shape, plot.issues
`)
}

// The stored file is the first release's. Later ones may add to it, and change nothing.
func TestTheStoredFormatIsStillWrittenAndRead(t *testing.T) {
	stored, _ := filepath.Abs("testdata/format-1.h5.gz")
	writeSample(t)
	filetest.Python(t, ".", fmt.Sprintf(`keeps("results.h5", %q, more_than=70, changing="_time")`, stored))
	if got := images(t, "old.h5"); len(got) != 2 || !slices.Equal(got[1], []int32{9, 0, 0, 0, 0, 8}) {
		t.Errorf("its images are %v", got)
	}
	create(t, "old.h5", nexus.Options{})
}

func images(t *testing.T, name string) (all [][]int32) {
	dataset, err := nxmx.Open(t.Context(), name, nxmx.Options{})
	check(t, err)
	defer func() { _ = dataset.Close() }()
	for _, f := range filetest.Drain(t, dataset, 1) {
		check(t, f.Err)
		all = append(all, kernels.View[int32](f.Pixels))
	}
	return all
}

func TestLargeImagesInEachCompression(t *testing.T) {
	t.Chdir(t.TempDir())
	const width, height = 1031, 1019 // more than one band of gzip
	pixels := make([]int32, width*height)
	for i := range pixels {
		pixels[i] = int32(i%1000*(i%1000)*99 - 5000)
	}
	for name, bitshuffle := range map[string]bool{"gzip.h5": false, "bitshuffle.h5": true} {
		w := create(t, name, nexus.Options{Bitshuffle: bitshuffle})
		check(t, w.Add(nexus.Frame{Origin: nexus.Origin{Width: width, Height: height}, Pixels: pixels}))
		filetest.Mentions(t, w.Add(nexus.Frame{Origin: nexus.Origin{Width: height, Height: width}, Pixels: pixels}), name, "another shape")
		if _ = w.Close(); !slices.Equal(images(t, name)[0], pixels) {
			t.Errorf("%s holds other pixels", name)
		}
	}
	filetest.Python(t, ".", `assert (h5py.File("gzip.h5")[DATA][0].ravel() == (np.arange(1031 * 1019) % 1000) ** 2 * 99 - 5000).all()`)
}

func numbered(i int) nexus.Frame {
	return nexus.Frame{Number: i, Status: "ok", Stats: &nexus.Stats{Valid: 1, Sum: int64(3 * i)}, Spots: &nexus.Spots{List: make([]nexus.Spot, i%200)}}
}

// expectWhole checks that every table of results.h5 holds the same first frames.
func expectWhole(t *testing.T, least, most int) {
	t.Helper()
	filetest.Python(t, ".", expecting+fmt.Sprintf("least, most = %d, %d", least, most)+`
f = h5py.File("results.h5")
i = np.arange(len(f["entry/frames/frame"]))
assert least <= len(i) <= most and "end_time" not in f["entry"], len(i)
holds(f, "frames", frame=i, sum=3 * i, status=["ok"] * len(i))
holds(f, "peaks", nPeaks=i % 200)
assert len(f["entry/peaks/peakXPosRaw"][()]) == len(i) and len(f["entry/spots/x"][()]) == (i % 200).sum()
`)
}

func TestAFileThatIsNeverClosedIsWhole(t *testing.T) {
	t.Chdir(t.TempDir())
	w := create(t, "results.h5", nexus.Options{})
	for i := range 1500 {
		check(t, w.Add(numbered(i)))
	}
	// The last frames get there by the timer alone.
	nexus.AwaitTimer(w)
	expectWhole(t, 1500, 1500)
}

// The frames fill several flushes, each of which is written while the caller changes the lists that it lent.
func TestLongListsAreCopiedWhileEarlierOnesAreWritten(t *testing.T) {
	t.Chdir(t.TempDir())
	w := create(t, "results.h5", nexus.Options{})
	reused, own := make([]nexus.Spot, 3000), []float64{0}
	profile := &nexus.Profile{Max: 1, Sum: make([]int64, 70), Count: make([]int64, 70), Mean: make([]float64, 70)}
	for i := range 300 {
		spots, lasting := reused, i%3 > 0
		if lasting {
			spots = make([]nexus.Spot, len(reused))
		}
		for j := range spots {
			spots[j] = nexus.Spot{X: float64(i), Y: float64(j), Resolution: float64(j % 3), Intensity: int64(i * j), Pixels: int32(i + j), Peak: int32(i - j)}
		}
		for bin := range profile.Sum {
			profile.Sum[bin], profile.Count[bin], profile.Mean[bin] = int64(i+bin), int64(i-bin), float64(i*bin)
		}
		own[0] = float64(i)
		check(t, w.Add(nexus.Frame{
			Number: i, Spots: &nexus.Spots{List: spots[:3000-7*i], Lasting: lasting}, Profile: profile,
			Results: nexus.Results{Values: []nexus.Value{{Path: "own", Data: own}}},
		}))
	}
	check(t, w.Close())
	filetest.Python(t, ".", expecting+`
f = h5py.File("results.h5")
i, j = np.indices((300, 3000))
has = j < 3000 - 7 * i
holds(f, "spots", x=i[has], y=j[has], resolution=np.where(j % 3, j % 3, nan)[has], intensity=(i * j)[has], pixels=(i + j)[has], peak=(i - j)[has])
holds(f, "peaks", nPeaks=has.sum(1), peakXPosRaw=(i - 0.5) * has, peakYPosRaw=(j - 0.5) * has, peakTotalIntensity=i * j * has)
holds(f, "profile", sum=(i + j)[:, :70], count=(i - j)[:, :70], mean=(i * j)[:, :70])
holds(f, "results", own=i[:, 0])
`)
}

func TestRunningOutOfRoomLeavesAWholeFile(t *testing.T) {
	t.Chdir(t.TempDir())
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 12 << 20, Max: usual.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)) }()
	w := create(t, "results.h5", nexus.Options{})
	var err error
	for i := 0; i < 5000 && err == nil; i++ {
		if err = w.Add(numbered(i)); i%100 == 99 {
			err = w.Flush()
		}
	}
	filetest.Mentions(t, err, "cannot write results.h5: file too large")
	filetest.Mentions(t, w.Close(), "file too large")
	expectWhole(t, 100, 4999)
}

func TestOnlyEarlierResultsAreReplaced(t *testing.T) {
	writeSample(t)
	filetest.Python(t, ".", `
data_file("data.h5", counts((1, 5, 7)))
os.link("results.h5", "alias.h5")
open("notes.txt", "w").write("mine")
open("empty.h5", "w")
`)
	for name, cause := range map[string]string{
		"data.h5": "no earlier results", "notes.txt": "no earlier results", ".": "no earlier results", "absent/x.h5": "no such file",
		"./results.h5": "is an input", "alias.h5": "is an input", "to_come.h5": "is an input",
	} {
		before, _ := os.ReadFile(name)
		_, err := nexus.Create(name, nexus.Options{Inputs: []string{"results.h5", "to_come.h5"}})
		filetest.Mentions(t, err, name, cause)
		if after, _ := os.ReadFile(name); !slices.Equal(before, after) {
			t.Errorf("%s was changed", name)
		}
	}
	check(t, create(t, "empty.h5", nexus.Options{}).Close())
	check(t, create(t, "results.h5", nexus.Options{}).Close())
	filetest.Python(t, ".", `assert [len(h5py.File(name)["entry/frames/sum"]) for name in ("empty.h5", "results.h5", "alias.h5")] == [0, 0, 4]`)
}

func TestEarlierResultsStayUntilTheFirstFrame(t *testing.T) {
	writeSample(t)
	before, err := os.ReadFile("results.h5")
	check(t, err)
	check(t, create(t, "results.h5", nexus.Options{}).Discard())
	check(t, create(t, "new.h5", nexus.Options{}).Discard())
	after, _ := os.ReadFile("results.h5")
	if left, _ := os.ReadDir("."); len(left) != 1 || !slices.Equal(before, after) {
		t.Errorf("the earlier results were changed, or files were left: %v", left)
	}
	w := create(t, "results.h5", nexus.Options{})
	check(t, w.Add(numbered(0)))
	check(t, w.Flush())
	expectWhole(t, 1, 1)
}

func TestAFileHasOneWriterAndAnyReaders(t *testing.T) {
	writeSample(t)
	check(t, os.Symlink("results.h5", "alias.h5"))
	for _, name := range []string{"results.h5", "new.h5"} {
		first := create(t, name, nexus.Options{})
		for frame := range 2 {
			_, err := nexus.Create(name, nexus.Options{})
			filetest.Mentions(t, err, name, "another run is writing it")
			check(t, first.Add(numbered(frame)))
		}
		check(t, first.Flush())
	}
	_, err := nexus.Create("alias.h5", nexus.Options{})
	filetest.Mentions(t, err, "another run")
	expectWhole(t, 2, 2)
}

func TestOfRunsThatStartAtOnceOneWrites(t *testing.T) {
	t.Chdir(t.TempDir())
	for range 3 {
		var writers [4]*nexus.Writer
		var group sync.WaitGroup
		for i := range writers {
			group.Go(func() { writers[i], _ = nexus.Create("results.h5", nexus.Options{}) })
		}
		group.Wait()
		winners := slices.DeleteFunc(writers[:], func(w *nexus.Writer) bool { return w == nil })
		if len(winners) != 1 {
			t.Fatalf("%d runs may write", len(winners))
		}
		check(t, winners[0].Close())
	}
}

func TestAFileIsAboutAsLargeAsItsNumbers(t *testing.T) {
	t.Chdir(t.TempDir())
	profile := func(bins int) *nexus.Profile {
		return &nexus.Profile{Max: 1, Sum: make([]int64, bins), Count: make([]int64, bins), Mean: make([]float64, bins)}
	}
	for name, parts := range map[string]nexus.Frame{
		"region.h5": {Regions: make([]nexus.Region, 1)},
		"bins.h5":   {Profile: profile(6)},
		"wide.h5":   {Profile: profile(65)},
		"spots.h5":  {Spots: &nexus.Spots{List: make([]nexus.Spot, 2)}},
	} {
		w := create(t, name, nexus.Options{})
		for parts.Number = range 10000 {
			parts.Status, parts.Stats = "ok", &nexus.Stats{}
			check(t, w.Add(parts))
		}
		check(t, w.Close())
	}
	filetest.Python(t, ".", `
for name in os.listdir("."):
    sizes = []
    h5py.File(name).visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    assert os.path.getsize(name) < 2.2 * sum(sizes), (name, os.path.getsize(name), sum(sizes))
`)
}
