package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/pixelbaton/baton/internal/testkit/promise"
)

func TestTheFlagsAreKept(t *testing.T) {
	var lines []string
	var walk func(node *kong.Node, path string)
	describe := func(name string, value *kong.Value) {
		lines = append(lines, fmt.Sprintf("%s takes-value=%t required=%t default=%q", name, !value.IsBool(), value.Required, value.Default))
		for _, choice := range strings.FieldsFunc(value.Enum, func(r rune) bool { return r == ',' }) {
			lines = append(lines, name+" "+choice)
		}
	}
	walk = func(node *kong.Node, path string) {
		lines = append(lines, path)
		for _, flag := range node.Flags {
			for _, name := range append([]string{flag.Name}, flag.Aliases...) {
				describe(path+" --"+name, flag.Value)
			}
			if flag.Short != 0 {
				describe(path+" -"+string(flag.Short), flag.Value)
			}
		}
		for i, argument := range node.Positional {
			describe(fmt.Sprintf("%s $%d", path, i+1), argument)
		}
		for _, child := range node.Children {
			walk(child, path+" "+child.Name)
		}
	}
	walk(kong.Must(&cli{}).Model.Node, "baton")
	promise.Keep(t, "../../api/flags.txt", lines)
}

func TestVersionAndCompletion(t *testing.T) {
	printed := func(args ...string) string { return launchBaton(t, args...).ends(0).stdout.String() }
	if got := printed("--version"); !strings.HasPrefix(got, "baton ") || !strings.Contains(got, " linux/") {
		t.Errorf("the version is %q", got)
	}
	if got := printed("completion", "bash"); !strings.Contains(got, "-C baton") {
		t.Errorf("the set-up is %q", got)
	}
	for line, want := range map[string]string{"baton fra": "frames\n", "baton frames --checks": "--checksum\n", "baton frames --out-frames h": "hits\n"} {
		if t.Setenv("COMP_LINE", line); printed() != want {
			t.Errorf("%q is completed by %q", line, printed())
		}
	}
}
