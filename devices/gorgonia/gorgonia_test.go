//go:build gorgonia

package gorgonia_test

import (
	"runtime"
	"testing"
	"unsafe"

	"gorgonia.org/cu"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/gorgonia"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/messages"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// makeContext returns a context that is not the primary one, and is current for the rest of the test.
func makeContext(t *testing.T) cu.CUContext {
	runtime.LockOSThread()
	context, err := cu.Device(0).MakeContext(cu.SchedAuto)
	must(t, err)
	t.Cleanup(func() {
		must(t, context.Destroy())
		runtime.UnlockOSThread()
	})
	return context
}

func open(t testing.TB, context cu.CUContext) devices.Driver {
	driver, err := gorgonia.Open(context)
	must(t, err)
	t.Cleanup(func() { must(t, driver.Close()) })
	return driver
}

// These are promised, as the names in api/go.txt are.
var (
	_ func(cu.CUContext) (devices.Driver, error)               = gorgonia.Open
	_ func(devices.Driver, cu.DevicePtr) messages.DeviceBuffer = gorgonia.Buffer
	_ func(uintptr, int64) cu.DevicePtr                        = gorgonia.Pointer
)

func TestConformance(t *testing.T) {
	context := makeContext(t)
	drivertest.Run(t, func(t testing.TB) devices.Driver { return open(t, context) })
}

func TestBuffersAreShared(t *testing.T) {
	const size, pattern = 4096, 0xbadc0ffe
	context := makeContext(t)
	driver := open(t, context)
	mine, err := cu.MemAlloc(size)
	must(t, err)
	must(t, cu.MemsetD32(mine, pattern, size/4))
	must(t, cu.Synchronize())
	batons, err := drivertest.Alloc(driver, size)
	must(t, err)
	in := messages.Memory{Handle: gorgonia.Buffer(driver, mine).Handle, Size: size}
	_, err = drivertest.Submit(driver, 0, &messages.Work{Uploads: []messages.Transfer{messages.TransferAll(in, batons)}})
	must(t, err)

	read := func(last cu.DevicePtr) {
		var got uint32
		if must(t, cu.MemcpyDtoH(unsafe.Pointer(&got), last, 4)); got != pattern {
			t.Errorf("read %#x, want %#x", got, pattern)
		}
	}
	read(gorgonia.Pointer(batons.Handle, size-4))
	must(t, driver.Close())
	read(mine + size - 4)
	if current, err := cu.CurrentContext(); current != context {
		t.Errorf("the thread's context is %v (%v), and was %v", current, err, context)
	}
	if _, active, err := cu.Device(0).PrimaryCtxState(); active != 0 || err != nil {
		t.Errorf("the primary context was made too (%v)", err)
	}
}

func TestOpenRefusesNoContext(t *testing.T) {
	if _, err := gorgonia.Open(cu.CUContext{}); err == nil {
		t.Error("a driver was opened on no context")
	}
}
