package library_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebitengine/purego"

	"github.com/pixelbaton/baton/internal/sys/library"
)

func TestOpenTakesTheFirstSonameThatLoads(t *testing.T) {
	libc, err := library.Open("C", "libc6", "libabsent.so.9", "libc.so.6")
	if err != nil {
		t.Fatal(err)
	}
	var strlen func(string) int
	var getpid uintptr
	if err := libc.Bind(map[string]any{"strlen": &strlen, "getpid": &getpid}); err != nil {
		t.Fatal(err)
	}
	if got := strlen("baton"); got != 5 {
		t.Errorf("strlen = %d, want 5", got)
	}
	if got, _, _ := purego.SyscallN(getpid); int(got) != os.Getpid() {
		t.Errorf("getpid = %d, want %d", got, os.Getpid())
	}
	if _, err := libc.Symbol("absent_symbol"); !errors.Is(err, library.ErrMissing) {
		t.Errorf("absent symbol: %v", err)
	}
}

func TestOpenNamesThePackageAndTheCause(t *testing.T) {
	broken := filepath.Join(t.TempDir(), "libbroken.so")
	if err := os.WriteFile(broken, []byte("text"), 0o600); err != nil {
		t.Fatal(err)
	}
	for soname, cause := range map[string]string{"libabsent.so.9": "found no libabsent.so.9", broken: "file too short"} {
		_, err := library.Open("Thing", "libthing9", soname)
		if !errors.Is(err, library.ErrMissing) || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "libthing9") {
			t.Errorf("%s: %v", soname, err)
		}
	}
}
