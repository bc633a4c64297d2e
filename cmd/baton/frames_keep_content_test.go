package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dustin/go-humanize"
)

func TestAKeptMasterHoldsWhatTheInputGave(t *testing.T) {
	keepFixtures(t, `
frames = shots(".xx.x.")
np.save("frames.npy", frames)
with rotation("a.h5", None, 6):
    direct(f, frames, lambda frame: bitshuffle(frame, block=512))  # which no encoder of Baton's would choose
stored = [len(chunk_of("a.h5", row)) for row in range(6)]
json.dump([sum(stored[row] for row in (1, 2, 4)), sum(stored)], open("bytes", "w"))
`)
	var kept, all uint64
	_, err := fmt.Sscanf(string(contentOf(t, "bytes")), "[%d, %d]", &kept, &all)
	mustSucceed(t, err)
	framesLine(t, "a.h5 --keep k/hits_master.h5").
		ends(exitDone, fmt.Sprintf("3 of 6 frames (3 hits), %s of %s", humanize.Bytes(kept), humanize.Bytes(all)), "k/hits_master.h5").expectFates("oOOoOo")
	checkFolder(t, "k", "hits.geom", "hits.lst", "hits_data_000001.h5", "hits_master.h5")
	framesLine(t, "a.h5 --keep all_master.h5 --keep-frames all").ends(exitDone, fmt.Sprintf("6 of 6 frames, %s of %[1]s", humanize.Bytes(all)))
	framesLine(t, "a.h5 --keep run_master.h5 --frames 1:3").ends(exitDone).expectFates("OO")
	framesLine(t, "a.h5 --keep sums_master.h5 --keep-frames all --sum 4").ends(exitDone, "2 of 2 sums", "of "+humanize.Bytes(all))
	framesLine(t, "a.h5 --keep flags_master.h5 --saturation 99 --add-mask box:0,0,2,1 --distance 70mm --wavelength 1.5").ends(exitDone)
	inPython(t, `
frames, name, rows = np.load("frames.npy"), "k/hits_master.h5", np.array([1, 2, 4])
holds(name, frames, rows)
same(chunks(name), [chunk_of("a.h5", int(row)) for row in rows])
for path, want in {
    "definition": "NXmx", "frames/status": ["ok"] * 3, "frames/cause": [""] * 3, "frames/kept_as": ["chosen"] * 3, "frames/spots": [20] * 3,
    "peaks/nPeaks": [20] * 3, "sample/transformations/omega": 10 + rows / 2, "shots/angle": 10 + rows / 2, "start_time": "2024-05-06T07:08:09.1Z",
    "instrument/beam/incident_wavelength": 0.98,
}.items():
    same(column(name, path), want)
for field in "distance x_pixel_size y_pixel_size beam_center_x beam_center_y sensor_thickness sensor_material saturation_value pixel_mask".split():
    same(column(name, "instrument/detector/" + field), column("a.h5", "instrument/detector/" + field))
np.testing.assert_allclose(column(name, "instrument/detector/start_time"), (rows - 1) / 10)
assert "spots" in column(name, "process/settings/data") and "missing" not in opened(name)["entry"]
same(open("k/hits.lst").read().splitlines(), [f"{os.path.abspath(name)} //{row}" for row in range(3)])

# Hits are stills, even if they follow one another.
same([column(stem + "_master.h5", "sample/depends_on") for stem in ("k/hits", "run", "all")], [".", ".", "/" + AXES + "omega"])

sums = np.array([frames[:4].sum(axis=0), frames[4:].sum(axis=0)], "i4")
sums[:, :, 11] = -2**31
same(pixels("sums_master.h5"), sums)

mask = np.array(column("a.h5", "instrument/detector/pixel_mask"))
mask[0, :2] = 1
for path, want in {"detector/pixel_mask": mask, "detector/saturation_value": 99, "detector/distance": 0.07, "beam/incident_wavelength": 1.5}.items():
    same(column("flags_master.h5", "instrument/" + path), want)
holds("flags_master.h5", frames, rows)
`)
}

