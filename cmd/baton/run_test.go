package main

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestAPrintedDetectorPipelineRunsAsItsFlagsDo(t *testing.T) {
	input, file := smallDataSet(t), filepath.Join(t.TempDir(), "p.toml")
	mask := " --mask " + everySeventh(t, 120, 160)
	for _, flags := range []string{"--saturation 200", "--checksum --min-spot-size 2 --bins 8 --distance 60mm --region beam=circle:80,60,9"} {
		putFile(t, file, batonLine(t, "frames --print-pipeline "+flags).ends(exitDone).stdout.String())
		want := batonLine(t, "frames --json "+input+mask+" "+flags).ends(exitDone).stdout.String()
		if got := batonLine(t, "run "+file+" --json "+input+mask).ends(exitDone).stdout.String(); got != want || got == "" {
			t.Errorf("%s: got\n%swant\n%s", flags, got, want)
		}
	}
	batonLine(t, "run "+file+" "+input+" --quality 80").ends(exitUsage, "do not apply")
}

func TestTwoNodesOfOneTypeBothArrive(t *testing.T) {
	input, file := smallDataSet(t), filepath.Join(t.TempDir(), "p.toml")
	firstLine := func(command string) (line map[string]any) {
		text, _, _ := strings.Cut(batonLine(t, command+" --json "+input).ends(exitDone).stdout.String(), "\n")
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatal(err)
		}
		return line
	}
	const second = "[[node]]\nmodule = 'spots'\nname = 'loose'\nalgorithm = 'dispersion'\nsigma_strong = 0.5\nsigma_background = 0.1\n"
	putFile(t, file, batonLine(t, "frames --print-pipeline --spots").ends(exitDone).stdout.String()+second)
	both := firstLine("run " + file)
	strict, loose := firstLine("frames --spots"), firstLine("frames --spot-algorithm dispersion --sigma-strong 0.5 --sigma-background 0.1")
	if both["strong"] != strict["strong"] || both["loose.strong"] != loose["strong"] || strict["strong"] == loose["strong"] {
		t.Errorf("got %v, and apart %v and %v", both, strict, loose)
	}
}

func TestModulesListsResults(t *testing.T) {
	got := batonLine(t, "modules spots").ends(exitDone).stdout.String()
	if !regexp.MustCompile(`(?s)Results of each frame:\n.*  spots\.x +number, pixel +The centroid.*  hit +bool +Whether`).MatchString(got) {
		t.Error(got)
	}
}
