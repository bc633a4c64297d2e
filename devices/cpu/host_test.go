package cpu

import (
	"testing"
	"testing/fstest"
)

func TestAvailableMemory(t *testing.T) {
	const v1, v2 = "sys/fs/cgroup/memory/", "sys/fs/cgroup/"
	for name, test := range map[string]struct {
		files map[string]string
		want  int64
	}{
		"no control group": {nil, 1024_000},
		"no limit":         {map[string]string{"proc/self/cgroup": "0::/a\n", v2 + "a/memory.max": "max\n"}, 1024_000},
		"page cache is free": {map[string]string{
			"proc/self/cgroup": "0::/a\n", v2 + "a/memory.max": "5000\n", v2 + "a/memory.current": "4000\n",
			v2 + "a/memory.stat": "anon 1000\nfile 3000\ninactive_file 2000\nactive_file 500\n",
		}, 3500},
		"an ancestor is tighter": {map[string]string{
			"proc/self/cgroup": "0::/job/step\n", v2 + "job/step/memory.max": "9000\n",
			v2 + "job/memory.max": "7000\n", v2 + "job/memory.current": "1000\n",
		}, 6000},
		"over the limit": {map[string]string{"proc/self/cgroup": "0::/\n", v2 + "memory.max": "10\n", v2 + "memory.current": "20\n"}, 0},
		"version 1 in a container": {map[string]string{
			"proc/self/cgroup":           "5:cpu,cpuacct:/other\n4:memory:/docker/abc\n0::/\n",
			v1 + "memory.limit_in_bytes": "8000\n", v1 + "memory.usage_in_bytes": "3000\n",
			v1 + "memory.stat": "inactive_file 7\ntotal_inactive_file 100\n",
		}, 5100},
		"version 1 without a limit": {map[string]string{
			"proc/self/cgroup": "4:memory:/\n", v1 + "memory.limit_in_bytes": "9223372036854771712\n",
		}, 1024_000},
	} {
		root := fstest.MapFS{"proc/meminfo": {Data: []byte("MemTotal:  9000 kB\nMemFree:  10 kB\nMemAvailable:    1000 kB\n")}}
		for path, text := range test.files {
			root[path] = &fstest.MapFile{Data: []byte(text)}
		}
		if got := availableMemory(root); got != test.want {
			t.Errorf("%s: %d bytes, want %d", name, got, test.want)
		}
	}
}

func FuzzAvailableMemory(f *testing.F) {
	f.Add("0::/a\n", "5000\n", "inactive_file 20\n")
	f.Fuzz(func(t *testing.T, groups, limit, stat string) {
		got := availableMemory(fstest.MapFS{
			"proc/meminfo": {Data: []byte("MemAvailable: 1 kB\n")}, "proc/self/cgroup": {Data: []byte(groups)},
			"sys/fs/cgroup/a/memory.max": {Data: []byte(limit)}, "sys/fs/cgroup/a/memory.stat": {Data: []byte(stat)},
		})
		if got < 0 || got > 1024 {
			t.Errorf("%d bytes on a machine with 1024", got)
		}
	})
}
