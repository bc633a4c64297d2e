package main

import (
	"math"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

func TestAMonitorDividesEachFrame(t *testing.T) {
	filetest.Fixtures(t, `
with h5py.File("a.h5", "w") as f:
    f[DATA], f["entry/i0"], f["entry/short"] = np.full((4, 5, 7), 12, "f8"), [1, 2, 3, 4], [1, 2]
    f[D + "acquisition/exposure_time"] = 0.5
np.save("dark", np.ones((5, 7)))
`)
	expect := func(want []float64, flags ...string) {
		t.Helper()
		lines := launchBaton(t, append([]string{"frames", "a.h5", "--json", "--region", "r=box:0,0,1,1"}, flags...)...).ends(0).lines()
		if len(lines) != len(want) {
			t.Fatalf("%s: got %v", flags, lines)
		}
		for i, line := range lines {
			if got := line["regions"].([]any)[0].(frameLine)["sum"].(float64); math.Abs(got-want[i]) > 1e-5 {
				t.Errorf("%s: got %v, want a sum of %g", flags, line, want[i])
			}
		}
	}
	_, workers := startWorkers(t, 1)
	expect([]float64{12, 6, 4, 3}, "--monitor", "i0")
	expect([]float64{6, 4, 3}, "--monitor", "i0", "--frames", "1:", workers)
	expect([]float64{24.0 / 3, 24.0 / 7}, "--monitor", "i0", "--sum", "2")
	expect([]float64{24, 24, 24, 24}, "--monitor", "exposure")

	region := []string{"frames", "--region", "r=box:0,0,1,1"}
	launchBaton(t, append(region, "a.h5", "--monitor", "short")...).ends(1, "/entry/short has 2 values, and there are 4 frames")
	launchBaton(t, append(region, freeLoopbackAddress(t), "--monitor", "i0")...).ends(2, "a stream has no monitor i0")
	launchBaton(t, append(region, "a.h5", "--dark", "dark.npy", "--summary", "dark.npy")...).ends(2, "--summary", "dark.npy")
}

func TestAFirstFrameWithoutBeamCostsNoOther(t *testing.T) {
	filetest.Fixtures(t, `
with h5py.File("a.h5", "w") as f:
    f[DATA], f["entry/zero"], f["entry/unread"] = np.ones((4, 32, 32), "u2"), [0, 1, 1, 1], [np.nan, 1, 1, 1]
`)
	_, workers := startWorkers(t, 1)
	profiling(t, "a.h5", "--profile-out", "p.xy", "--monitor", "zero").ends(exitFailed, "the monitor zero is 0", "the mean of 3 frames")
	profiling(t, "a.h5", "--profile-out", "p.xy", "--monitor", "unread", "--sum", "2").ends(exitFailed, "is NaN", "the mean of 2 frames")
	batonLine(t, "frames a.h5 --region box:0,0,1,1 --monitor zero "+workers).ends(exitFailed, "3 ok, 1 failed")
	if said := profiling(t, "a.h5", "--json", "--monitor", "exposure").ends(exitFailed, "exposure is not known"); said.stdout.String() != "" {
		t.Errorf("a file with no exposure gave %s", &said.stdout)
	}
}
