package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
)

// sumsScript prints numpy's figures for the small data set's frames in groups of four.
const sumsScript = `
import json, sys, zlib, h5py, numpy as np
frames, lines = h5py.File(sys.argv[1])["entry/data/data"][:], []
for first in 0, 4:
    group = frames[first:first + 4]
    total = group.sum(axis=0).astype("<i4")
    valid = np.delete(total, 2, axis=1)
    total[:, 2] = -2**31
    lines.append(dict(frame=first, summed=len(group), sum=int(valid.sum()), max=int(valid.max()), crc32="%08x" % zlib.crc32(total)))
print(json.dumps(lines))
`

func TestSumsEqualNumpys(t *testing.T) {
	master, folder := smallDataSet(t), t.TempDir()
	numpy := startPython(t, "h5py", sumsScript, master)
	numpy.Scan()
	var want []frameLine
	mustSucceed(t, json.Unmarshal(numpy.Bytes(), &want))
	const sum = "frames --json --checksum --sum 4 "

	onEachBackend(t, func(t *testing.T, device string) {
		page, out := filepath.Join(folder, "sums.html"), filepath.Join(folder, "sums.h5")
		job := batonLine(t, sum+master+" --device "+device+" --report "+page+" --out "+out).ends(exitDone, "6 ok; in 2 sums")
		expectFrames(t, job.lines(), want)
		expectInFile(t, page, `id="best"`)
		reader := startPython(t, "h5py", `import sys, h5py; print(h5py.File(sys.argv[1])["entry/frames/summed"][:])`, out)
		if !reader.Scan() || reader.Text() != "[4 2]" {
			t.Errorf("the results file has groups of %s", reader.Text())
		}
	})
	t.Run("shard", func(t *testing.T) {
		expectFrames(t, batonLine(t, sum+master+" --device cpu --shard 1/2").ends(exitDone).lines(), want[1:])
	})
	t.Run("a stream whose backlog is smaller than a group", func(t *testing.T) {
		address := launchBaton(t, "replay", master, "--bind", "0").after("playing on ")
		live := batonLine(t, sum+address+" --device cpu --backlog 1kB --report "+filepath.Join(folder, "live.html"))
		live.await("the short last group", func() bool { return strings.Count(live.stdout.String(), "\n") == len(want) })
		live.interrupt()
		expectFrames(t, live.ends(exitInterrupted).lines(), want)
	})
}
