package opencl

import (
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A signalAction is the kernel's struct sigaction, whose content does not matter here.
type signalAction [4]uint64

// signalActions are those that the program had before OpenCL first ran.
var signalActions = sync.OnceValue(func() (actions [32]signalAction) {
	for signal := 1; signal < len(actions); signal++ {
		swapSignalAction(signal, nil, &actions[signal])
	}
	return actions
})

// keepSignals calls f and then takes back the signal handlers that it replaced. The LLVM in PoCL and
// in other platforms installs its own, with which Ctrl-C or a nil dereference would end the program
// rather than reach Go. SIGFPE stays: PoCL needs it for division by zero, which Go checks itself.
func keepSignals(f func()) {
	before := signalActions()
	f()
	for signal := 1; signal < len(before); signal++ {
		if signal != int(unix.SIGFPE) {
			swapSignalAction(signal, &before[signal], nil)
		}
	}
}

func swapSignalAction(signal int, action, previous *signalAction) {
	const maskBytes = 8
	// It fails only for SIGKILL and SIGSTOP, which nobody can replace.
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(signal),
		uintptr(unsafe.Pointer(action)), uintptr(unsafe.Pointer(previous)), maskBytes, 0, 0)
}
