package plan

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"
)

// Each frame is a batch of its own. One GPU takes 10,000 a second, by its bus.
var large = Workload{Name: "large", Bytes: 5e6, Pixels: 20e6, Kernels: 80, Upload: 100, Read: 25, Alone: 300}

func near(got, want float64) bool { return math.Abs(got/want-1) < 0.02 }

func TestEachLimitBoundsTheRateAsArithmeticSays(t *testing.T) {
	with := func(change func(*Workload)) Workload {
		w := large
		change(&w)
		return w
	}
	for _, c := range []struct {
		model       Model
		nodes, gpus int
		rate        float64
		limit       Limit
	}{
		{Model{Workload: large}, 8, 8, 640_000, Bus},
		{Model{Workload: with(func(w *Workload) { w.Kernels = 200 })}, 1, 3, 15_000, Kernels},
		{Model{Workload: large, BatchCost: 20 * time.Microsecond}, 2, 8, 100_000, Engine},
		{Model{Workload: with(func(w *Workload) { w.Pixels = 9e6 }), BatchCost: time.Millisecond}, 1, 1, 4000, Engine},
		{Model{Workload: with(func(w *Workload) { w.Alone = 26_000 })}, 1, 1, 1000, Window}, // 26 batches in 26 ms
		{Model{Workload: large, BatchCost: 20 * time.Microsecond, PipelineCost: 25 * time.Microsecond}, 1, 8, 40_000, Pipeline},
		{Model{Workload: with(func(w *Workload) { w.Join = 400 }), Cores: 12}, 2, 8, 60_000, Cores},
		{Model{Workload: with(func(w *Workload) { w.Join, w.Pixels = 400, 9e6 }), Cores: 3}, 1, 1, 7500, Cores},
		{Model{Workload: large, HostBandwidth: 100e9}, 2, 8, 40_000, HostMemory},
		{Model{Workload: large, From: File}, 2, 8, 80_000, PageCache},
		{Model{Workload: large, From: File, StorageBandwidth: 50e9}, 8, 8, 10_000, Storage},
		{Model{Workload: large, From: File, ResultCost: 10 * time.Microsecond}, 8, 8, 100_000, Coordinator},
		{Model{Workload: large, From: File, ResultCost: time.Microsecond}, 8, 2, 160_000, Bus},
	} {
		p, err := c.model.Predict(c.nodes, c.gpus)
		if err != nil || !near(p.Rate, c.rate) || p.Limit != c.limit {
			t.Errorf("got %+v, %v; want %g, limited by %s", p, err, c.rate, c.limit)
		}
	}
}

func TestEfficiencyAndLatency(t *testing.T) {
	host, _ := Model{Workload: large}.Predict(8, 8)
	file, _ := Model{Workload: large, From: File}.Predict(1, 8)
	if !near(host.Efficiency, 1) || !near(micros(host.Latency), 300) || !near(file.Efficiency, 0.5) || !near(micros(file.Latency), 500) {
		t.Errorf("from the host %+v, and from files %+v", host, file)
	}
}

func TestSize(t *testing.T) {
	model := Model{Workload: large, From: File, ResultCost: 5 * time.Microsecond}
	for rate, want := range map[float64][2]int{1: {1, 1}, 9000: {1, 1}, 25_000: {1, 3}, 50_000: {2, 3}, 150_000: {4, 4}} {
		if p, err := model.Size(rate, 8); err != nil || [2]int{p.Nodes, p.GPUsPerNode} != want || p.Rate < rate || !near(micros(p.Latency), 500) {
			t.Errorf("%g frames/s: got %+v, %v; want %v", rate, p, err, want)
		}
	}
	if _, err := model.Size(300_000, 8); !errors.Is(err, ErrOutOfReach) || !strings.Contains(err.Error(), "200000, limited by the coordinator") {
		t.Errorf("got %v", err)
	}
}

const bench = `{"workload":"a","device":"cpu","mode":"resident","us":9000,"bytes":5,"pixels":7}
{"workload":"a","device":"cuda:0","mode":"resident","us":80,"bytes":5,"pixels":7}
{"workload":"a","device":"cuda:0","mode":"upload","us":100,"bytes":5,"pixels":7}
{"workload":"a","device":"cpu,cuda:0","mode":"host","us":1,"bytes":5,"pixels":7}
{"workload":"a","device":"cuda:0","mode":"host","us":103,"bytes":5,"pixels":7}
{"workload":"a","device":"cpu","mode":"pread","us":25,"bytes":5,"pixels":7}
{"workload":"b","device":"cuda:0","mode":"resident","us":3,"bytes":5,"pixels":7}
`

func TestReadBench(t *testing.T) {
	for _, text := range []string{bench, "\ufeff" + strings.ReplaceAll(bench, "\n", " \r\n\r\n"), strings.TrimSpace(bench)} {
		all, err := ReadBench(strings.NewReader(text), "", false)
		if err != nil || len(all) != 1 {
			t.Fatal(all, err)
		}
		if w := all[0]; w.Device != "cuda:0" || w.Kernels != 80 || w.Upload != 100 || w.Read != 25 || w.Measured[Host] != 103 || w.Bytes != 5 || w.Pixels != 7 {
			t.Errorf("got %+v", w)
		}
	}
	for text, want := range map[string]string{
		"":                                      "--mode resident,upload",
		bench + "a cuda:0 host 95.0 µs a frame": "line 8 is not",
		strings.Replace(bench, `:80,`, `:-80,`, 1):           "line 2 lacks",
		strings.ReplaceAll(bench, "upload", "unload"):        `line 3 has the mode "unload"`,
		strings.ReplaceAll(bench, "cuda:0", "cpu"):           "run baton bench on one GPU",
		strings.ReplaceAll(bench, "cuda:0", "cuda:0,cuda:1"): "run baton bench on one GPU",
		strings.ReplaceAll(bench, "upload", "write"):         "an upload line",
	} {
		if _, err := ReadBench(strings.NewReader(text), "", false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABlindWorkloadKnowsOnlyTheOthersGaps(t *testing.T) {
	all := []Workload{
		{Pixels: 20e6, Upload: 100, Kernels: 80, Measured: map[Source]float64{Host: 110}},
		{Pixels: 9e6, Upload: 10, Kernels: 20, Measured: map[Source]float64{Host: 25}}, // four to a batch
		{Pixels: 20e6, Upload: 35, Kernels: 1},
	}
	findGaps(all)
	for i, want := range [][2]float64{{110, 120}, {25, 22.5}, {50, 50}} {
		knowing, _ := Model{Workload: all[i]}.Predict(1, 1)
		blind, _ := Model{Workload: all[i].Blind()}.Predict(1, 1)
		if !near(1e6/knowing.Rate, want[0]) || !near(1e6/blind.Rate, want[1]) {
			t.Errorf("workload %d takes %g µs, and blind %g; want %v", i, 1e6/knowing.Rate, 1e6/blind.Rate, want)
		}
	}
}

func FuzzReadBench(f *testing.F) {
	f.Add(bench)
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := ReadBench(strings.NewReader(text), "", false)
		for _, w := range all {
			if p, err := (Model{Workload: w}).Predict(1, 2); err != nil || !(p.Rate > 0) || math.IsInf(p.Rate, 0) {
				t.Errorf("%+v gives %+v, %v", w, p, err)
			}
		}
	})
}
