package cuda

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

var (
	cuDevicePrimaryCtxRetain  = declare("cuDevicePrimaryCtxRetain")
	cuDevicePrimaryCtxRelease = declare("cuDevicePrimaryCtxRelease_v2")
	cuCtxPushCurrent          = declare("cuCtxPushCurrent_v2")
	cuCtxPopCurrent           = declare("cuCtxPopCurrent_v2")
)

// A Context is a reference to a device's primary context, which the CUDA runtime and so the rest of
// the program use too. Baton never changes its flags, resets it or leaves it current on a thread.
type Context struct {
	device Device
	handle uintptr
}

// Retain takes a reference to the primary context. The first one makes it.
func (d Device) Retain() (Context, error) {
	handle, err := get[uintptr](cuDevicePrimaryCtxRetain, d.id)
	return Context{device: d, handle: handle}, err
}

// Release gives up the reference. The last one destroys the context.
func (c Context) Release() error { return cuDevicePrimaryCtxRelease.call(c.device.id) }

// Do calls f with the context current.
func (c Context) Do(f func(t *Thread) error) error {
	t := c.NewThread()
	if err := t.Enter(); err != nil {
		return err
	}
	defer t.Leave()
	return f(t)
}

// A Thread makes one goroutine's calls in a context, between Enter and Leave. It holds their
// arguments, so that the frequent ones allocate nothing.
type Thread struct {
	context Context
	args    [11]uintptr

	popped     uintptr
	elapsed    float32
	rectangle  memcpy2D
	params     []byte
	paramBytes uintptr
	extra      [5]uintptr
}

// NewThread returns a Thread. It is never inlined, so that the Thread is on the heap, where the
// addresses of its fields do not change.
//
//go:noinline
func (c Context) NewThread() *Thread { return &Thread{context: c} }

// Enter locks the goroutine to its thread and makes the context current there.
// Leave follows only an Enter that succeeded.
func (t *Thread) Enter() error {
	runtime.LockOSThread()
	err := t.call(cuCtxPushCurrent, t.context.handle)
	if err != nil {
		runtime.UnlockOSThread()
	}
	return err
}

// Leave puts the thread back as Enter found it.
func (t *Thread) Leave() {
	_ = t.call(cuCtxPopCurrent, uintptr(unsafe.Pointer(&t.popped))) // fails only with nothing pushed
	runtime.UnlockOSThread()
}

// call does not keep what its arguments point to alive or in place.
func (t *Thread) call(f *function, args ...uintptr) error {
	return f.check(t.result(f, args...))
}

func (t *Thread) result(f *function, args ...uintptr) Result {
	result, _, _ := purego.SyscallN(f.address, t.args[:copy(t.args[:], args)]...)
	return Result(result)
}
