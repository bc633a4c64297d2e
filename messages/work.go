package messages

import (
	"time"

	"github.com/pixelbaton/baton/kernels"
)

// Memory is a buffer as a driver sees it. One of Host, Handle and Table is set.
type Memory struct {
	Host []byte

	// Handle is what the driver's Alloc gave: a device address or a memory object.
	Handle uintptr

	// Table stands for host memory that the driver fetches, with Table.Bytes, when it needs it.
	Table *Table

	// Size is the length in use. The allocation may be longer.
	Size int64
}

// HostMemory returns the memory of a Go slice.
func HostMemory(data []byte) Memory {
	return Memory{Host: data, Size: int64(len(data))}
}

// OnHost reports whether the CPU can read the memory.
func (m Memory) OnHost() bool {
	return m.Handle == 0
}

// Bytes returns the content of memory on the host.
func (m Memory) Bytes() []byte {
	if m.Table != nil {
		return m.Table.Bytes()
	}
	return m.Host[:m.Size]
}

// A Transfer copies Rows rows of RowBytes each. The pitches matter only if there are several rows.
// Host memory that is not pinned is as valid as pinned memory, and slower.
type Transfer struct {
	From, To             Memory
	FromOffset, ToOffset int64
	FromPitch, ToPitch   int64
	RowBytes, Rows       int64
}

// TransferAll returns the transfer of all of one buffer to the start of another.
func TransferAll(from, to Memory) Transfer {
	return Transfer{From: from, To: to, RowBytes: from.Size, Rows: 1}
}

// A Launch runs a kernel on buffers. A buffer of size 0 is passed as a null pointer.
type Launch struct {
	Kernel  *kernels.Kernel
	Params  any
	Buffers []Memory
}

// Work is what one queue of a device does in one go, in the order of the fields.
type Work struct {
	Clears    []Memory // filled with zeros
	Uploads   []Transfer
	Launches  []Launch
	Readbacks []Transfer

	// Parts, if set, divides the launches among the steps that they belong to.
	Parts []Part
}

// A Part is so many launches in a row. A driver that can sets Kernels to their time, before it reports.
type Part struct {
	Launches int
	Kernels  time.Duration
}

// Timings say how long the parts of some work took, by the device's own events.
type Timings struct {
	Upload, Kernels, Readback time.Duration
}

// DeviceInfo describes a device.
type DeviceInfo struct {
	Name  string // as --device spells it, such as "cuda:0"
	Model string
	kernels.Target

	// Memory is what was free when the device was opened. MaxBuffer is the largest allocation.
	Memory, MaxBuffer int64

	// MaxWidth and MaxHeight bound the images that its kernels can cover. Zero sets no bound.
	MaxWidth, MaxHeight int

	// Queues is how many pieces of work it takes at once.
	Queues int

	// Peers, if set, names a group of devices that can each copy from the others' memory.
	Peers string
}
