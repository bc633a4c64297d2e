package main

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestTheDemoMergesItsCrystalsAndEndsWithAReport(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "demo")
	page, merged := filepath.Join(folder, "report.html"), filepath.Join(folder, "merged.mtz")
	demo := launchBaton(t, "demo", folder, "--small", "--json", "--device", "cpu").ends(exitDone, "12 ok", "open "+page)
	lines := demo.lines()
	for key, value := range map[string]bool{"hit": false, "indexed": true} {
		if !slices.ContainsFunc(lines, func(line frameLine) bool { return line[key] == value }) {
			t.Errorf("no frame has %s = %v: %v", key, value, lines)
		}
	}
	expectInFile(t, page, `id="best"`, `id="grid"`, `id="profile"`)
	if correlation, _ := strconv.ParseFloat(demo.after("correlate with the true ones at "), 64); !(correlation > 0.9) {
		t.Errorf("the merged intensities correlate at %g", correlation)
	}

	first, err := os.ReadFile(merged)
	launchBaton(t, append(strings.Fields(demo.after("running: baton ")), "--device", "cpu")...).ends(exitDone)
	if second, _ := os.ReadFile(merged); err != nil || !slices.Equal(first, second) {
		t.Errorf("the command that the demo prints merges otherwise: %v", err)
	}
}
