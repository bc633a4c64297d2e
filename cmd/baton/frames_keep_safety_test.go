package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// endlessDetector waits after its first frame, and then sends the same eight again and again.
const endlessDetector = `
frames = shots("x" * 8)
np.save("frames.npy", frames)
made = [bitshuffle(frame) for frame in frames]
d.start(1, 10**6)
d.image(0, frames[0])
pause()
print(flush=True)
for number in range(1, 10**6):
    d.image(number, frames[number % 8], made[number % 8])`

// expectSafe checks k_master.h5 against the whole lines of a run of that detector that ended badly.
func expectSafe(t *testing.T, run *child) {
	t.Helper()
	text := run.stdout.String()
	told := strings.Count(text, `"kept":true`)
	held := inPython(t, fmt.Sprintf(`
made, found = [bitshuffle(frame) for frame in np.load("frames.npy")], chunks("k_master.h5")
assert len(found) >= %d > 0, len(found)
same(column("k_master.h5", "frames/frame"), list(range(len(found))))
assert found == [made[number %% 8] for number in range(len(found))]
for name in glob.glob("k_*.h5"):
    h5py.File(name).visititems(lambda path, node: None if path == DATA or isinstance(node, h5py.Group) or node[()] is not None else path)
print(len(found))
`, told))
	if lines := framesLine(t, "k_master.h5").ends(exitDone).lines(); fmt.Sprint(len(lines)) != held {
		t.Errorf("Baton reads %d frames, and h5py %s", len(lines), held)
	}
}

func TestAKilledRunHoldsEveryFrameThatItCalledKept(t *testing.T) {
	address, step := startDetector(t, endlessDetector)
	run := startChild(t, "frames", address, "--json", "--device=cpu", "--backlog=1MB", "--keep=k_master.h5")
	step()
	step()
	run.awaitLines(300)
	signalAll(syscall.SIGKILL, run)
	run.status()
	expectSafe(t, run)
}

func TestCtrlCOnFilesLeavesAFinishedMaster(t *testing.T) {
	t.Chdir(t.TempDir())
	want := writeFlats(t, "flats.h5", longSide, longFrames)
	run := framesLine(t, "--checksum --keep k_master.h5 --keep-frames all"+strings.Repeat(" flats.h5", 100))
	run.awaitLines(1)
	run.interrupt()
	told := len(keptLines(run.ends(exitInterrupted).lines()))
	read := min(told, 20)
	expectFrames(t, framesLine(t, fmt.Sprint("k_master.h5 --checksum --frames :", read)).ends(exitDone).lines(), want[:read])
	inPython(t, fmt.Sprintf(`assert len(chunks("k_master.h5")) == %d and column("k_master.h5", "end_time")`, told))
}

// limitFiles stands in for a disk that fills.
func (c *child) limitFiles(bytes uint64) {
	mustSucceed(c.T, unix.Prlimit(c.process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: bytes}, nil))
}

func TestAFullDiskEndsTheRunAndLosesNoKeptFrame(t *testing.T) {
	// The data file fills first, unless the master has long profiles.
	for name, flag := range map[string]string{"k_data_000001.h5": "--keep-frames=all", "k_master.h5": "--bins=2000"} {
		t.Run(name, func(t *testing.T) {
			address, step := startDetector(t, endlessDetector)
			run := startChild(t, "frames", address, "--json", "--device=cpu", "--backlog=1MB", "--keep=k_master.h5", flag)
			run.limitFiles(2 << 20)
			step()
			run.awaitLines(1)
			step()
			run.ends(exitFailed, "cannot write "+name, "file too large")
			if strings.Count(run.stderr.String(), "cannot write") != 1 {
				t.Errorf("the failure is not told once:\n%s", &run.stderr)
			}
			run.ends(exitFailed, fmt.Sprint("no frame after ", len(run.lines())-1))
			expectSafe(t, run)
		})
	}
}

// keptFiles returns the content of each file in the folder k.
func keptFiles(t *testing.T) map[string]string {
	t.Helper()
	entries, err := os.ReadDir("k")
	mustSucceed(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		files[entry.Name()] = string(contentOf(t, "k/"+entry.Name()))
	}
	return files
}

func TestEarlierFilesAreReplacedOnlyWithForce(t *testing.T) {
	keepFixtures(t, flawedImages+`sweep("a.h5", shots("xx")), np.save("small.npy", np.eye(3, dtype="u1"))`)
	framesLine(t, "cbf a.h5 --keep k/a_master.h5").ends(exitFailed).expectFates("ODDOOO")
	putFile(t, "k/a_notes.txt", "mine")
	before := keptFiles(t)
	for _, c := range []struct {
		line   string
		status int
		notice string
	}{
		{"a.h5", exitUsage, "--force"},
		{"absent.h5 --force", exitFailed, "absent.h5"},
		{"a.h5 --force --mask small.npy", exitFailed, "small.npy"},
		{"a.h5 --force --add-mask small.npy", exitFailed, "3 rows"},
		{"a.h5 --force --out nowhere/results.h5", exitFailed, "nowhere"},
		{"a.h5 --force --out k/a_master.h5", exitUsage, "one file"},
		{"a.h5 --force --out k/a_data_000001.h5", exitFailed, "not overwritten"},
		{"k/a_master.h5 --force", exitUsage, "input"},
		{"k/a_part2_data_000001.h5 --force", exitUsage, "input"},
		{"k/a_damaged_000001.cbf cbf/a_0.cbf --force", exitUsage, "input"},
	} {
		t.Run(c.line, func(t *testing.T) {
			framesLine(t, c.line+" --keep k/a_master.h5").ends(c.status, c.notice)
			if !maps.Equal(keptFiles(t), before) {
				t.Error("the earlier files have changed")
			}
		})
	}
	framesLine(t, "a.h5 --force --keep k/a_master.h5").ends(exitDone).expectFates("OO")
	checkFolder(t, "k", "a.geom", "a.lst", "a_data_000001.h5", "a_master.h5", "a_notes.txt")
	inPython(t, `same(chunks("k/a_master.h5"), [chunk_of("a.h5", 0), chunk_of("a.h5", 1)]), same(len(open("k/a.lst").readlines()), 2)`)

	mustSucceed(t, os.Remove("k/a_master.h5"))
	framesLine(t, "a.h5 --keep k/a_master.h5").ends(exitUsage, "--force")
}

