package input

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

// cachedFile returns a file that has a hole up to an offset, and then random bytes, which are in the cache.
func cachedFile(t *testing.T, offset int64, size int) (*os.File, []byte) {
	file, err := os.Create(filepath.Join(t.TempDir(), "cached"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	if _, err := file.WriteAt(content, offset); err != nil {
		t.Fatal(err)
	}
	if !inCache(int(file.Fd()), offset) || addressesAreLimited() {
		t.Skip("this file system does not say what it has cached, or addresses are limited")
	}
	return file, content
}

func TestViewsOnBothSidesOfAWindowsStart(t *testing.T) {
	const first, size, parts = windowStep - 3*leastViewedBytes - 5, leastViewedBytes + 77, 8
	file, content := cachedFile(t, first, parts*size)
	var cached Cached
	var viewers sync.WaitGroup
	for i := range 4 * parts {
		viewers.Go(func() {
			at, equal := i%parts*size, false
			seen := cached.View(file, first+int64(at), size, func(part []byte) { equal = bytes.Equal(part, content[at:][:size]) })
			if !seen || !equal {
				t.Errorf("the part at %d: seen %v, equal %v", at, seen, equal)
			}
		})
	}
	viewers.Wait()
	if maps, err := os.ReadFile("/proc/self/maps"); err != nil || strings.Contains(string(maps), file.Name()) {
		t.Errorf("the file is still mapped (%v)", err)
	}
}

func TestAFileThatIsCutShortIsNotSeen(t *testing.T) {
	const size = 2*leastViewedBytes - 10
	for _, left := range []int64{0, size / 2, size - 1} {
		file, _ := cachedFile(t, 0, size)
		var cached Cached
		if cached.View(file, 0, size, func(part []byte) {
			if err := file.Truncate(left); err != nil {
				t.Fatal(err)
			}
			copy(make([]byte, size), part)
		}) {
			t.Errorf("a file that was cut to %d bytes meanwhile was seen", left)
		}
		if cached.View(file, 0, size, func([]byte) { t.Errorf("a file of %d bytes was shown", left) }) || len(cached.windows) > 0 {
			t.Errorf("a file of %d bytes was seen, or is still mapped", left)
		}
	}
}

func TestNothingIsMappedUnderALimitOnAddresses(t *testing.T) {
	file, _ := cachedFile(t, 0, leastViewedBytes)
	limit := func(bytes uint64) {
		if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}); err != nil {
			t.Fatal(err)
		}
	}
	limit(1 << 50)
	defer limit(unix.RLIM_INFINITY)
	if new(Cached).View(file, 0, leastViewedBytes, func([]byte) {}) {
		t.Error("the file was mapped")
	}
}

func TestAViewersOwnPanicGoesOn(t *testing.T) {
	file, _ := cachedFile(t, 0, leastViewedBytes)
	defer func() {
		if got := recover(); got != "mine" {
			t.Errorf("recovered %v", got)
		}
	}()
	new(Cached).View(file, 0, leastViewedBytes, func([]byte) { panic("mine") })
}
