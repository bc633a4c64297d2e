package main

import (
	"strings"
	"testing"
)

func expectPrinted(t *testing.T, line string, parts ...string) string {
	t.Helper()
	text := batonLine(t, line).ends(exitDone).stdout.String()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("baton %s printed no %q:\n%s", line, part, text)
		}
	}
	return text
}

func TestDevicesListsEveryBackend(t *testing.T) {
	expectPrinted(t, "devices", "cpu", "cuda", "opencl")
}

func TestHelpIsAlsoACommand(t *testing.T) {
	expectPrinted(t, "help frames", "--spots")
}

func TestSimRepeatsItself(t *testing.T) {
	first := expectPrinted(t, "sim --runs 40 --seed 5", "40 runs from seed 5 passed", "Faults injected", "Paths reached")
	if again := expectPrinted(t, "sim --runs 40 --seed 5"); again != first {
		t.Errorf("the same seeds printed\n%s\nand then\n%s", first, again)
	}
	expectPrinted(t, "sim --scenario ../../sim/testdata/scenario-v1.toml --diagram", "sequenceDiagram", "->>", "Acquire", "Deliver")
}

func TestBenchTimesADetectorsFile(t *testing.T) {
	lines := batonLine(t, "bench --device cpu --json --round 1ms --mode resident,host,file,alone,statistics,analysis "+smallDataSet(t)).ends(exitDone).lines()
	var want []frameLine
	for _, mode := range []string{"resident", "host", "file", "alone", "statistics", "analysis"} {
		want = append(want, frameLine{"workload": "small.h5", "device": "cpu", "mode": mode, "pixels": 120 * 160.0})
	}
	expectFrames(t, lines, want)
}

func TestBenchRefusesAWrongResult(t *testing.T) {
	t.Chdir(t.TempDir())
	// One block of eight zeros: a header, the block's length, and an LZ4 sequence of eight literals.
	putFile(t, "w.bslz4", "\x00\x00\x00\x00\x00\x00\x00\x08"+"\x00\x00\x00\x08"+"\x00\x00\x00\x09"+"\x80"+strings.Repeat("\x00", 8))
	putFile(t, "w.mask", strings.Repeat("\x00", 8))
	const facts = `{"width": 8, "height": 1, "type": "uint8", "crc32": 420107693` // of 32 zero bytes
	putFile(t, "w.json", facts+`}`)
	expectPrinted(t, "bench . --device cpu --round 1ms --mode host", "frames/s")
	putFile(t, "w.json", facts+`, "sum": 1}`)
	batonLine(t, "bench . --device cpu --round 1ms --mode host").ends(exitFailed, "should be")
}
