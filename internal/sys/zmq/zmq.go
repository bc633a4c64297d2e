// Package zmq binds the little of libzmq 4 that streams need.
package zmq

import (
	"errors"
	"runtime"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/pixelbaton/baton/internal/sys/library"
)

// ErrAgain says that a socket was not ready within its timeout.
var ErrAgain = errors.New("the socket is not ready")

// lib holds the addresses of libzmq's functions, once load has succeeded.
var lib struct {
	ctxNew, ctxTerm, socket, close, setOption, getOption, bind, connect, disconnect, monitor uintptr
	msgInitSize, msgClose, msgCopy, msgData, msgSize, msgMore, msgSend, msgRecv, errno       uintptr
	ctxSet, msgInitData, poll                                                                uintptr

	strerror func(int32) string
}

var load = sync.OnceValue(func() error {
	zmq, err := library.Open("ZeroMQ", "libzmq5", "libzmq.so.5")
	if err != nil {
		return err
	}
	return zmq.Bind(map[string]any{
		"zmq_ctx_new": &lib.ctxNew, "zmq_ctx_term": &lib.ctxTerm, "zmq_ctx_set": &lib.ctxSet,
		"zmq_socket": &lib.socket, "zmq_close": &lib.close, "zmq_socket_monitor": &lib.monitor,
		"zmq_setsockopt": &lib.setOption, "zmq_getsockopt": &lib.getOption,
		"zmq_bind": &lib.bind, "zmq_connect": &lib.connect, "zmq_disconnect": &lib.disconnect,
		"zmq_msg_init_size": &lib.msgInitSize, "zmq_msg_close": &lib.msgClose, "zmq_msg_copy": &lib.msgCopy,
		"zmq_msg_data": &lib.msgData, "zmq_msg_size": &lib.msgSize, "zmq_msg_more": &lib.msgMore, "zmq_msg_init_data": &lib.msgInitData,
		"zmq_msg_send": &lib.msgSend, "zmq_msg_recv": &lib.msgRecv, "zmq_poll": &lib.poll,
		"zmq_errno": &lib.errno, "zmq_strerror": &lib.strerror,
	})
})

// call calls a function that returns -1 and sets errno when it fails.
//
//go:uintptrescapes
func call(function uintptr, args ...uintptr) error {
	runtime.LockOSThread() // errno belongs to the thread
	defer runtime.UnlockOSThread()
	for {
		if result, _, _ := purego.SyscallN(function, args...); int32(result) != -1 {
			return nil
		}
		if err := lastError(); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// create calls a function that returns a handle, or NULL and sets errno.
func create(function uintptr, args ...uintptr) (uintptr, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, _, _ := purego.SyscallN(function, args...)
	if handle == 0 {
		return 0, lastError()
	}
	return handle, nil
}

// firstOwnErrno is ZMQ_HAUSNUMERO, where libzmq's own error numbers start.
const firstOwnErrno = 156384712

func lastError() error {
	result, _, _ := purego.SyscallN(lib.errno)
	switch number := int32(result); {
	case syscall.Errno(number) == syscall.EAGAIN:
		return ErrAgain
	case number >= firstOwnErrno:
		return errors.New(lib.strerror(number))
	default:
		return syscall.Errno(number)
	}
}

// callWithText calls a function of a socket, a string and one number.
func callWithText(function, socket uintptr, text string, number uintptr) error {
	terminated, err := syscall.BytePtrFromString(text)
	if err != nil {
		return err
	}
	return call(function, socket, uintptr(unsafe.Pointer(terminated)), number)
}
