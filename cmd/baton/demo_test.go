package main

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestTheDemoFindsItsCrystalAndEndsWithAReport(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "demo")
	page := filepath.Join(folder, "report.html")
	lines := launchBaton(t, "demo", folder, "--small", "--json", "--device", "cpu").ends(exitDone, "12 ok", "open "+page).lines()
	for _, hit := range []bool{true, false} {
		if !slices.ContainsFunc(lines, func(line frameLine) bool { return line["hit"] == hit }) {
			t.Errorf("no frame has a hit of %v: %v", hit, lines)
		}
	}
	expectInFile(t, page, `id="best"`, `id="grid"`, `id="profile"`)
}
