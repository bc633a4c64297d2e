package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// floatFrames has five frames with errors and a dummy value, and what NumPy makes of them.
const floatFrames = `
floats = rng.normal(50, 40, (5, 37, 45)).astype("f4")
floats[:, 5, 5], floats[1, 6, 6], floats[2, 7, 7], floats[:, 10] = np.nan, np.inf, -np.inf, -1.1
dark, flat = rng.random((37, 45), "f4"), rng.random((37, 45), "f4") + 0.5
clean = np.where(np.isfinite(floats) & (floats != np.float32(-1.1)), floats, np.float32(np.nan))
def close(got, want): np.testing.assert_allclose(got, want, rtol=1e-13)
`

func floatFixtures(t *testing.T) {
	keepFixtures(t, floatFrames+`
with h5py.File("f.h5", "w") as file:
    direct(file, floats).attrs["_FillValue"] = np.float32(-1.1)
    file["entry/i0"] = [1, 2, 0, 4, 5.5]
with h5py.File("i.h5", "w") as file:
    direct(file, counts(floats.shape))
np.save("dark.npy", dark), np.save("flat.npy", flat), np.save("small.npy", dark[:9])`)
}

func TestFloatFramesEqualNumPy(t *testing.T) {
	floatFixtures(t)
	const flags = "f.h5 --checksum --region box:3,4,40,30 --dark dark.npy --flat flat.npy --monitor /entry/i0 "
	run := framesLine(t, flags+"--out r.h5 --out-frames all").ends(exitFailed, "the monitor /entry/i0 is 0", "the dummy value -1.1", "limit    none")
	mustSucceed(t, os.WriteFile("lines.json", []byte(run.stdout.String()), 0o666))
	inPython(t, floatFrames+`
lines, file = [json.loads(line) for line in open("lines.json")], h5py.File("r.h5")["entry"]
same([line["status"] for line in lines], ["ok", "ok", "failed", "ok", "ok"])
for row, monitor in (0, 1), (1, 2), (3, 4), (4, 5.5):
    line, wide = lines[row], clean[row].astype("f8")
    box = ((wide - dark) / flat / monitor)[4:30, 3:40]
    for key, figure in ("min", np.nanmin), ("max", np.nanmax), ("sum", np.nansum):
        close([line[key], file["frames"][key][row]], figure(wide))
    for key, figure in ("max", np.nanmax), ("sum", np.nansum):
        close([line["regions"][0][key], file["regions"][key][row, 0]], figure(box))
    same([line["masked"], line["error"], line["crc32"]], [45, 1 + (row == 1), f"{zlib.crc32(clean[row].tobytes()):08x}"])
np.testing.assert_array_equal(file["data/data"][:], clean[[0, 1, 3, 4]], strict=True)
assert np.isnan(file["regions/sum"][2, 0])`)

	_, workers := startWorkers(t, 1)
	expectSameResults(t, framesLine(t, flags+workers).ends(exitFailed, "the dummy value -1.1").lines(), run.lines())
	framesLine(t, "i.h5 --report r.html "+workers).ends(exitDone, "spots    ")
}

func TestKeptFloatFramesGiveTheSameResults(t *testing.T) {
	floatFixtures(t)
	kept := framesLine(t, "f.h5 --checksum --saturation 150 --keep k_master.h5 --keep-frames all").ends(exitDone)
	expectSameResults(t, framesLine(t, "k_master.h5 --checksum").ends(exitDone).lines(), kept.lines())
	framesLine(t, "f.h5 --sum 5 --keep s_master.h5 --keep-frames all").ends(exitDone)
	framesLine(t, "s_master.h5 --out r.h5 --out-frames all").ends(exitDone)
	inPython(t, floatFrames+`
np.testing.assert_array_equal(h5py.File("r.h5")[DATA][0], clean.sum(0, "f8").astype("f4"), strict=True)`)
}

