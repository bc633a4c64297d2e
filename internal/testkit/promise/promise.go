// Package promise lets a test pin a list of things that users rely on.
package promise

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("promise", false, "add what is new to the lists in api/")

// Keep fails the test if a line of the file is not among today's, or one of those is not in the file.
// With -promise it adds the new ones. It never takes one away.
func Keep(t *testing.T, path string, today []string) {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	for _, line := range lacking(promised, today) {
		t.Errorf("a promise of %s is broken: %s", path, line)
	}
	added := lacking(today, promised)
	if !*record {
		for _, line := range added {
			t.Errorf("this is new: %s\nIf it is meant to be a promise, run this test with -promise.", line)
		}
		return
	}
	all := slices.Compact(slices.Sorted(slices.Values(append(promised, added...))))
	if err := os.WriteFile(path, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
		t.Fatal(err)
	}
}

func lacking(lines, among []string) []string {
	sorted := slices.Sorted(slices.Values(among))
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		_, found := slices.BinarySearch(sorted, line)
		return found
	})
}
