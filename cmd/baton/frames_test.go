package main

import (
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// describeScript defines what gives a file of 120 by 160 pixels its geometry, its limit and a masked column.
const describeScript = `
import sys, h5py, numpy as np
def describe(f):
    f["entry/instrument/beam/incident_wavelength"] = 1.0
    f["entry/instrument/beam/incident_wavelength"].attrs["units"] = "angstrom"
    d = f.create_group("entry/instrument/detector")
    d["pixel_mask"] = np.tile(np.arange(160) == 2, (120, 1)).astype("u4")
    d["saturation_value"], d["beam_center_x"], d["beam_center_y"] = 1000, 80.0, 60.0
    for name, metres in ("distance", 0.05), ("x_pixel_size", 2e-4), ("y_pixel_size", 2e-4):
        d[name] = metres
        d[name].attrs["units"] = "m"
`

// smallDataSetScript writes six frames of Poisson noise with geometry and a masked column.
// Frame i has 10i spots, so that frames 2 to 5 are hits.
const smallDataSetScript = describeScript + `
frames = np.random.default_rng(1).poisson(1, (6, 120, 160)).astype("u2")
for i, frame in enumerate(frames):
    for n in range(10 * i):
        y, x = 10 + 20 * (n // 10), 10 + 15 * (n % 10)
        frame[y:y + 2, x:x + 2] = 300
with h5py.File(sys.argv[1], "w") as f:
    f.create_dataset("entry/data/data", data=frames, chunks=(1, 120, 160), compression="gzip")
    describe(f)
print("written")
`

func smallDataSet(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "small.h5")
	if output := startPython(t, "h5py", smallDataSetScript, path); !output.Scan() {
		t.Fatal(output.Err())
	}
	return path
}

