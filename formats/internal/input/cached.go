package input

import (
	"errors"
	"os"
	"runtime/debug"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	// A smaller part is read more quickly than its pages are mapped and dropped.
	leastViewedBytes = 512 << 10

	// A window starts at a multiple of this, and is twice as long.
	windowStep = 256 << 20
)

// Cached shows parts of one file where they lie in the system's cache, which spares a copy. Goroutines that
// view parts at the same time share a mapping, since making or ending one holds up all the others.
type Cached struct {
	mutex   sync.Mutex
	windows map[int64]*window // by their start
}

type window struct {
	bytes []byte
	users int
}

// View calls see with a part of the file, and reports whether it saw that whole. If not, a read gets the part
// or says what is wrong. That includes what seems not to be in the cache, since many file systems are slow to fault it in.
func (c *Cached) View(file *os.File, offset int64, size int, see func(part []byte)) (seen bool) {
	fd, last := int(file.Fd()), offset+int64(size)-1
	// The last byte may have come in with the next part, so the middle one is asked for too.
	if size < leastViewedBytes || size > windowStep || addressesAreLimited() || !inCache(fd, offset+int64(size/2)) || !inCache(fd, last) {
		return false
	}
	within := int(offset % windowStep)
	start := offset - int64(within)
	w := c.enter(fd, start)
	if w == nil {
		return false
	}
	defer c.leave(start)
	// Pages that stayed mapped would count as the process's memory.
	defer func() { _ = unix.Madvise(w.bytes[within-within%os.Getpagesize():within+size], unix.MADV_DONTNEED) }()

	// If the file is cut short meanwhile, its lost pages fault, and the rest of its last one turns to zeros.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer survivesFault()
	see(w.bytes[within:][:size])
	return inCache(fd, last)
}

// addressesAreLimited reports whether a window could leave the buffers no room, as under ulimit -v.
func addressesAreLimited() bool {
	var limit unix.Rlimit
	return unix.Getrlimit(unix.RLIMIT_AS, &limit) != nil || limit.Cur != unix.RLIM_INFINITY
}

func survivesFault() {
	failure := recover()
	if _, isFault := failure.(interface{ Addr() uintptr }); failure != nil && !isFault {
		panic(failure)
	}
}

// inCache reports whether a file has a byte, and can give it with no wait.
func inCache(fd int, offset int64) bool {
	one := [][]byte{{0}}
	n, err := unix.Preadv2(fd, one, offset, unix.RWF_NOWAIT)
	var system unix.Statfs_t
	if errors.Is(err, unix.EOPNOTSUPP) && unix.Fstatfs(fd, &system) == nil && system.Type == unix.TMPFS_MAGIC {
		n, _ = unix.Preadv(fd, one, offset)
	}
	return n == 1
}

// enter returns nil if the file cannot be mapped.
func (c *Cached) enter(fd int, start int64) *window {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.windows[start] == nil {
		bytes, err := unix.Mmap(fd, start, 2*windowStep, unix.PROT_READ, unix.MAP_SHARED)
		if err != nil {
			return nil
		}
		if c.windows == nil {
			c.windows = map[int64]*window{}
		}
		c.windows[start] = &window{bytes: bytes}
	}
	c.windows[start].users++
	return c.windows[start]
}

func (c *Cached) leave(start int64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	w := c.windows[start]
	if w.users--; w.users == 0 {
		delete(c.windows, start)
		_ = unix.Munmap(w.bytes) // fails only for what is not a mapping
	}
}
