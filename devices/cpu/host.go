package cpu

import (
	"io/fs"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func rootFS() fs.FS { return os.DirFS("/") }

func model(root fs.FS) string {
	if name := field(root, "proc/cpuinfo", "model name"); name != "" {
		return name
	}
	return runtime.GOARCH
}

// availableMemory returns how much the process can take before the machine swaps or one of the
// process's control groups kills it.
func availableMemory(root fs.FS) int64 {
	available := machineMemory(root)
	for line := range strings.Lines(read(root, "proc/self/cgroup")) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(line, ":")
		switch {
		case controllers == "":
			available = cgroupV2.room(root, group, available)
		case slices.Contains(strings.Split(controllers, ","), "memory"):
			available = cgroupV1.room(root, group, available)
		}
	}
	return available
}

func machineMemory(root fs.FS) int64 {
	if kibibytes, ok := number(strings.TrimSuffix(field(root, "proc/meminfo", "MemAvailable"), "kB")); ok {
		return kibibytes << 10
	}
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad pointer
	return int64(info.Freeram) * int64(info.Unit)
}

// A cgroupLayout names the files of the memory controller.
type cgroupLayout struct {
	mount, limit, usage string
	pageCache           []string // keys of memory.stat: usage that the kernel reclaims before it kills
}

var (
	cgroupV1 = cgroupLayout{"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
		[]string{"total_active_file", "total_inactive_file"}}
	cgroupV2 = cgroupLayout{"sys/fs/cgroup", "memory.max", "memory.current", []string{"active_file", "inactive_file"}}
)

// room lowers a bound to what a group and each of its ancestors have left.
func (c cgroupLayout) room(root fs.FS, group string, bound int64) int64 {
	for group = path.Join("/", group); ; group = path.Dir(group) {
		folder := path.Join(c.mount, group)
		if limit, ok := number(read(root, path.Join(folder, c.limit))); ok {
			used, _ := number(read(root, path.Join(folder, c.usage)))
			for _, key := range c.pageCache {
				cached, _ := number(field(root, path.Join(folder, "memory.stat"), key))
				used -= cached
			}
			bound = min(bound, max(limit-max(used, 0), 0))
		}
		if group == "/" {
			return bound
		}
	}
}

// read returns the text of a file, which is empty if the file is absent.
func read(root fs.FS, name string) string {
	data, _ := fs.ReadFile(root, name)
	return string(data)
}

// field returns the value on the first line of the form "key: value" or "key value".
func field(root fs.FS, name, key string) string {
	for line := range strings.Lines(read(root, name)) {
		if rest, ok := strings.CutPrefix(line, key); ok && strings.IndexAny(rest, " \t:") == 0 {
			return strings.Trim(rest, " \t:\n")
		}
	}
	return ""
}

func number(text string) (int64, bool) {
	value, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return value, err == nil
}
