// Package pinning keeps track of the host memory that a GPU driver has page-locked, and takes
// small transfers of other memory through a page-locked staging area, so that they need not wait.
package pinning

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Lock page-locks host memory for a device.
type Lock func(host []byte) (unlock func() error, err error)

// locking lets one driver at a time lock or unlock memory. If two contexts of NVIDIA's lock the same
// range at once, both succeed, and the first transfer of it loses the card for the whole process.
var locking sync.Mutex

// Pins is the host memory that one driver has pinned.
type Pins struct {
	lock    Lock
	staging []byte

	mutex  sync.RWMutex // never held during a call of the device
	sorted []*pin       // by address
}

type pin struct {
	host   []byte
	unlock func() error
	pinner runtime.Pinner // in case the memory is Go's
}

func (p *pin) release() error {
	defer p.pinner.Unpin()
	locking.Lock()
	defer locking.Unlock()
	return p.unlock()
}

// New returns a set that holds a staging area for each queue.
func New(lock Lock, queues int) (*Pins, error) {
	staging, err := unix.Mmap(-1, 0, queues*areaBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, fmt.Errorf("mapping the staging area: %w", err)
	}
	ps := &Pins{lock: lock, staging: staging}
	if err := ps.Pin(staging); err != nil {
		return nil, errors.Join(err, ps.Close())
	}
	return ps, nil
}

// Pin page-locks host memory.
func (ps *Pins) Pin(host []byte) error {
	populate(host) // since NVIDIA's driver stops every queue while it pins
	locking.Lock()
	unlock, err := ps.lock(host)
	locking.Unlock()
	if err != nil {
		return fmt.Errorf("pinning %d bytes: %w", len(host), err)
	}
	p := &pin{host: host, unlock: unlock}
	p.pinner.Pin(&host[0])
	ps.mutex.Lock()
	defer ps.mutex.Unlock()
	index, _ := ps.search(host)
	ps.sorted = slices.Insert(ps.sorted, index, p)
	return nil
}

// populate takes the page faults, on all cores, since a stream's first batches wait for them.
func populate(host []byte) {
	const hugePage = 2 << 20
	var parts sync.WaitGroup
	for part := range slices.Chunk(host, (len(host)/hugePage/runtime.GOMAXPROCS(0)+1)*hugePage) {
		parts.Go(func() { _ = unix.Madvise(part, unix.MADV_POPULATE_WRITE) }) // only advice
	}
	parts.Wait()
}

// Unpin undoes one Pin that started where host does.
func (ps *Pins) Unpin(host []byte) {
	ps.mutex.Lock()
	index, exact := ps.search(host)
	if !exact {
		ps.mutex.Unlock()
		return
	}
	p := ps.sorted[index]
	ps.sorted = slices.Delete(ps.sorted, index, index+1)
	ps.mutex.Unlock()
	_ = p.release() // fails only once the device is lost, which its work reports
}

// Close unpins everything.
func (ps *Pins) Close() error {
	var errs []error
	for _, p := range ps.sorted {
		errs = append(errs, p.release())
	}
	return errors.Join(append(errs, unix.Munmap(ps.staging))...)
}

// Address returns where host memory starts.
func Address(host []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(host))) }

func (ps *Pins) search(host []byte) (index int, exact bool) {
	return slices.BinarySearchFunc(ps.sorted, Address(host), func(p *pin, target uintptr) int {
		return cmp.Compare(Address(p.host), target)
	})
}

// cover reports whether host lies within one pin.
func (ps *Pins) cover(host []byte) bool {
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
	return Address(host)+uintptr(len(host)) <= Address(pinned)+uintptr(len(pinned))
}
