// Package base keeps the promises of [devices.Driver] that are the same for all hardware: calls
// never block, memory calls keep their order, bad work is refused, and a lost device stays lost.
package base

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/messages"
)

// Hardware is what differs between drivers. An error that wraps [devices.ErrLost] is final.
type Hardware interface {
	// These four may block. They are called one at a time, beside running jobs.
	Alloc(size int64) (messages.Memory, error)
	Free(memory messages.Memory)
	Pin(host []byte) error
	Unpin(host []byte)

	// Start must not block, and leads to one call of the job's Finish.
	Start(job *Job)

	// Close is called once, when nothing is outstanding. It frees what is still allocated.
	Close() error
}

var errClosed = fmt.Errorf("%w: its driver is closed", devices.ErrLost)

type driver struct {
	info        messages.DeviceInfo
	hardware    Hardware
	memory      *Worker
	jobs        []Job
	outstanding sync.WaitGroup
	lost        atomic.Pointer[error]
	closed      bool
}

// New returns the driver of some hardware.
func New(info messages.DeviceInfo, hardware Hardware) devices.Driver {
	d := &driver{info: info, hardware: hardware, memory: NewWorker(), jobs: make([]Job, info.Queues)}
	for queue := range d.jobs {
		d.jobs[queue].Queue, d.jobs[queue].driver = queue, d
	}
	return d
}

func (d *driver) Info() messages.DeviceInfo { return d.info }

func (d *driver) Alloc(size int64, done func(messages.Memory, error)) {
	d.inOrder(func() { done(d.alloc(size)) }, func() { done(messages.Memory{}, errClosed) })
}

func (d *driver) alloc(size int64) (messages.Memory, error) {
	switch {
	case d.loss() != nil:
		return messages.Memory{}, d.loss()
	case size < 0:
		return messages.Memory{}, fmt.Errorf("a buffer cannot have %d bytes", size)
	case size > d.info.MaxBuffer:
		return messages.Memory{}, fmt.Errorf("%w: a buffer of %d bytes is over the limit of %d",
			devices.ErrOutOfMemory, size, d.info.MaxBuffer)
	}
	memory, err := d.hardware.Alloc(max(size, 1))
	if err != nil {
		return messages.Memory{}, d.note(fmt.Errorf("allocating %d bytes: %w", size, err))
	}
	memory.Size = size
	if memory.OnHost() {
		memory.Host = memory.Host[:size]
	}
	return memory, nil
}

func (d *driver) Free(memory messages.Memory, done func()) {
	d.inOrder(func() {
		d.hardware.Free(memory)
		done()
	}, done)
}

func (d *driver) Pin(host []byte, done func(error)) {
	d.inOrder(func() {
		err := d.loss()
		if err == nil && len(host) > 0 {
			err = d.note(d.hardware.Pin(host))
		}
		done(err)
	}, func() { done(errClosed) })
}

func (d *driver) Unpin(host []byte, done func()) {
	d.inOrder(func() {
		if len(host) > 0 {
			d.hardware.Unpin(host)
		}
		done()
	}, done)
}

func (d *driver) inOrder(task, ifClosed func()) {
	if d.closed {
		ifClosed()
		return
	}
	d.memory.Do(task)
}

func (d *driver) Submit(queue int, work *messages.Work, done func(messages.Timings, error)) {
	if err := d.admit(queue, work); err != nil {
		done(messages.Timings{}, err)
		return
	}
	job := &d.jobs[queue]
	job.Work, job.done = work, done
	job.cancelled.Store(false)
	d.outstanding.Add(1)
	d.hardware.Start(job)
}

func (d *driver) admit(queue int, work *messages.Work) error {
	if err := d.loss(); err != nil {
		return err
	}
	if err := check(work, d.info.Backend); err != nil {
		return err
	}
	if queue < 0 || queue >= len(d.jobs) || d.jobs[queue].busy.Swap(true) {
		return fmt.Errorf("%s has no idle queue %d", d.info.Name, queue)
	}
	return nil
}

func (d *driver) Cancel(queue int) {
	if queue >= 0 && queue < len(d.jobs) {
		d.jobs[queue].cancelled.Store(true)
	}
}

func (d *driver) Close() error {
	if d.closed {
		return nil
	}
	d.closed = true
	d.outstanding.Wait()
	d.memory.Close()
	err := d.hardware.Close()
	if d.lost.Swap(&errClosed) != nil {
		return nil // a lost device fails every call, and that has been reported
	}
	return err
}

func (d *driver) loss() error {
	if lost := d.lost.Load(); lost != nil {
		return *lost
	}
	return nil
}

// note remembers the first error that says that the device is lost.
func (d *driver) note(err error) error {
	if errors.Is(err, devices.ErrLost) {
		lost := err
		d.lost.CompareAndSwap(nil, &lost)
	}
	return err
}
