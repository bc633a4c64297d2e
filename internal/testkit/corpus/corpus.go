// Package corpus finds the public files that tests read, which are not part of Baton.
package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns a path in the folder that BATON_CORPUS names, or skips the test.
func Path(t testing.TB, parts ...string) string {
	t.Helper()
	root := os.Getenv("BATON_CORPUS")
	if root == "" {
		t.Skip("BATON_CORPUS does not name the folder of public test files")
	}
	return filepath.Join(root, filepath.Join(parts...))
}
