package drivertest

import (
	"slices"
	"unsafe"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// Launch runs a kernel on Go slices, and leaves in them what the kernel left on the device.
func Launch(driver devices.Driver, kernel *kernels.Kernel, params any, buffers ...[]byte) error {
	launch := messages.Launch{Kernel: kernel, Params: params}
	for _, buffer := range buffers {
		launch.Buffers = append(launch.Buffers, messages.HostMemory(buffer))
	}
	return Launches(driver, launch)
}

// Launches runs launches whose buffers are Go slices or tables, in order. Each is uploaded once,
// however many launches name it, and the slices are read back at the end.
func Launches(driver devices.Driver, launches ...messages.Launch) error {
	type identity struct {
		first *byte
		table *messages.Table
		size  int64
	}
	copies := map[identity]messages.Memory{}
	var work messages.Work
	for _, launch := range launches {
		launch.Buffers = slices.Clone(launch.Buffers)
		for i, host := range launch.Buffers {
			id := identity{unsafe.SliceData(host.Host), host.Table, host.Size}
			if _, ok := copies[id]; !ok && host.Size > 0 {
				memory, err := Alloc(driver, host.Size)
				if err != nil {
					return err
				}
				defer Free(driver, memory)
				copies[id] = memory
				work.Uploads = append(work.Uploads, messages.TransferAll(host, memory))
				if host.Table == nil {
					work.Readbacks = append(work.Readbacks, messages.TransferAll(memory, host))
				}
			}
			launch.Buffers[i] = copies[id]
		}
		work.Launches = append(work.Launches, launch)
	}
	_, err := Submit(driver, 0, &work)
	return err
}

// Alloc calls the driver's Alloc and waits for it.
func Alloc(driver devices.Driver, size int64) (memory messages.Memory, err error) {
	done := make(chan struct{})
	driver.Alloc(size, func(m messages.Memory, e error) {
		memory, err = m, e
		close(done)
	})
	<-done
	return memory, err
}

// Free calls the driver's Free and waits for it.
func Free(driver devices.Driver, memory messages.Memory) {
	done := make(chan struct{})
	driver.Free(memory, func() { close(done) })
	<-done
}

// Pin calls the driver's Pin and waits for it.
func Pin(driver devices.Driver, host []byte) error {
	done := make(chan error, 1)
	driver.Pin(host, func(err error) { done <- err })
	return <-done
}

// Unpin calls the driver's Unpin and waits for it.
func Unpin(driver devices.Driver, host []byte) {
	done := make(chan struct{})
	driver.Unpin(host, func() { close(done) })
	<-done
}

// Submit calls the driver's Submit and waits for it.
func Submit(driver devices.Driver, queue int, work *messages.Work) (messages.Timings, error) {
	result := <-start(driver, queue, work)
	return result.timings, result.err
}

type outcome struct {
	timings messages.Timings
	err     error
}

// start submits work. A second report of it panics.
func start(driver devices.Driver, queue int, work *messages.Work) <-chan outcome {
	done := make(chan outcome, 1)
	driver.Submit(queue, work, func(timings messages.Timings, err error) {
		done <- outcome{timings, err}
		close(done)
	})
	return done
}
