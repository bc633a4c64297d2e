package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var workerName = regexp.MustCompile(`@127\.0\.0\.1:\d+`)

func TestWorkersPrintWhatOneMachineDoes(t *testing.T) {
	master := smallDataSet(t)
	t.Chdir(filepath.Dir(master))
	master = filepath.Base(master)
	putFile(t, "broken.h5", "not HDF5")
	_, flag := startWorkers(t, 2)
	const analysis = " --checksum --spots --profile --solid-angle --region a=ring:3,9 --region box:0,0,9,9"
	putFile(t, "all.toml", batonLine(t, "frames --print-pipeline"+analysis).ends(exitDone).stdout.String())
	for line, status := range map[string]int{
		"frames --json --report r.html " + master + analysis:                                          exitDone,
		"run all.toml --csv --frames 3:9 --shard 1/2 " + master:                                       exitDone,
		"frames --json --checksum --saturation 50 --mask " + everySeventh(t, 120, 160) + " " + master: exitDone,
		"frames --json broken.h5 " + master:                                                           exitFailed,
	} {
		local, spread := batonLine(t, line+" --device cpu").ends(status), batonLine(t, line+" "+flag).ends(status)
		if got, want := workerName.ReplaceAllString(spread.stdout.String(), ""), local.stdout.String(); got != want || want == "" {
			t.Errorf("%s gives\n%.2000s\nand on one machine\n%.2000s", line, got, want)
		}
	}
	expectInFile(t, "r.html", "data:image/")
}

func TestWorkersAndSharesDevelopWhatOneMachineDoes(t *testing.T) {
	amongRaws(t, "a.dng", "b.dng", "d.dng", "e.dng")
	putFile(t, "c.dng", "not a raw")
	_, flag := startWorkers(t, 2)
	const line = "develop a.dng b.dng c.dng d.dng e.dng --exposure 0.5 --quality 70 --out "
	batonLine(t, line+"local --device cpu").ends(exitFailed)
	spread := batonLine(t, line+"spread "+flag).ends(exitFailed, "baton: c.dng: ", "developed 4 of 5")
	if !regexp.MustCompile(`^spread/a.jpg\t90x120\tcpu@.*\nspread/b.jpg.*\nspread/d.jpg.*\nspread/e.jpg.*\n$`).MatchString(spread.stdout.String()) {
		t.Errorf("the pictures are listed as\n%s", &spread.stdout)
	}
	batonLine(t, line+"spread "+flag).ends(exitFailed, "--force")
	batonLine(t, line+"shares --device cpu --shard 0/2").ends(exitDone, "developed 2 of 2")
	batonLine(t, line+"shares --device cpu --shard 1/2").ends(exitFailed, "developed 2 of 3")
	batonLine(t, line+"shares --device cpu --shard 0/2").ends(exitFailed, "--force")
	batonLine(t, line+"shares --device cpu --shard 0/9").ends(exitDone, "developed 0 of 0")
	batonLine(t, "develop a.dng A.dng --out more --shard 0/2").ends(exitUsage, "would both write")
	pictures := []string{"a.jpg", "b.jpg", "d.jpg", "e.jpg"}
	for _, folder := range []string{"spread", "shares"} {
		checkFolder(t, folder, pictures...)
		for _, name := range pictures {
			if !bytes.Equal(contentOf(t, folder+"/"+name), contentOf(t, "local/"+name)) {
				t.Errorf("%s/%s differs", folder, name)
			}
		}
	}
}

func TestSharesJoinUp(t *testing.T) {
	t.Chdir(t.TempDir())
	want := writeFlats(t, "flats.h5", 16, 11)
	for _, count := range []int{1, 3, 8} {
		var got []frameLine
		for index := range count {
			line := fmt.Sprintf("frames flats.h5 --device cpu --json --checksum --frames 4: --shard %d/%d", index, count)
			got = append(got, batonLine(t, line).ends(exitDone).lines()...)
		}
		expectFrames(t, got, want[4:])
	}
}

func TestTwoSharesNeverWriteOneFile(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFlats(t, "flats.h5", 16, 4)
	const line = "frames flats.h5 --device cpu --out results.h5 --shard "
	batonLine(t, line+"0/2").ends(exitDone)
	first := contentOf(t, "results.h5")
	if batonLine(t, line+"1/2").ends(exitUsage, "share 0/2 writes results.h5"); !bytes.Equal(contentOf(t, "results.h5"), first) {
		t.Error("the first share's file has changed")
	}
	batonLine(t, line+"0/2").ends(exitDone)
	batonLine(t, line+"1/4").ends(exitDone)
}

func TestTheManualsSlurmScript(t *testing.T) {
	script := manualShell(t, "#SBATCH")
	folder := t.TempDir()
	t.Chdir(folder)
	want := writeFlats(t, "run_master.h5", 16, 5)
	self, err := os.Executable()
	mustSucceed(t, err, os.Symlink(self, "baton"))
	joined := &launch{T: t}
	for share := range 2 {
		runShell(t, ".", script, beBaton+"=1", "PATH="+folder+":"+os.Getenv("PATH"), fmt.Sprint("SLURM_ARRAY_TASK_ID=", share), "SLURM_ARRAY_TASK_COUNT=2")
		_, _ = joined.stdout.Write(contentOf(t, fmt.Sprintf("spots_%02d.json", share)))
	}
	for _, line := range want {
		delete(line, "crc32")
	}
	expectFrames(t, joined.lines(), want)
}

// Each is refused before the input, which is absent, is looked at or any socket opened.
func TestFlagsForManyMachinesThatCannotBeHonoured(t *testing.T) {
	t.Chdir(t.TempDir())
	for flags, want := range map[string]string{
		"--shard 2/2":                             "0/2 to 1/2",
		"--shard 1":                               "such as 0/4",
		"--shard 0/2 --follow":                    "no stream or --follow",
		"--listen localhost":                      "need --workers",
		"--workers 1,1":                           "named twice",
		"--workers localhost:http":                "not HOST:PORT",
		"--workers 1 --device cpu":                "to each baton worker",
		"--workers 1 --tls-ca ca.pem":             "go together",
		"--workers 1 --worker-timeout 1ms":        "at least 500ms",
		"--workers 1 --out a.h5 --out-frames all": "send no pixels",
	} {
		t.Run(strings.ReplaceAll(flags, "/", " of "), func(t *testing.T) { batonLine(t, "frames absent.h5 "+flags).ends(exitUsage, want) })
	}
	batonLine(t, "worker --listen 0 --root absent").ends(exitUsage, "absent is not a folder")
}
