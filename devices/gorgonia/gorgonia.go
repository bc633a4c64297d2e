//go:build gorgonia

// Package gorgonia lets a program that uses gorgonia.org/cu share its context and buffers with Baton.
// Other users do not need it.
//
// It is built only with the tag gorgonia, since gorgonia.org/cu needs cgo and CUDA 12's headers, and
// ends the program at start-up where there is no GPU.
package gorgonia

import (
	"errors"
	"fmt"
	"runtime"

	"gorgonia.org/cu"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/cuda"
	"github.com/pixelbaton/baton/messages"
)

// Open returns a driver, for baton.WithDriver, that works in the program's context. The context must
// last until every system is closed.
//
// It is Baton's CUDA driver, since gorgonia.org/cu cannot pin memory. Its streams wait for none of the program's.
func Open(context cu.CUContext) (devices.Driver, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.PushCurrentCtx(context); err != nil {
		return nil, fmt.Errorf("entering the context: %w", err)
	}
	driver, err := cuda.OpenCurrent()
	if _, popErr := cu.PopCurrentCtx(); popErr != nil && err == nil {
		return nil, errors.Join(fmt.Errorf("leaving the context: %w", popErr), driver.Close())
	}
	return driver, err
}

// Buffer describes the program's memory as the input of a batch. All work that writes it must have
// ended, as it has after [cu.Synchronize]. It is the program's again when the batch's Done is called.
func Buffer(driver devices.Driver, pointer cu.DevicePtr) messages.DeviceBuffer {
	return messages.DeviceBuffer{Device: driver.Info().Name, Handle: uintptr(pointer)}
}

// Pointer returns the address of a picture that was lent in place, given its Handle and Offset. The
// picture is complete, and all work that reads it must end before it is given back.
func Pointer(handle uintptr, offset int64) cu.DevicePtr {
	return cu.DevicePtr(handle) + cu.DevicePtr(offset)
}