// everySeventh writes the manifest's stress mask.
func everySeventh(t *testing.T, rows, columns int) string {
	header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '|u1', 'fortran_order': False, 'shape': (%d, %d), }", rows, columns))
	flags := make([]byte, rows*columns)
	for i := 0; i < len(flags); i += 7 {
		flags[i] = 1
	}
	data := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	path := filepath.Join(t.TempDir(), "mask.npy")
	if err := os.WriteFile(path, append(data, flags...), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCorpusFilesGiveTheManifestsResults(t *testing.T) {
	onEachBackend(t, func(t *testing.T, device string) {
		for _, name := range []string{"eiger4m/bitshuffle.h5", "arina/test_00_master.h5", "frames/in16c_010001.cbf"} {
			entry := detectorCorpus(t, name)
			lines := func(flags ...string) []frameLine {
				return launchBaton(t, append([]string{"frames", entry.File, "--json", "--checksum", "--device", device}, flags...)...).ends(exitDone, device+" (").lines()
			}
			for _, c := range entry.Expected.Cases {
				var flags []string
				if c.Case == "stress" {
					flags = []string{"--mask", everySeventh(t, entry.Expected.Rows, entry.Expected.Columns), "--saturation", fmt.Sprint(c.Limit)}
				}
				expectFrames(t, lines(flags...), c.Frames)
			}
			for algorithm, want := range entry.Expected.Spots {
				expectFrames(t, lines("--spot-algorithm", algorithm), []frameLine{{"strong": want.Strong, "strong_crc32": want.CRC32, "hit": true}})
			}
		}
	})
}

func TestAMasterWithNoDataIsMissing(t *testing.T) {
	master := detectorCorpus(t, "masters_only/xrc_209_master.h5").File
	lines := launchBaton(t, "frames", master, "--json", "--frames", "238:", "--device", "cpu").ends(exitFailed, "2 missing", "xrc_209_000001.h5").lines()
	expectFrames(t, lines, []frameLine{{"frame": 238.0, "status": "missing"}, {"frame": 239.0, "status": "missing"}})
	if len(lines[0]) != 3 {
		t.Errorf("a missing frame has figures: %v", lines[0])
	}
}

func TestAnalysisFlagsReachTheLines(t *testing.T) {
	lines := launchBaton(t, "frames", smallDataSet(t), "--json", "--device", "cpu", "--frames", "1:3", "--spots", "--saturation", "350",
		"--region", "spot=box:10,10,12,12", "--bins", "4", "--unit", "2theta", "--range", "0:40", "--distance", "50mm").
		ends(exitDone, "350, from --saturation", "pixel_mask", "attenuate by 1.7×", "1 hit").lines()
	expectFrames(t, lines, []frameLine{{"frame": 1.0, "masked": 120.0, "spots": 10.0, "hit": false}, {"frame": 2.0, "spots": 20.0, "hit": true}})
	expectFrames(t, []frameLine{lines[0]["regions"].([]any)[0].(frameLine)}, []frameLine{{"name": "spot", "sum": 1200.0, "count": 4.0, "x": 11.0}})
	profile, pixels := lines[0]["profile"].(frameLine), 0.0
	for _, count := range profile["count"].([]any) {
		pixels += count.(float64)
	}
	// The corners are at atan(100 × 0.2 mm / 50 mm), which is 21.8°.
	if pixels != 120*159 || profile["count"].([]any)[2] == 0.0 || profile["count"].([]any)[3] != 0.0 {
		t.Errorf("the profile is %v", profile)
	}
}

func TestAFloodedFrameIsNoBlank(t *testing.T) {
	launchBaton(t, "frames", smallDataSet(t), "--device", "cpu", "--frames", "0", "--gain", "0.001").ends(exitDone, "too many strong pixels to find spots, in 1 frame")
}

func TestFileNamesKeepTheirBytes(t *testing.T) {
	input, out := filepath.Join(t.TempDir(), "\xe9t\xe9.h5"), filepath.Join(t.TempDir(), "\xe9.h5")
	mustSucceed(t, os.Rename(smallDataSet(t), input))
	launchBaton(t, "frames", input, "--device", "cpu", "--out", out).ends(exitDone, "6 ok")
	expectInFile(t, out, "baton_format")
}

func TestGeometryFlagsOverrideTheFileAndAPoni(t *testing.T) {
	data, poni := smallDataSet(t), filepath.Join(t.TempDir(), "a.poni")
	putFile(t, poni, "PixelSize1: 1e-4\nPixelSize2: 1e-4\nDistance: 0.02\nPoni1: 0\nPoni2: 0\nRot1: 0\nRot2: 0\nRot3: 0\nWavelength: 2e-10\n")
	// The far corner is 200 pixels from the first, and q is 4π sin θ / λ.
	for flags, want := range map[string]float64{
		"":                   2 * math.Pi * math.Sin(math.Pi/8),
		"--wavelength 0.5":   8 * math.Pi * math.Sin(math.Pi/8),
		"--pixel-size 200um": 2 * math.Pi * math.Sin(math.Atan(2)/2),
	} {
		lines := batonLine(t, "frames --json --device cpu --frames 0 --profile --poni "+poni+" "+data+" "+flags).ends(exitDone).lines()
		if got := lines[0]["profile"].(frameLine)["max"].(float64); math.Abs(got/want-1) > 1e-5 {
			t.Errorf("with %q the profile ends at %v, want %v", flags, got, want)
		}
	}
}

func TestABeamAtTheCornerIsHonoured(t *testing.T) {
	lines := launchBaton(t, "frames", smallDataSet(t), "--json", "--device", "cpu", "--frames", "0",
		"--beam", "0,0", "--distance", "40mm", "--unit", "2theta").ends(exitDone).lines()
	// The far corner is 200 pixels of 0.2 mm away.
	if got := lines[0]["profile"].(frameLine)["max"]; got != 45.0 {
		t.Errorf("the profile ends at %v°, want 45", got)
	}
}

func TestWhatCannotBeHonouredIsRefused(t *testing.T) {
	data, nowhere := smallDataSet(t), filepath.Join(t.TempDir(), "absent", "x.html")
	for _, c := range []struct {
		status int
		cause  string
		args   []string
	}{
		{exitUsage, "range of frames", []string{data, "--frames", "5:2"}},
		{exitUsage, "above zero", []string{data, "--saturation", "0"}},
		{exitUsage, "--csv", []string{data, "--json", "--csv"}},
		{exitUsage, "as in 150mm", []string{data, "--distance", "150"}},
		{exitUsage, "smaller number to a greater", []string{data, "--range", "9:0"}},
		{exitUsage, "want 0 ≤ min < max", []string{data, "--range=-1:3"}},
		{exitUsage, `two regions are named "a"`, []string{data, "--region", "a=box:0,0,1,1", "--region", "a=ring:3,4"}},
		{exitUsage, "as in tcp://127.0.0.1:31001", []string{"127.0.0.1:31001"}},
		{exitUsage, "dispersion_extended or", []string{data, "--spot-algorithm", "best"}},
		{exitUsage, "does not end in .json", []string{"--trace", data, data}},
		{exitUsage, "at most 100000 frames", []string{data, "--sum", "100001"}},
		{exitUsage, "name one file", []string{data, "--out", "o.json", "--trace", "./o.json"}},
		{exitFailed, "budget", []string{data, "--host-memory", "1kB"}},
		{exitUsage, "for a stream", []string{data, "--series", "1"}},
		{exitUsage, "tcp://HOST:PORT", []string{"tcp://127.0.0.1"}},
		{exitUsage, "does not end in .html", []string{"--report", data, data}},
		{exitFailed, "cannot write", []string{data, "--report", nowhere}},
		{exitFailed, "small.h5", []string{data, "--out", data}},
		{exitFailed, "absent", []string{nowhere}},
		{exitFailed, "(160, 120)", []string{data, "--mask", everySeventh(t, 160, 120)}},
		{exitFailed, "(120, 160)", []string{data, "--mask", everySeventh(t, 160, 120)}},
	} {
		if l := launchBaton(t, append([]string{"frames", "--device", "cpu"}, c.args...)...).ends(c.status, c.cause); l.stdout.String() != "" {
			t.Errorf("%q printed %s", c.args, &l.stdout)
		}
	}
}

const resultsScript = `
import sys, h5py
with h5py.File(sys.argv[1]) as f:
    print(f["entry/frames/spots"][:].tolist(), f["entry/data/data"].shape, f["entry/data/data"][0, 10, 10])
`

func TestResultsHoldEveryFrameAndTheImagesOfHits(t *testing.T) {
	out := filepath.Join(t.TempDir(), "results.h5")
	launchBaton(t, "frames", smallDataSet(t), "--device", "cpu", "--out", out, "--out-frames", "hits").ends(exitDone, out)
	if reader := startPython(t, "h5py", resultsScript, out); !reader.Scan() || reader.Text() != "[0, 10, 20, 30, 40, 50] (4, 120, 160) 300" {
		t.Errorf("h5py reads %q: %v", reader.Text(), reader.Err())
	}
	reader := startPython(t, "h5py", manualScript(t, "detector.md"), out)
	for frame := 2; frame < 6; frame++ {
		if want := fmt.Sprint(frame, 10*frame, 300); !reader.Scan() || reader.Text() != want {
			t.Errorf("the manual's reader printed %q, want %q", reader.Text(), want)
		}
	}
	expectInFile(t, out, "sigma_background = 6.0", "dispersion_extended")
}

func expectInFile(t *testing.T, path string, texts ...string) {
	t.Helper()
	page, err := os.ReadFile(path)
	for _, text := range texts {
		if !strings.Contains(string(page), text) {
			t.Errorf("%s lacks %q: %v", path, text, err)
		}
	}
}

// expectInBrowser loads a page in headless Chromium, lets its timers run, and looks at what it then holds.
func expectInBrowser(t *testing.T, url string, texts ...string) {
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		"--enable-logging=stderr", "--virtual-time-budget=2500", "--dump-dom", url,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	output, err := exec.CommandContext(t.Context(), browser, args...).CombinedOutput()
	if err != nil || strings.Contains(string(output), ":CONSOLE") {
		t.Fatalf("%v: %.2000s", err, output)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}

func TestTheReportNeedsNoOtherFlag(t *testing.T) {
	page := filepath.Join(t.TempDir(), "report.html")
	lines := launchBaton(t, "frames", smallDataSet(t), "--json", "--device", "cpu", "--report", page, "--grid", "3", "--snake").ends(exitDone).lines()
	if lines[5]["spots"] != 50.0 || lines[5]["profile"] != nil {
		t.Errorf("the last line is %v", lines[5])
	}
	expectInBrowser(t, "file://"+page, "Best frame: 5", "best: frame 5, column 0, row 1", "66.7%", `id="profile"`, " Å</text>")
}
