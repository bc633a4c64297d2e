package cpu

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/messages"
)

const hugePage = 2 << 20

// mappings holds the mapping behind each buffer, by the buffer's first byte. Buffers lie outside
// Go's heap, so that they do not pace the collector, and outside any GPU driver's, so that they
// outlive a lost device.
type mappings map[*byte][]byte

func (m mappings) Alloc(size int64) (messages.Memory, error) {
	var slack int64
	if size >= hugePage {
		slack = hugePage // room to start on a huge page; what is never touched costs nothing
	}
	mapping, err := unix.Mmap(-1, 0, int(size+slack), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return messages.Memory{}, fmt.Errorf("%w: mmap: %w", devices.ErrOutOfMemory, err)
	}
	buffer := mapping
	if slack > 0 {
		buffer = mapping[-uintptr(unsafe.Pointer(&mapping[0]))%hugePage:][:size:size]
		_ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) // only advice: small pages work too
	}
	m[&buffer[0]] = mapping
	return messages.HostMemory(buffer), nil
}

func (m mappings) Free(memory messages.Memory) {
	first := unsafe.SliceData(memory.Host)
	if mapping, ok := m[first]; ok {
		delete(m, first)
		_ = unix.Munmap(mapping) // fails only for what is not a mapping
	}
}
