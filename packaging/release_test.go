package packaging_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	code     = regexp.MustCompile("(?s)```.*?```|`[^`\n]*`")
	link     = regexp.MustCompile(`\]\(([^)\s:]+)\)`)
	heading  = regexp.MustCompile(`(?m)^#+ (.*)$`)
	unlinked = regexp.MustCompile(`[^\pL\pN_ -]`)
)

func TestAnArchiveHoldsAllThatItsManualLinksTo(t *testing.T) {
	if exec.Command("git", "ls-files", "--error-unmatch", "../scripts/release").Run() != nil {
		t.Skip("a release is made from a clone")
	}
	root := unpackedRelease(t)
	pages, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	links := 0
	for _, page := range append(pages, filepath.Join(root, "README.md")) {
		for _, match := range link.FindAllStringSubmatch(proseOf(t, page), -1) {
			links++
			path, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if path != "" {
				target = filepath.Join(filepath.Dir(page), path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which the archive lacks", filepath.Base(page), path)
			} else if anchor != "" && !hasAnchor(proseOf(t, target), anchor) {
				t.Errorf("%s links to %s, which is no heading", filepath.Base(page), match[1])
			}
		}
	}
	if links == 0 {
		t.Error("found no links")
	}
}

// unpackedRelease makes the archives with a `go` that does nothing, since the binaries take minutes to build.
func unpackedRelease(t *testing.T) string {
	t.Helper()
	folder := t.TempDir()
	const script = `echo "#!/bin/sh" >"$1/go" && chmod +x "$1/go" && PATH=$1:$PATH ../scripts/release "$1" &&
		tar -C "$1" -xf "$1"/*-amd64.tar.gz --strip-components 1`
	if out, err := exec.Command("sh", "-c", script, "sh", folder).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return folder
}

func proseOf(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	// Code may look like a link or a heading.
	return code.ReplaceAllString(string(content), "")
}

func hasAnchor(prose, anchor string) bool {
	for _, match := range heading.FindAllStringSubmatch(prose, -1) {
		if strings.ReplaceAll(unlinked.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
