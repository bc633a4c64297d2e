package main

import (
	"encoding/csv"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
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

func TestANodeRunsOnlyWhenItsConditionHolds(t *testing.T) {
	input, file := smallDataSet(t), filepath.Join(t.TempDir(), "p.toml")
	const start = "version = 1\n[[node]]\nmodule = 'preprocess'\n[[node]]\nmodule = 'spots'\n[[node]]\nmodule = 'checksum'\n"
	putFile(t, file, start+"when = 'spots.hit'\n")
	always := batonLine(t, "frames --json --checksum "+input).ends(exitDone).lines()
	lines := batonLine(t, "run --json "+file+" "+input).ends(exitDone).lines()
	rows, err := csv.NewReader(strings.NewReader(batonLine(t, "run --csv "+file+" "+input).ends(exitDone).stdout.String())).ReadAll()
	if err != nil || len(lines) != 6 || len(rows) != 7 {
		t.Fatal(err, lines, rows)
	}
	for i, line := range lines {
		want, hit := "", i >= 2
		if hit {
			want = always[i]["crc32"].(string)
		}
		value, present := line["crc32"]
		if cell := rows[1+i][slices.Index(rows[0], "crc32")]; present != hit || hit && value != want || cell != want {
			t.Errorf("frame %d has %v in JSON and %q in CSV, want %q", i, value, cell, want)
		}
	}
	putFile(t, file, start+"inputs = ['spots.list']\n")
	batonLine(t, "run "+file+" "+input).ends(exitUsage, file+":8: checksum: takes a picture, and its input spots.list is a list of spots.Spot")
}

func TestModulesListsResults(t *testing.T) {
	got := batonLine(t, "modules spots").ends(exitDone).stdout.String()
	if !regexp.MustCompile(`(?s)Results of each frame:\n.*  spots\.x +number, pixel +The centroid.*  hit +bool +Whether`).MatchString(got) {
		t.Error(got)
	}
}

func TestModulesListsPorts(t *testing.T) {
	got := batonLine(t, "modules spots").ends(exitDone).stdout.String()
	if !regexp.MustCompile(`Named outputs:\n    spots\.list +a list of spots.Spot +The spots of each frame`).MatchString(got) {
		t.Error(got)
	}
	want := "  Inputs:\n    dark  a picture of float32  What to subtract.\n"
	if got := describePorts(modules.Entry{Module: lessDark{}}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

type lessDark struct{ modules.Module }

func (lessDark) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Name: "dark", Sample: messages.Float32, Help: "What to subtract."}}}
}
