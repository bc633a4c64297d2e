package main

import "testing"

// flawedRun has three data files of three frames. The second is absent, and frames 1 and 7 are damaged: the
// one in its framing, and the other where only decoding finds it.
const flawedRun = `
frames = shots("x..xxx.x.")
np.save("frames.npy", frames)
with rotation("a_master.h5", None, 9):
    for i in range(3):
        f[f"entry/data/data_{i + 1:06}"] = h5py.ExternalLink(f"a_{i}.h5", DATA)
data_file("a_0.h5", frames[:3], 0), data_file("a_2.h5", frames[6:], 6)
spoil("a_0.h5", 1, lambda chunk: chunk[:-9]), spoil("a_2.h5", 1, lambda chunk: chunk[:16] + bytes(len(chunk) - 16))
`

// keptOfFlawedRun checks the hits of that run in k/k_master.h5.
const keptOfFlawedRun = `
name = "k/k_master.h5"
same(chunks(name), [chunk_of("a_0.h5", 0), chunk_of("a_0.h5", 1), chunk_of("a_2.h5", 1)])
for path, want in {
    "frames/frame": [0, 1, 7], "frames/status": ["ok", "damaged", "damaged"], "frames/kept_as": ["chosen", "unjudged", "unjudged"],
    "shots/angle": [10, 10.5, 13.5], "missing/frame": [3, 4, 5], "missing/status": ["missing"] * 3,
}.items():
    same(column(name, path), want)
assert all("a_1.h5" in cause for cause in column(name, "missing/cause")) and all(column(name, "frames/cause")[1:])
same(len(open("k/k.lst").readlines()), 1)
`

// sumsOfFlawedRun checks the sums of two frames of that run in s/k_master.h5.
const sumsOfFlawedRun = `
same(column("s/k_master.h5", "frames/frame"), [8])
same(column("s/k_master.h5", "missing/frame"), [0, 2, 4, 6])
name = "s/k_unsummed_master.h5"
same(chunks(name), [chunk_of(f"a_{number // 3}.h5", number % 3) for number in (0, 1, 2, 6, 7)])
same(column(name, "frames/frame"), [0, 1, 2, 6, 7])
same(column(name, "frames/status"), ["failed", "damaged", "failed", "failed", "damaged"])
same(column(name, "shots/angle"), [10, 10.5, 11, 13, 13.5])
same(column(name, "missing/frame"), [3, 4, 5])
`

func TestFramesThatCannotBeJudgedAreKeptAndMarked(t *testing.T) {
	keepFixtures(t, flawedRun)
	framesLine(t, "a_master.h5 --keep k/k_master.h5").ends(exitFailed, "3 of 9 frames (1 hit, 2 unjudged)").expectFates("ODommmoDo")
	framesLine(t, "a_master.h5 --keep all_master.h5 --keep-frames all").ends(exitFailed, "as stills").expectFates("ODOmmmODO")
	framesLine(t, "a_master.h5 --keep s/k_master.h5 --keep-frames all --sum 2").ends(exitFailed).expectFates("DMmDO")
	inPython(t, keptOfFlawedRun+sumsOfFlawedRun+`same(column("all_master.h5", "sample/depends_on"), ".")`)
	framesLine(t, "k/k_master.h5").ends(exitFailed, "lacks 3 frames").expectFates("odd")
	framesLine(t, "s/k_unsummed_master.h5").ends(exitFailed).expectFates("odood")
}

func TestAFlippedBitIsFoundAndStaysFound(t *testing.T) {
	keepFixtures(t, `sweep("a.h5", shots("xxx"))`)
	want := framesLine(t, "a.h5 --checksum --keep k_master.h5").ends(exitDone).lines()
	inPython(t, `
flip("a.h5", 1), flip("k_data_000001.h5", 1)
with rotation("half.h5", None, 3):
    layout, source = h5py.VirtualLayout((3, H, W), "u2"), h5py.VirtualSource("k_data_000001.h5", DATA, (3, H, W))
    layout[:, :24] = source[:, :24]
    f.create_virtual_dataset(DATA, layout)
`)
	framesLine(t, "a.h5").ends(exitDone).expectFates("ooo") // LZ4 alone does not notice
	got := framesLine(t, "k_master.h5 --spots --checksum").ends(exitFailed, "checksum").expectFates("odo").lines()
	expectSameResults(t, []frameLine{got[0], got[2]}, []frameLine{want[0], want[2]})
	for _, input := range []string{"k_data_000001.h5", "half.h5"} {
		framesLine(t, input).ends(exitFailed, "checksum").expectFates("odo")
	}

	framesLine(t, "k_master.h5 --keep again_master.h5").ends(exitFailed).expectFates("ODO")
	framesLine(t, "again_master.h5 --keep third_master.h5").ends(exitFailed).expectFates("ODO")
	framesLine(t, "third_master.h5").ends(exitFailed, "damaged when it was kept").expectFates("odo")
	framesLine(t, "k_master.h5 --sum 3 --keep sum_master.h5").ends(exitFailed).expectFates("D")
	framesLine(t, "sum_unsummed_master.h5").ends(exitFailed).expectFates("odo")

	replay := launchBaton(t, "replay", "k_master.h5", "--bind", "0")
	framesLine(t, replay.after("playing on ")+" --series 1").ends(exitFailed).expectFates("omo")
}

