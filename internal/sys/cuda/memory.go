package cuda

import (
	"errors"
	"sync"
	"unsafe"
)

var (
	cuMemGetInfo        = declare("cuMemGetInfo_v2")
	cuMemAlloc          = declare("cuMemAlloc_v2")
	cuMemFree           = declare("cuMemFree_v2")
	cuMemHostRegister   = declare("cuMemHostRegister_v2")
	cuMemHostUnregister = declare("cuMemHostUnregister")
)

const registerPortable = 1

// FreeMemory asks in a card's primary context, so it is slow unless the card is open already.
func FreeMemory(ordinal int) (int64, error) {
	if err := load(); err != nil {
		return 0, err
	}
	device, err := describe(ordinal)
	if err != nil {
		return 0, err
	}
	context, err := device.Retain()
	if err != nil {
		return 0, err
	}
	free, err := context.FreeMemory()
	return free, errors.Join(err, context.Release())
}

// FreeMemory returns how much of the card's memory no program has taken.
func (c Context) FreeMemory() (free int64, err error) {
	err = c.Do(func(*Thread) error {
		var total int64
		return cuMemGetInfo.call(uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	})
	return free, err
}

// Alloc returns the address of new device memory.
func (*Thread) Alloc(size int64) (uintptr, error) { return get[uintptr](cuMemAlloc, uintptr(size)) }

// Free gives device memory back.
func (*Thread) Free(address uintptr) error { return cuMemFree.call(address) }

// registrations mirrors the driver's own table, which is one for the process and refuses a range
// that it has already.
var registrations = struct {
	sync.Mutex
	of map[hostRange]*registration
}{of: map[hostRange]*registration{}}

type hostRange struct {
	first *byte
	size  int
}

type registration struct {
	users int
	owner Context // retained, since a registration ends with the context that made it
}

// Register page-locks host memory for every device. Calls for the same range are counted.
func (c Context) Register(host []byte) error {
	registrations.Lock()
	defer registrations.Unlock()
	key := hostRange{&host[0], len(host)}
	if known := registrations.of[key]; known != nil {
		known.users++
		return nil
	}
	owner, err := c.retain()
	if err != nil {
		return err
	}
	err = owner.Do(func(*Thread) error {
		return cuMemHostRegister.call(uintptr(unsafe.Pointer(key.first)), uintptr(key.size), registerPortable)
	})
	if err != nil {
		return errors.Join(err, owner.Release())
	}
	registrations.of[key] = &registration{users: 1, owner: owner}
	return nil
}

// Unregister undoes one Register of the same range.
func Unregister(host []byte) error {
	registrations.Lock()
	defer registrations.Unlock()
	key := hostRange{&host[0], len(host)}
	known := registrations.of[key]
	if known == nil {
		return errors.New("the host memory is not registered")
	}
	if known.users--; known.users > 0 {
		return nil
	}
	delete(registrations.of, key)
	err := known.owner.Do(func(*Thread) error { return cuMemHostUnregister.call(uintptr(unsafe.Pointer(key.first))) })
	return errors.Join(err, known.owner.Release())
}
