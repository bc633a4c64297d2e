package drivertest

import (
	"math/rand/v2"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/cpu"
	"github.com/pixelbaton/baton/messages"
)

// patience bounds every wait, so that a hang fails with a message.
const patience = 30 * time.Second

// Run is the conformance suite. open returns a fresh driver of the same device each time, or
// skips the test. The suite closes them.
func Run(t *testing.T, open func(testing.TB) devices.Driver) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	// One driver that stays open makes the others cheap to open.
	defer closeDriver(t, open(t))
	for _, test := range []struct {
		name string
		run  func(*rig)
	}{
		{"Info", testInfo},
		{"Alloc", testAlloc},
		{"MemoryCallsKeepOrder", testMemoryCallsKeepOrder},
		{"OpenedTwice", testOpenedTwice},
		{"PinnedTwiceAtOnce", testPinnedTwiceAtOnce},
		{"Clears", testClears},
		{"WholeTransfers", testWholeTransfers},
		{"Rectangles", testRectangles},
		{"ManySmallTransfers", testManySmallTransfers},
		{"Tables", testTables},
		{"Arguments", testArguments},
		{"Grid", testGrid},
		{"SharedMemory", testSharedMemory},
		{"Floats", testFloats},
		{"SourceAlone", testSourceAlone},
		{"CompilerMessage", testCompilerMessage},
		{"Timings", testTimings},
		{"Parts", testParts},
		{"EveryQueue", testEveryQueue},
		{"SlowWorkStallsNoOther", testSlowWorkStallsNoOther},
		{"Cancel", testCancel},
		{"BadWork", testBadWork},
		{"BadKernels", testBadKernels},
		{"Panics", testPanics},
		{"FailureDrains", testFailureDrains},
		{"Close", testClose},
		{"LostDevice", testLostDevice},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newRig(t, open)) })
	}
}

// A rig is a test with a fresh driver, and the CPU's for host memory.
type rig struct {
	testing.TB
	open         func(testing.TB) devices.Driver
	driver, host devices.Driver
	info         messages.DeviceInfo
	random       *rand.ChaCha8
}

func newRig(t testing.TB, open func(testing.TB) devices.Driver) *rig {
	r := &rig{TB: t, open: open, host: cpu.Open(1), random: rand.NewChaCha8([32]byte{})}
	t.Cleanup(func() { closeDriver(t, r.host) })
	r.driver = open(t)
	t.Cleanup(func() { closeDriver(t, r.driver) })
	r.info = r.driver.Info()
	return r
}

func closeDriver(t testing.TB, driver devices.Driver) {
	if err := driver.Close(); err != nil {
		t.Errorf("Close: %v", err)
	}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) alloc(size int) messages.Memory {
	r.Helper()
	memory, err := Alloc(r.driver, int64(size))
	r.must(err)
	return memory
}

// pinned returns pinned host memory that holds noise.
func (r *rig) pinned(size int) []byte {
	r.Helper()
	memory, err := Alloc(r.host, int64(size))
	r.must(err)
	r.must(Pin(r.driver, memory.Host))
	return r.fill(memory.Host)
}

// unpinned returns a Go slice that holds noise.
func (r *rig) unpinned(size int) []byte { return r.fill(make([]byte, size)) }

func (r *rig) fill(data []byte) []byte {
	_, _ = r.random.Read(data) // never fails
	return data
}

// holding returns a new buffer with the given content.
func (r *rig) holding(data []byte) messages.Memory {
	r.Helper()
	memory := r.alloc(len(data))
	r.do(&messages.Work{Uploads: upload(data, memory)})
	return memory
}

func (r *rig) content(memory messages.Memory) []byte {
	r.Helper()
	data := make([]byte, memory.Size)
	r.do(&messages.Work{Readbacks: readback(memory, data)})
	return data
}

func (r *rig) do(work *messages.Work) messages.Timings {
	r.Helper()
	result := await(r, start(r.driver, 0, work))
	r.must(result.err)
	return result.timings
}

func (r *rig) try(work *messages.Work) error {
	r.Helper()
	return await(r, start(r.driver, 0, work)).err
}

func await[T any](t testing.TB, done <-chan T) T {
	t.Helper()
	select {
	case value := <-done:
		return value
	case <-time.After(patience):
		// Fatal would hang too, in the Close that follows it.
		panic(t.Name() + ": the driver has not answered in " + patience.String())
	}
}

func same[T comparable](t testing.TB, what string, got, want []T) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d elements, want %d", what, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%s: element %d of %d is %v, want %v", what, i, len(want), got[i], want[i])
		}
	}
}

func upload(data []byte, to messages.Memory) []messages.Transfer {
	return []messages.Transfer{messages.TransferAll(messages.HostMemory(data), to)}
}

func readback(from messages.Memory, data []byte) []messages.Transfer {
	return []messages.Transfer{messages.TransferAll(from, messages.HostMemory(data))}
}
