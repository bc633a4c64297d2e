package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	cu "github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/messages"
)

// stagingBytes is each queue's pinned area for small transfers of memory that is not pinned.
// Filling it holds up the poller for some tens of microseconds.
const stagingBytes = 512 << 10

func (d *device) Alloc(size int64) (messages.Memory, error) {
	var address uintptr
	err := d.context.Do(func(t *cu.Thread) (err error) {
		address, err = t.Alloc(size)
		return err
	})
	if err != nil {
		return messages.Memory{}, classify(err)
	}
	d.buffers[address] = true
	return messages.Memory{Handle: address}, nil
}

func (d *device) Free(memory messages.Memory) {
	if d.buffers[memory.Handle] {
		delete(d.buffers, memory.Handle)
		// It fails only once the device is lost, which its work reports.
		_ = d.context.Do(func(t *cu.Thread) error { return t.Free(memory.Handle) })
	}
}

func (d *device) Pin(host []byte) error {
	if err := d.context.Register(host); err != nil {
		return classify(fmt.Errorf("pinning %d bytes: %w", len(host), err))
	}
	d.pins.add(host)
	return nil
}

func (d *device) Unpin(host []byte) {
	if p := d.pins.remove(host); p != nil {
		_ = p.release() // as for Free
	}
}

func (d *device) mapStaging() (err error) {
	d.staging, err = unix.Mmap(-1, 0, queueCount*stagingBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return fmt.Errorf("mapping the staging area: %w", err)
	}
	return d.Pin(d.staging)
}

func (d *device) releaseHost() error {
	var errs []error
	for _, p := range d.pins.sorted {
		errs = append(errs, p.release())
	}
	if d.staging != nil {
		errs = append(errs, unix.Munmap(d.staging))
	}
	return errors.Join(errs...)
}

// pins is the host memory that one driver has pinned. Its lock is never held during a call of CUDA.
type pins struct {
	mutex  sync.RWMutex
	sorted []*pin // by address
}

type pin struct {
	host   []byte
	pinner runtime.Pinner // in case the memory is Go's
}

func (p *pin) release() error {
	defer p.pinner.Unpin()
	return cu.Unregister(p.host)
}

func address(host []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(host))) }

func (ps *pins) search(host []byte) (index int, exact bool) {
	return slices.BinarySearchFunc(ps.sorted, address(host), func(p *pin, target uintptr) int {
		return cmp.Compare(address(p.host), target)
	})
}

func (ps *pins) add(host []byte) {
	p := &pin{host: host}
	p.pinner.Pin(&host[0])
	ps.mutex.Lock()
	defer ps.mutex.Unlock()
	index, _ := ps.search(host)
	ps.sorted = slices.Insert(ps.sorted, index, p)
}

// remove returns the pin that starts where host does, or nil.
func (ps *pins) remove(host []byte) *pin {
	ps.mutex.Lock()
	defer ps.mutex.Unlock()
	index, exact := ps.search(host)
	if !exact {
		return nil
	}
	p := ps.sorted[index]
	ps.sorted = slices.Delete(ps.sorted, index, index+1)
	return p
}

// cover reports whether host lies within one pin.
func (ps *pins) cover(host []byte) bool {
	ps.mutex.RLock()
	defer ps.mutex.RUnlock()
	index, exact := ps.search(host)
	if !exact {
		index--
	}
	if index < 0 {
		return false
	}
	pinned := ps.sorted[index].host
	return address(host)+uintptr(len(host)) <= address(pinned)+uintptr(len(pinned))
}
