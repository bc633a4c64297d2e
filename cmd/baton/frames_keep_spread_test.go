package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFolderOfSharesReadsAsOneRun(t *testing.T) {
	keepFixtures(t, `np.save("frames.npy", sweep("a.h5", shots("x." * 2 + ".." + ".x" * 9)))`)
	const shares, analysis = 12, " --spots --checksum --bins 9"
	var want []frameLine
	for i := range shares {
		want = append(want, keptLines(framesLine(t, fmt.Sprintf("a.h5 --shard %d/%d --keep k/s{shard}_master.h5", i, shares)+analysis).ends(exitDone).lines())...)
	}
	expectSameResults(t, framesLine(t, "k"+analysis).ends(exitDone).lines(), want)
	inPython(t, `
for share, numbers in enumerate([[0], [2], [], *([number] for number in range(7, 24, 2))]):
    same(chunks(f"k/s{share}_master.h5"), [chunk_of("a.h5", number) for number in numbers])
    same(column(f"k/s{share}_master.h5", "frames/frame"), numbers)
`)

	framesLine(t, "a.h5 --shard 0/2 --keep one_master.h5").ends(exitDone)
	framesLine(t, "a.h5 --shard 1/2 --keep one_master.h5 --force").ends(exitUsage, "share")
	inPython(t, `holds("one_master.h5", np.load("frames.npy"), [0, 2, 7, 9, 11])`)
}

func TestWorkersKeepWhatOneMachineDoes(t *testing.T) {
	keepFixtures(t, keptInputs)
	_, workers := startWorkers(t, 2)
	const analysis = " --spots --checksum --bins 9 "
	for i, input := range []string{
		"u2.h5", "cbf --keep-frames all", "modules.h5", "wavelengths.h5", "motors.h5", "masks.h5", "channels.h5", "uncovered.h5", "gaps.h5", "underload.h5",
		"u2.h5 u4.h5 tilted.h5 --frames 2:", "u2.h5 --mask mask.npy --add-mask ring:9,9.2 --saturation 110 --poni tilt.poni", "u2.h5 --keep-others 0.5",
		"uncovered.h5 --sum 2", "masks.h5 --sum 3", "channels.h5 --sum 4", "negative_floor.h5 --sum 4",
	} {
		t.Run(input, func(t *testing.T) {
			var runs, again [2]*launch
			for j, place := range []string{"", workers} {
				folder := fmt.Sprint("k", i, "_", j)
				runs[j] = framesLine(t, input+analysis+place+" --keep "+folder+"/k_master.h5").ends(exitDone)
				again[j] = framesLine(t, folder+analysis+" --out "+folder+".h5").ends(exitDone)
			}
			expectSameResults(t, runs[1].lines(), runs[0].lines())
			expectSameResults(t, again[1].lines(), again[0].lines())
			if got, want := runs[1].after("\nkept "), runs[0].after("\nkept "); got != want {
				t.Errorf("the summary has %q, and on one machine %q", got, want)
			}
		})
	}
	inPython(t, `
for local in glob.glob("k*_0/*_master.h5"):
    spread = local.replace("_0/", "_1/")
    assert chunks(spread) == chunks(local), spread
    a, b, names = opened(local)["entry"], opened(spread)["entry"], []
    a.visit(names.append)
    for name in names:
        if isinstance(a[name], h5py.Dataset) and name.split("/")[0] in ("instrument", "sample", "shots", "peaks"):
            np.testing.assert_equal(b[name][()], a[name][()], f"{spread} {name}")
    same(column(spread, "frames/frame"), column(local, "frames/frame"))
`)
}

func TestWorkersKeepFramesThatCannotBeJudged(t *testing.T) {
	keepFixtures(t, flawedRun+flawedImages)
	_, workers := startWorkers(t, 2)
	framesLine(t, workers+" a_master.h5 --keep k/k_master.h5").ends(exitFailed).expectFates("ODommmoDo")
	framesLine(t, workers+" a_master.h5 --keep s/k_master.h5 --keep-frames all --sum 2").ends(exitFailed).expectFates("DMmDO")
	framesLine(t, workers+" cbf --keep c_master.h5").ends(exitFailed).expectFates("ODDO")
	framesLine(t, workers+" gzip.h5 --keep g_master.h5").ends(exitFailed).expectFates("ODO")
	inPython(t, keptOfFlawedRun+sumsOfFlawedRun+keptOfFlawedImages)
	framesLine(t, "k").ends(exitFailed).expectFates("odd")
}

func TestAKilledWorkersFramesAreListedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	want := writeFlats(t, "flats.h5", longSide, longFrames)
	workers, flag := startWorkers(t, 2)
	signalAll(syscall.SIGSTOP, workers[1])
	job := framesLine(t, "flats.h5 --checksum --keep k/a_master.h5 --keep-frames all "+flag)
	job.awaitResult()
	signalAll(syscall.SIGKILL, workers[0])
	signalAll(syscall.SIGCONT, workers[1])
	job.ends(exitDone).expectFates(strings.Repeat("O", longFrames))
	if made := job.framesBy(workers[0]); made == 0 || made == longFrames {
		t.Errorf("the worker was not struck in mid-run, but after %d frames", made)
	}
	expectFrames(t, framesLine(t, "k --checksum").ends(exitDone).lines(), want)
	inPython(t, fmt.Sprintf(`
same(column("k/a_master.h5", "frames/frame"), list(range(%d)))
assert chunks("k/a_master.h5") == [chunk_of("flats.h5", row) for row in range(%[1]d)]
`, longFrames))
}

func TestAWorkersFullDiskIsReported(t *testing.T) {
	t.Chdir(t.TempDir())
	want := writeFlats(t, "flats.h5", 256, 2000)
	worker := startWorker(t, "0")
	worker.limitFiles(512 << 10)
	lines := framesLine(t, "flats.h5 --keep k_master.h5 --keep-frames all --worker-timeout 2s --workers "+worker.address).ends(exitFailed, "file too large").lines()
	if len(keptLines(lines)) != len(lines) || len(lines) == len(want) {
		t.Fatalf("%d frames are kept, of %d lines", len(keptLines(lines)), len(lines))
	}
	expectFrames(t, framesLine(t, "k_master.h5 --checksum").ends(exitDone).lines(), want[:len(lines)])
}

func TestAWorkerKeepsNothingOutsideItsRoot(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	t.Chdir(root)
	writeFlats(t, "flats.h5", 8, 3)
	mustSucceed(t, os.Symlink(outside, "link"))
	flags := " --keep-frames all --worker-timeout 2s --workers " + startWorker(t, "0", "--root", root).address
	for _, folder := range []string{outside, "link"} {
		framesLine(t, "flats.h5 --keep "+filepath.Join(folder, "k_master.h5")+flags).ends(exitFailed, "outside").expectFates("")
	}
	checkFolder(t, outside)
	framesLine(t, "flats.h5 --keep new/k_master.h5"+flags).ends(exitDone).expectFates("OOO")
}
