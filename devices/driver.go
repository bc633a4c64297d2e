// Package devices holds the device actor and the Driver interface behind it.
// The folders below it are the drivers.
// Users need it only to write a driver of their own.
package devices

import (
	"errors"

	"github.com/pixelbaton/baton/messages"
)

// Errors by which a driver classifies a failure. It wraps them with the cause.
var (
	// ErrOutOfMemory means that an allocation failed and the device is otherwise well.
	ErrOutOfMemory = errors.New("out of memory")

	// ErrCompile means that a kernel's program does not compile for the device, and never will.
	// That does not count against the device.
	ErrCompile = errors.New("does not compile")

	// ErrLost means that the device and all its memory are gone. All outstanding and later work
	// and allocations fail with it; Free, Unpin and Close still finish.
	ErrLost = errors.New("device lost")
)

// A Driver operates one device. Only its device actor calls it, from one goroutine at a time.
//
// No method but Close blocks. Each calls its done function exactly once, from any goroutine, and
// done does not block. Alloc, Free, Pin and Unpin take effect in the order of the calls.
type Driver interface {
	Info() messages.DeviceInfo

	// Alloc makes a buffer of undefined content, aligned to 256 bytes.
	// The CPU's driver makes host memory, and so serves every other device too.
	Alloc(size int64, done func(messages.Memory, error))
	Free(memory messages.Memory, done func())

	// Pin page-locks host memory, so that transfers of it overlap with kernels.
	// Unpin follows only a Pin that succeeded.
	Pin(host []byte, done func(error))
	Unpin(host []byte, done func())

	// Submit runs work on an idle queue, numbered from 0 to Info().Queues-1. It calls done only
	// once the device no longer touches the work's buffers, whether it succeeded or failed.
	// A driver that can sets the time of each of the work's Parts first.
	// A panic in a kernel's Go code or a table's becomes a *messages.PanicError.
	Submit(queue int, work *messages.Work, done func(messages.Timings, error))

	// Cancel asks a queue to skip as much of its work as it can. That work reports
	// context.Canceled if any of it was skipped. On an idle queue Cancel does nothing.
	Cancel(queue int)

	// Close waits for what is outstanding, releases the device and ends the driver's goroutines.
	Close() error
}