func TestAShareOfTheOtherFramesIsKeptAsACheck(t *testing.T) {
	keepFixtures(t, `np.save("frames.npy", sweep("a.h5", shots("x" + "." * 199)))`)
	lines := keptLines(framesLine(t, "a.h5 --keep k_master.h5 --keep-others 10%").ends(exitDone, "1 hit, ", " as a check").lines())
	if len(lines) < 19 || len(lines) > 23 {
		t.Errorf("%d frames are kept, and a tenth of the others is 20", len(lines))
	}
	inPython(t, fmt.Sprintf(`
numbers = %s
holds("k_master.h5", np.load("frames.npy"), numbers)
same(column("k_master.h5", "frames/kept_as"), ["chosen"] + ["check"] * (len(numbers) - 1))
`, numbersOf(lines)))
}

func TestARunWithNoHitsLeavesAMasterOfNoFrames(t *testing.T) {
	keepFixtures(t, `sweep("a.h5", shots("..."))`)
	framesLine(t, "a.h5 --keep k/a_master.h5").ends(exitDone, "0 of 3 frames").expectFates("ooo")
	checkFolder(t, "k", "a.geom", "a.lst", "a_master.h5")
	inPython(t, `
same(opened("k/a_master.h5")[DATA].shape, (0, H, W))
same(column("k/a_master.h5", "frames/frame"), [])
`)
	framesLine(t, "k/a_master.h5").ends(exitFailed, "holds no frames").expectFates("")
}

func TestFramesGoOnInAnotherDataFile(t *testing.T) {
	t.Chdir(t.TempDir())
	want := writeFlats(t, "flats.h5", 4, 10_003)
	framesLine(t, "flats.h5 --keep k/a_master.h5 --keep-frames all").ends(exitDone, "no .geom").expectFates(strings.Repeat("O", len(want)))
	checkFolder(t, "k", "a.lst", "a_data_000001.h5", "a_data_000002.h5", "a_master.h5")
	expectFrames(t, framesLine(t, "k --checksum").ends(exitDone).lines(), want)
	inPython(t, `
data = opened("k/a_master.h5")["entry/data"]
same([[data[name].attrs[key] for key in ("image_nr_low", "image_nr_high")] for name in ("data_000001", "data_000002")], [[1, 10000], [10001, 10003]])
same(places("k/a_master.h5")[9999:10001], [("k/a_data_000001.h5", 9999), ("k/a_data_000002.h5", 0)])
`)
}

func TestAKeptMasterHasTheInputsNames(t *testing.T) {
	keepFixtures(t, `
for name, instrument in ("a.h5", "X06SA"), ("b.h5", "DIAMOND BEAMLINE I03"):
    with rotation(name, shots("x")) as f:
        f["entry/sample/name"], f["entry/instrument/name"], f[D + "description"] = "lysozyme", instrument, "EIGER 1M"
`)
	framesLine(t, "a.h5 --keep a_master.h5").ends(exitDone)
	framesLine(t, "b.h5 --keep b_master.h5").ends(exitDone)
	framesLine(t, "b_master.h5 --keep again_master.h5").ends(exitDone)
	inPython(t, `
same([column("a_master.h5", path) for path in ("sample/name", "instrument/name", "instrument/detector/description", "source/name")], ["lysozyme", "X06SA", "EIGER 1M", "unknown"])
for name in "b_master.h5", "again_master.h5":
    same([column(name, "instrument/" + field) for field in ("name", "original_name")], ["unknown", "DIAMOND BEAMLINE I03"])
`)
}

func TestTheBytesOfASumThatFailsAreThoseOfItsFrames(t *testing.T) {
	keepFixtures(t, `
run("a", [2, 2], absent=(1,), nimages=4, ntrigger=1).close()
open("bytes", "w").write(str(sum(len(chunk_of("a_2.h5", row)) for row in range(2))))
`)
	var bytes uint64
	_, err := fmt.Sscan(string(contentOf(t, "bytes")), &bytes)
	mustSucceed(t, err)
	framesLine(t, "a_master.h5 --sum 4 --keep-frames all --keep Sums_Master.H5").ends(exitFailed, "of "+humanize.Bytes(bytes))
}
