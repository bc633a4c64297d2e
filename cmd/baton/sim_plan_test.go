package main

import (
	"fmt"
	"strings"
	"testing"
)

// benchLines gives one GPU's µs by mode, as baton bench --json does.
func benchLines(times map[string]int) (lines string) {
	for mode, us := range times {
		lines += fmt.Sprintf(`{"workload":"w","device":"cuda:0","mode":%q,"us":%d,"bytes":5000000,"pixels":20000000}`+"\n", mode, us)
	}
	return lines
}

func TestSimPlanAnswersItsQuestions(t *testing.T) {
	t.Chdir(t.TempDir())
	bench := benchLines(map[string]int{"resident": 60, "upload": 80, "pread": 125, "alone": 300, "host": 100, "file": 150})
	putFile(t, "bench.json", bench)
	for flags, want := range map[string]string{
		"":                                  "w 8 1 80000 400.0 100% 300µs the GPUs' buses w 64 8 640000",
		"--compare":                         "w host 80.0 100.0 +25.0% the GPUs' buses w file 125.0 150.0 +20.0% the page cache",
		"--rate 95000":                      "w 10 2 100000",
		"--gpus 8 --host-bandwidth 200GB":   "w 8 1 40000 200.0 50% 325µs the host's memory",
		"--gpus 4 --from file --workload w": "w 4 1 8000 40.0 25%",
	} {
		if got := strings.Join(strings.Fields(batonLine(t, "sim plan bench.json --batch-cost 10us "+flags).ends(exitDone).stdout.String()), " "); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", flags, got, want)
		}
	}
	batonLine(t, "sim plan bench.json --from file --rate 1e6").ends(exitFailed, "limited by the coordinator")
	batonLine(t, "sim plan bench.json --workload x").ends(exitUsage, "calibrates w, and no x")
	batonLine(t, "sim plan bench.json --gpus 9").ends(exitUsage, "evenly")
}

func TestSimClusterRunsSeeds(t *testing.T) {
	if text := batonLine(t, "sim cluster --runs 5").ends(exitDone).stdout.String(); !strings.Contains(text, "5 runs from seed 1 passed") {
		t.Error(text)
	}
	if text := batonLine(t, "sim cluster --seed 3 --messages").ends(exitDone).stdout.String(); !strings.Contains(text, "opens epoch") {
		t.Error(text)
	}
}

func TestSimPlanCoversAnalysis(t *testing.T) {
	t.Chdir(t.TempDir())
	bench := benchLines(map[string]int{"resident": 60, "upload": 80, "alone": 300, "host": 100, "analysis-kernels": 125, "analysis": 125})
	putFile(t, "bench.json", bench)
	batonLine(t, "sim plan bench.json --analysis").ends(exitFailed, "analysis-kernels,join")
	putFile(t, "bench.json", bench+`{"workload":"w","device":"cpu","mode":"join","us":400,"bytes":5000000,"pixels":20000000}`)
	for flags, want := range map[string]string{
		"--gpus 1":                      "w 1 1 8000 40.0 100% 780µs the GPUs' kernels", // 300 + 65 more of kernels + 400 + 15
		"--gpus 8":                      "w 8 1 40000 200.0 62% 780µs the actors' one thread",
		"--gpus 8 --analysis-cost 5us":  "w 8 1 64000",
		"--gpus 8 --pipeline-cost 40us": "w 8 1 25000 125.0 39% 805µs the pipeline's one thread",
		"--gpus 8 --cores 8":            "w 8 1 20000 100.0 31% 780µs the cores that finish spots",
		"--rate 30000":                  "w 4 1 32000",
		"--compare":                     "w host 125.0 125.0",
	} {
		if got := strings.Join(strings.Fields(batonLine(t, "sim plan bench.json --analysis "+flags).ends(exitDone).stdout.String()), " "); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", flags, got, want)
		}
	}
}

func TestBenchTimesThePartsOfAnalysis(t *testing.T) {
	lines := batonLine(t, "bench --device cpu --json --round 1ms --mode analysis-kernels,join "+smallDataSet(t)).ends(exitDone).lines()
	expectFrames(t, lines, []frameLine{{"device": "cpu", "mode": "analysis-kernels"}, {"device": "cpu", "mode": "join"}})
}
