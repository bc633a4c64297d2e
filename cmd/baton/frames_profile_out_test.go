package main

import (
	"os"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

// rings has three frames of 10, 20 and 60 counts in every pixel, and a damaged one as frame 2.
const rings = `
with h5py.File("in.h5", "w") as f:
    data = f.create_dataset("entry/data/data", (4, 32, 32), np.uint16, chunks=(1, 32, 32), compression="gzip")
    for i, counts in (0, 10), (1, 20), (3, 60):
        data[i] = counts
    data.id.write_direct_chunk((2, 0, 0), b"this is not gzip")
`

func profiling(t *testing.T, input string, flags ...string) *launch {
	const usual = "--device cpu --wavelength 1 --distance 100mm --pixel-size 1mm --beam 16,16 --unit 2theta --range 0:20 --bins 4"
	return launchBaton(t, append(strings.Fields("frames "+input+" "+usual), flags...)...)
}

func TestProfilesAreWrittenByExtension(t *testing.T) {
	filetest.Fixtures(t, rings)
	profiling(t, "in.h5", "--profile-out", "m.XYE", "--profile-out", "m.chi", "--profile-out", "m.h5", "--profile-out", "new/p_{frame:02}.dat").
		ends(exitFailed, "m.XYE, the mean of 3 frames, with nan in 1 of 4 bins", "3 files, from new/p_00.dat to new/p_03.dat")
	filetest.Python(t, ".", `
import os
from numpy.testing import assert_allclose
y, x = np.mgrid[:32, :32] - 15.5
pixels = np.histogram(np.degrees(np.arctan(np.hypot(x, y) / 100)), 4, (0, 20))[0]
pixels = np.where(pixels, pixels, np.nan)
def want(counts, frames): return np.c_[[2.5, 7.5, 12.5, 17.5], counts * pixels / pixels, np.sqrt(counts / frames / pixels)]
assert_allclose(np.loadtxt("m.XYE"), want(30, 3), 1e-7)
assert_allclose(np.loadtxt("m.chi", skiprows=4), want(30, 3)[:, :2], 1e-7)
assert_allclose(np.loadtxt("new/p_03.dat"), want(60, 1), 1e-7)
assert sorted(os.listdir("new")) == ["p_00.dat", "p_01.dat", "p_03.dat"]
text = open("m.XYE").read()
assert "frames: 3 (0-1, 3)\n" in text and "# distance_m: 0.1\n" in text and "# errors: poisson\n" in text, text
e = h5py.File("m.h5")["entry"]
assert_allclose(np.c_[e["data/radial_axis"], e["data/I"][0], e["data/I_errors"][0]], want(30, 3), 1e-7)
assert list(e["frames/I"][:, 0]) == [10, 20, 60] and list(e["frames/frame"]) == [0, 1, 3]
`)
}

func TestTheTitleOfSumsNamesTheirLastFile(t *testing.T) {
	filetest.Fixtures(t, `
import tifffile
for i in range(4): tifffile.imwrite(f"a_{i}.tif", np.full((32, 32), 9, "u2"))`)
	profiling(t, ".", "--sum", "2", "--profile-out", "m.xy").ends(exitDone)
	expectInFile(t, "m.xy", "a_0.tif to a_3.tif;")
}

func TestTheErrorsOfAnXYELeaveTheClippingAlone(t *testing.T) {
	expectPrinted(t, "frames --print-pipeline --profile-out p.xye --clip 3", "\nerrors = 'hybrid'")
}

func TestAProfilesFlagsAreTakenAsPeopleTypeThem(t *testing.T) {
	for flags, want := range map[string]string{
		"--unit 2th_deg": "unit = '2theta'", "--unit q_nm^-1": "unit = 'q_nm'", "--unit q_A^-1": "unit = 'q'", "--unit R": "unit = 'r'", "--split no": "split = 'none'",
		"--azimuth -30:-.5": "azimuth_min = -30.0\nazimuth_max = -0.5", "--polarisation -.5": "polarisation_factor = -0.5", "--profile --beam -5,3": "beam_x = -5.0",
	} {
		expectPrinted(t, "frames --print-pipeline "+flags, "\n"+want)
	}
	for _, flag := range []string{"--dark", "--flat", "--monitor", "--background"} {
		launchBaton(t, "frames", "--print-pipeline", flag, "").ends(exitUsage, flag+": the value is empty")
		launchBaton(t, "frames", "--print-pipeline", flag, "a", flag, "b").ends(exitUsage, flag+": it takes one value, and has both a and b")
	}
	batonLine(t, "frames in.h5 --out --json").ends(exitUsage, "--out")
	batonLine(t, "frames -- --in -1.h5").ends(exitFailed, "--in:")
}

func TestDoubtfulProfilesGetAWarning(t *testing.T) {
	filetest.Fixtures(t, `
with h5py.File("in.h5", "w") as f:
    f[DATA], f["entry/dark"] = np.full((2, 32, 32), 9, "u2"), np.ones((32, 32))
h5py.File("ones.h5", "w")[DATA] = np.ones((1, 32, 32), "u2")
np.save("zeros", np.zeros((32, 32)))
np.savetxt("bare.dat", [[0, 1, 1], [20, 1, 1]])
np.savetxt("exact.dat", [[0, 1], [20, 1]], header="2th_deg I")
np.savetxt("whole.dat", [[0, 1, 1], [20, 1, 1]], header="2th_deg I sigma")
`)
	for flags, want := range map[string]string{
		"--background whole.dat --transmission 1 --dark in.h5:/entry/dark --flat ones.h5": "",

		"--background bare.dat":    "bare.dat names no unit, so its axis, from 0 to 20, is taken to be the profile's, 2θ in degrees",
		"--background exact.dat":   "exact.dat has no errors",
		"--transmission 80":        "the transmission is 80",
		"--flat zeros.npy":         "every bin of every profile is empty",
		"--add-mask box:0,0,32,32": "every bin of every profile is empty",
		"ones.h5 --dark ./ones.h5": "ones.h5 is the dark, and is read as frames too",
		"ones.h5 --flat ones.h5":   "ones.h5 is the flat",
	} {
		said := profiling(t, "in.h5 "+flags, "--profile-out", "p.xye").ends(exitDone, want).stderr.String()
		if strings.Count(said, "warning") != min(len(want), 1) {
			t.Errorf("%s gave:\n%s", flags, said)
		}
	}
	_, workers := startWorkers(t, 1)
	batonLine(t, "frames in.h5 --wavelength 1 --distance 0.1 --pixel-size 1mm --beam 9,9 --json --background bare.dat "+workers).ends(exitDone, "bare.dat names no unit")
}

func TestAChangeOfRangeIsToldAsItShows(t *testing.T) {
	filetest.Fixtures(t, `
for name, distance in ("a.h5", 0.1), ("b.h5", 0.2):
    with h5py.File(name, "w") as f:
        f[DATA], f["entry/instrument/detector/distance"] = np.full((2, 32, 32), 9, "u2"), distance
        f["entry/instrument/detector/distance"].attrs["units"] = "m"
`)
	for flags, want := range map[string]string{
		"--report r.html":             "the page's mean profile and waterfall started again",
		"--report r.html --profile":   "the profiles differ in their range",
		"--report r.html --range 0:1": "",
	} {
		said := batonLine(t, "frames a.h5 b.h5 --device cpu --wavelength 1 --pixel-size 1mm --beam 16,16 "+flags).ends(exitDone, want).stderr.String()
		if strings.Count(said, "warning") != min(len(want), 1) {
			t.Errorf("%s gave:\n%s", flags, said)
		}
	}
}

func TestProfileFilesThatCannotBeAreRefused(t *testing.T) {
	filetest.Fixtures(t, rings+`np.savetxt("b.xy", [[0, 1], [20, 1]])`)
	for flags, want := range map[string]string{
		"p.txt": ".xy, .xye, .chi or .dat", "in.h5": "is an input", "b.xy --background b.xy": "is an input", "p.xye --errors none": "needs errors",
		"{sector}.xy": "needs --cake", "p.h5 --unit r": "q or 2θ", "p.xy --profile-out p.xy": "name one file",
	} {
		profiling(t, "in.h5", strings.Fields("--profile-out "+flags)...).ends(exitUsage, want)
	}
	profiling(t, "in.h5", "--profile-out", "b.xy/p.xy").ends(exitFailed, "cannot write b.xy/p.xy")
	if left, _ := os.ReadDir("."); len(left) != 2 {
		t.Errorf("the folder has %v", left)
	}
}

func TestAStreamsMeansAreWrittenAsItsSeriesEnd(t *testing.T) {
	filetest.Fixtures(t, rings)
	replay := launchBaton(t, "replay", "in.h5", "--bind", "0", "--count", "2", "--series", "2")
	live := profiling(t, replay.after("playing on "), "--profile-out", "p.xy")
	live.await("the second mean", func() bool { _, err := os.Stat("p_2.xy"); return err == nil })
	live.interrupt()
	live.ends(exitInterrupted, "2 files, from p.xy to p_2.xy")
	expectInFile(t, "p.xy", "input: series 1", "frames: 2 (0-1)\n", "1.50000000e+01")
	expectInFile(t, "p_2.xy", "input: series 2", "frames: 2 (0-1)\n")
}

func TestAnInterruptionLeavesAPartialMean(t *testing.T) {
	filetest.Fixtures(t, `h5py.File("in.h5", "w")["entry/data/data"] = np.ones((1, 32, 32), np.uint16)`)
	replay := launchBaton(t, "replay", "in.h5", "--bind", "0", "--count", "100000", "--rate", "50")
	live := profiling(t, replay.after("playing on "), "--profile-out", "p.xy", "--profile-out", "{frame}.xy")
	live.await("a frame", func() bool { _, err := os.Stat("1.xy"); return err == nil })
	live.interrupt()
	live.ends(exitInterrupted, "which is partial")
	replay.interrupt()
	expectInFile(t, "p.xy", "; partial")
}
