package main

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
)

//go:embed testdata/keep.py
var keepPrelude string

// keepFixtures runs a script after testdata/keep.py in a new folder, and makes that the current one.
func keepFixtures(t *testing.T, script string) {
	t.Helper()
	filetest.Fixtures(t, keepPrelude+script)
}

// inPython runs such a script in the current folder, and returns what it prints.
func inPython(t *testing.T, script string) string {
	t.Helper()
	return strings.TrimSpace(filetest.Python(t, ".", keepPrelude+script))
}

func framesLine(t *testing.T, line string) *launch {
	if !strings.Contains(line, "--workers") {
		line += " --device cpu"
	}
	return batonLine(t, "frames --json "+line)
}

// expectFates spells each line as the initial of its status, which is a capital if it was kept.
func (l *launch) expectFates(want string) *launch {
	l.Helper()
	var got string
	for _, line := range l.lines() {
		letter := line["status"].(string)[:1]
		if line["kept"] == true {
			letter = strings.ToUpper(letter)
		}
		got += letter
	}
	if got != want {
		l.Errorf("the frames are %q, want %q\n%.3000s%s", got, want, &l.stdout, &l.stderr)
	}
	return l
}

func (l *launch) awaitLines(count int) {
	l.Helper()
	l.await("the lines", func() bool { return strings.Count(l.stdout.String(), "\n") >= count })
}

func keptLines(all []frameLine) (kept []frameLine) {
	for _, line := range all {
		if line["kept"] == true {
			kept = append(kept, line)
		}
	}
	return kept
}

// expectSameResults compares all but where the frames were read and computed.
func expectSameResults(t *testing.T, got, want []frameLine) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%d lines, want %d", len(got), len(want))
	}
	for i := range want {
		for _, line := range []frameLine{got[i], want[i]} {
			for key := range line {
				switch key {
				case "frame", "file", "series", "channel", "kept", "summed", "device", "cause", "settings", "series_unique_id":
				default:
					if !reflect.DeepEqual(got[i][key], want[i][key]) {
						t.Fatalf("line %d: %s is %.300s, want %.300s", i, key, asJSON(got[i][key]), asJSON(want[i][key]))
					}
				}
			}
		}
	}
}

func asJSON(value any) string {
	text, _ := json.Marshal(value) // it came from JSON
	return string(text)
}

// numbersOf gives the frames of some lines as a list for Python.
func numbersOf(lines []frameLine) string {
	numbers := []any{}
	for _, line := range lines {
		numbers = append(numbers, line["frame"])
	}
	return asJSON(numbers)
}