func TestFloatsOfAnEigerLoseOnlyTheirGaps(t *testing.T) {
	keepFixtures(t, `
floats = np.full((2, 37, 45), -0.5, "f4")
floats[:, 0], floats[:, 1, 0] = -1, -2
with h5py.File("f.h5", "w") as file:
    direct(file, floats).attrs["Model"] = "EIGER2 4M"`)
	for flags, sum := range map[string]float64{"--keep k_master.h5": -0.5, "--sum 2 --keep s_master.h5": -1} {
		framesLine(t, "f.h5 --keep-frames all "+flags).ends(exitDone, "pixels of -1 or -2")
		run := framesLine(t, flags[len(flags)-len("k_master.h5"):]).ends(exitDone)
		if want := fmt.Sprintf(`"sum":%g,`, sum*(36*45-1)); !strings.Contains(strings.ReplaceAll(run.stdout.String(), "}", ","), want) {
			t.Errorf("%s kept %s, want %s", flags, &run.stdout, want)
		}
	}
}

func TestWhatFramesCannotGiveIsRefusedOnce(t *testing.T) {
	floatFixtures(t)
	const floats, shapes = "f.h5: the frames hold floats, and spots need whole counts", "small.npy has 9 rows and 45 columns, and the frames have 37 rows and 45 columns"
	for line, want := range map[string]string{
		"f.h5 --spots": floats, "f.h5 --index --report r.html": floats, "f.h5 --hot-pixels h.npy": floats, "f.h5 --keep k_master.h5": floats,
		"f.h5 --follow --spots": floats, "i.h5 --dark small.npy": "profile: the dark " + shapes, "f.h5 --flat small.npy --region box:0,0,4,4": "regions: the flat " + shapes,
	} {
		if lines := framesLine(t, line).ends(exitUsage, want).lines(); lines != nil {
			t.Errorf("%s gave %v", line, lines)
		}
	}
}

const spotless = "the frames hold floats, so no spots are sought"

func TestAReportOfFloatsGoesWithoutSpots(t *testing.T) {
	floatFixtures(t)
	run := framesLine(t, "f.h5 --report r.html").ends(exitDone, spotless, "report   r.html").expectFates("ooooo")
	if strings.Contains(run.stderr.String(), "warning") {
		t.Errorf("errors that vary are no overloads in floats:\n%s", &run.stderr)
	}
	framesLine(t, "f.h5 --saturation 240").ends(exitDone, "near overload")
	framesLine(t, "i.h5 f.h5 --report r.html --out r.h5 --out-frames all").ends(exitDone, "go on in r_part2.h5 from frame 5").expectFates("oooooooooo")
}

func TestALiveRunTakesCorrectionsAndThenFloats(t *testing.T) {
	detector := newPlayer(t, "0")
	c := serving(t, detector.sender.Address()+" --region box:0,0,2,2 --out r.h5")
	pixels := make([]uint16, spottedSide*spottedSide)
	pixels[1] = 6
	detector.start(1, 2)
	detector.image(0, pixels)
	c.awaitLines(1)
	c.patch(`{"regions":{"corrections":{"monitor":"4"}},"spots":{"gain":2}}`)
	detector.image(1, pixels)
	detector.end()

	floats := make([]float32, len(pixels))
	floats[1], detector.format.Sample, detector.series.ID = 0.5, messages.Float32, 2
	batch := detector.format.Batch(0, kernels.AsBytes(floats))
	buffer := make([]byte, batch.Image.Packed)
	batch.Fill(buffer)
	detector.send(detector.series.Begin(batch.Image, 1))
	detector.send(detector.series.Image(0, batch.Image, buffer, 0))
	detector.end()
	c.awaitLines(3)
	c.interrupt()
	c.ends(exitInterrupted, "go on in r_part2.h5 from frame 1", spotless).expectFates("ooo")
	inPython(t, `
for name, kind, sums in ("r.h5", "i8", [[6]]), ("r_part2.h5", "f8", [[1.5], [0.125]]):
    np.testing.assert_array_equal(h5py.File(name)["entry/regions/sum"][:], np.array(sums, kind), strict=True)`)
}
