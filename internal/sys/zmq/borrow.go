package zmq

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"
)

// loans has, by number, the function that ends each loan.
var (
	loans    sync.Map
	lastLoan atomic.Uintptr
)

// giveBack is called by libzmq, on any thread.
var giveBack = sync.OnceValue(func() uintptr {
	return purego.NewCallback(func(_, number uintptr) { endLoan(number) })
})

func endLoan(number uintptr) {
	end, _ := loans.LoadAndDelete(number)
	end.(func())()
}

// Borrow makes a part of bytes that are not empty, without copying them. They must not change until release is
// called, which is once the part is closed and has left every socket, or at once if there is an error.
func Borrow(data []byte, release func()) (*Part, error) {
	var pinner runtime.Pinner
	pinner.Pin(&data[0])
	number := lastLoan.Add(1)
	loans.Store(number, func() {
		pinner.Unpin()
		release()
	})
	part, err := new(Part), load()
	if err == nil {
		err = call(lib.msgInitData, uintptr(unsafe.Pointer(part)), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), giveBack(), number)
	}
	if err != nil {
		endLoan(number)
		return nil, err
	}
	return part, nil
}