func TestForceReplacesNothingOfItsOwnRun(t *testing.T) {
	keepFixtures(t, flawedRun+`sweep("two.h5", np.stack([shots("xx"), shots("xx")], axis=1), compression="gzip")`)
	_, workers := startWorkers(t, 1)
	for i, c := range []struct {
		line, name, fates, again string
		masters                  int
	}{
		{"a_master.h5 --keep-frames all --sum 2", "k", "DMmDO", "oodood", 2}, // whose first sum fails
		{"a_master.h5 " + workers, "{series}", "ODommmoDo", "odd", 1},
		{"two.h5 " + workers, "k", "OOOO", "oooo", 2},
	} {
		for range 3 {
			folder := fmt.Sprint("k", i)
			run := framesLine(t, c.line+" --force --keep "+folder+"/"+c.name+"_master.h5")
			run.status()
			run.expectFates(c.fates)
			again := framesLine(t, folder)
			again.status()
			again.expectFates(c.again)
			if masters, _ := filepath.Glob(folder + "/*_master.h5"); len(masters) != c.masters {
				t.Errorf("%s: the masters are %v", c.line, masters)
			}
		}
	}
}

func TestANameFromATemplateThatIsTakenIsNotOverwritten(t *testing.T) {
	keepFixtures(t, `sweep("a.h5", shots("xx"))`)
	const line = "a.h5 --keep k/{series}_master.h5"
	framesLine(t, line).ends(exitDone)
	before := keptFiles(t)
	framesLine(t, line).ends(exitFailed, "k/a_master.h5: file already exists").expectFates("")
	framesLine(t, "k/a_master.h5 --force --keep k/{series}_master.h5").ends(exitDone, "is taken", "k/a_part2_master.h5").expectFates("OO")
	after := keptFiles(t)
	for name, content := range before {
		if after[name] != content {
			t.Errorf("%s has changed", name)
		}
	}
	framesLine(t, line+" --force").ends(exitDone)
	checkFolder(t, "k", "a.geom", "a.lst", "a_data_000001.h5", "a_master.h5")
}

func TestTwoRunsOfOneNameLoseNothing(t *testing.T) {
	address, step := startDetector(t, `
frames = sweep("a.h5", shots("xxx"))
np.save("frames.npy", frames)
pause()
d.start(1, 3), d.image(0, frames[0])
pause()
d.image(1, frames[1]), d.image(2, frames[2]), d.end()`)
	step()
	// The live run has made no file when another takes its name.
	live := framesLine(t, address+" --series 1 --force --keep k_master.h5 --http 0")
	live.after("the live report is at ")
	framesLine(t, "a.h5 --frames 1: --keep k_master.h5").ends(exitDone)
	step()
	live.awaitLines(1)
	framesLine(t, "a.h5 --force --keep k_master.h5").ends(exitUsage, "another run is writing it")
	step()
	live.ends(exitDone, "is taken").expectFates("OOO")
	inPython(t, `holds("k_master.h5", np.load("frames.npy"), [1, 2]), holds("k_part2_master.h5", np.load("frames.npy"), [0, 1, 2])`)
}

func TestFlagsForKeepingThatCannotBeHonouredAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFlats(t, "a.h5", 8, 2)
	for flags, notice := range map[string]string{
		"--keep-frames all": "need --keep",
		"--force":           "needs --keep",
		"--keep k.h5 --keep-frames all --keep-others 1%": "no others",
		"--keep k.h5 --keep-others 2":                    "not a share",
		"--keep k.h5 --keep-frames some":                 "hits, indexed or all",
		"--keep k.txt":                                   "no name for a master",
		"--keep {run}_master.h5":                         "{run}",
		"--keep {series}/k_master.h5":                    "only the file's name",
		"--keep a.h5 --force":                            "input",
	} {
		framesLine(t, "a.h5 "+flags).ends(exitUsage, notice)
	}
	checkFolder(t, ".", "a.h5")
}

func TestForceReplacesOnlyWhatWasKept(t *testing.T) {
	keepFixtures(t, `
sweep("a.h5", shots("x"))
sweep("raw_master.h5", shots("x"))
data_file("raw_data_000001.h5", shots("x"))
open("mine.geom", "w").write("; my own")
`)
	framesLine(t, "a.h5 --keep k_master.h5").ends(exitDone)
	for file, flags := range map[string]string{
		"raw_master.h5": "--keep raw_master.h5", "raw_data_000001.h5": "--keep raw.nxs", "mine.geom": "--keep mine_master.h5",
		"k.geom": "--keep k_master.h5 --geometry k.geom",
	} {
		before := string(contentOf(t, file))
		if framesLine(t, "a.h5 --force "+flags).ends(exitUsage, file, "never"); string(contentOf(t, file)) != before {
			t.Errorf("%s was changed", file)
		}
	}
}