// flawedImages are CBF files, of which one is cut short and one is no image, and a gzip chunk that is damaged.
const flawedImages = `
os.mkdir("cbf")
for i, frame in enumerate(shots("x..x", "i4")):
    cbf(f"cbf/a_{i}.cbf", frame, i)
os.truncate("cbf/a_1.cbf", 2500), open("cbf/a_2.cbf", "w").write("no image")
sweep("gzip.h5", shots("x.x"), chunks=(1, H, W), compression="gzip")
spoil("gzip.h5", 1, lambda chunk: chunk[:-40] + bytes(40))
`

const keptOfFlawedImages = `
same(column("c_master.h5", "frames/frame"), [0, 3])
same(column("c_master.h5", "missing/remains"), ["c_damaged_000001.cbf", "c_damaged_000002.cbf"])
for i in 1, 2:
    same(open(f"c_damaged_{i:06}.cbf", "rb").read(), open(f"cbf/a_{i}.cbf", "rb").read())
same(column("g_master.h5", "missing/status"), ["damaged"])
same(open("g_damaged_000001.bin", "rb").read(), chunk_of("gzip.h5", 1))
`

func TestOtherDamagedInputIsCopied(t *testing.T) {
	keepFixtures(t, flawedImages)
	framesLine(t, "cbf --keep c_master.h5").ends(exitFailed).expectFates("ODDO")
	framesLine(t, "gzip.h5 --keep g_master.h5").ends(exitFailed).expectFates("ODO")
	putFile(t, "gzip_damaged_000001.bin", "mine")
	framesLine(t, "gzip.h5 --keep {series}_master.h5").ends(exitFailed).expectFates("ODO")
	inPython(t, keptOfFlawedImages+`
same(open(column("gzip_master.h5", "missing/remains")[0], "rb").read(), chunk_of("gzip.h5", 1))
same(open("gzip_damaged_000001.bin").read(), "mine")
`)
}

func TestAFrameWhoseAnalysisFailsIsKeptWhole(t *testing.T) {
	keepFixtures(t, `
np.save("frames.npy", shots("x..x"))
with rotation("a.h5", np.load("frames.npy")): put(BEAM, [1, 1.01, np.nan, 1.02], "angstrom")
`)
	want := framesLine(t, "a.h5 --checksum").ends(exitDone).lines()
	framesLine(t, "a.h5 --profile --keep k_master.h5").ends(exitFailed).expectFates("OoFO")
	expectSameResults(t, framesLine(t, "k_master.h5 --checksum").ends(exitDone).lines(), []frameLine{want[0], want[2], want[3]})
	framesLine(t, "k_master.h5 --profile").ends(exitFailed, "no wavelength").expectFates("ofo")
	inPython(t, `
holds("k_master.h5", np.load("frames.npy"), [0, 2, 3])
same(column("k_master.h5", "frames/status"), ["ok", "failed", "ok"])
`)
}

func TestARunOfMissingFramesListsThem(t *testing.T) {
	keepFixtures(t, `run("a", [2, 2], absent=(1, 2), nimages=4, ntrigger=1).close()`)
	framesLine(t, "a_master.h5 --keep k/a_master.h5").ends(exitFailed, "0 of 4 frames").expectFates("mmmm")
	checkFolder(t, "k", "a.lst", "a_master.h5")
	inPython(t, `
same(len(opened("k/a_master.h5")[DATA]), 0)
same(column("k/a_master.h5", "missing/frame"), [0, 1, 2, 3])
`)
}
