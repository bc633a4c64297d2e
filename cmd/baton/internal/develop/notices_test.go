package develop

import (
	"slices"
	"testing"
)

func TestOnlyNoticesOfALensAreToldOnce(t *testing.T) {
	noticed := Noticed{}
	got := slices.Concat(noticed.Lines("a", []string{"lens 1", "opcode"}), noticed.Lines("b\n", []string{"lens 1", "opcode", "lens \x1b"}))
	if want := []string{"a: lens 1", "a: opcode", `"b\n": opcode`, `"b\n": "lens \x1b"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
