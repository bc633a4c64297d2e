// Package opencl is the driver of OpenCL devices. It loads the system's ICD loader on first use.
// Users need it only to open a device themselves, for baton.WithDriver.
package opencl

import (
	"errors"
	"fmt"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/internal/base"
	"github.com/pixelbaton/baton/devices/internal/pinning"
	cl "github.com/pixelbaton/baton/internal/sys/opencl"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// queueCount is enough to overlap uploads, kernels and readbacks. Each busy queue has a thread
// waiting on it, which on some platforms spins.
const queueCount = 4

// List returns the devices of every platform, GPUs first. If there is none, its error says what to install.
func List() ([]devices.Listing, error) {
	found, err := find()
	var listings []devices.Listing
	for ordinal, d := range found {
		listings = append(listings, devices.Listing{
			Name: name(ordinal), Ordinal: ordinal, Model: d.Name, Memory: d.Memory, GPU: d.GPU, Identity: d.PCIAddress,
		})
	}
	return listings, err
}

func find() ([]cl.Device, error) {
	found, err := cl.Devices()
	if err == nil && len(found) == 0 {
		err = errors.New("OpenCL has no device: install your GPU's OpenCL driver (the Debian package " +
			"nvidia-opencl-icd, mesa-opencl-icd or intel-opencl-icd), or pocl-opencl-icd for the CPU")
	}
	return found, err
}

func name(ordinal int) string { return fmt.Sprintf("opencl:%d", ordinal) }

// Open returns a driver, with a context of its own, for a device that [List] gives.
func Open(ordinal int) (devices.Driver, error) {
	found, err := find()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= len(found) {
		return nil, fmt.Errorf("there is no %s: the last OpenCL device is %s", name(ordinal), name(len(found)-1))
	}
	properties := found[ordinal]
	d, err := openDevice(properties)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", name(ordinal), err)
	}
	return base.New(messages.DeviceInfo{
		Name: name(ordinal), Model: properties.Name, Target: d.target, Queues: queueCount,
		Memory: properties.Memory, MaxBuffer: properties.MaxBuffer, // OpenCL does not tell what is free
	}, d), nil
}

type device struct {
	properties cl.Device
	target     kernels.Target
	context    cl.Context
	programs   *base.Programs[cl.Program]
	queues     []*queue

	memoryQueue cl.Queue
	buffers     map[cl.Buffer]bool
	pins        *pinning.Pins
}

func openDevice(properties cl.Device) (*device, error) {
	context, err := properties.NewContext()
	if err != nil {
		return nil, err
	}
	d := &device{properties: properties, context: context, buffers: map[cl.Buffer]bool{}, target: targetOf(properties)}
	d.programs = base.NewPrograms(d.build, lasting)
	if d.pins, err = pinning.New(d.lock, queueCount); err != nil {
		return nil, errors.Join(err, context.Release())
	}
	d.memoryQueue, err = context.NewQueue()
	for err == nil && len(d.queues) < queueCount {
		var q *queue
		if q, err = newQueue(d, d.pins.Area(len(d.queues))); err == nil {
			d.queues = append(d.queues, q)
		}
	}
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func targetOf(properties cl.Device) kernels.Target {
	target := kernels.Target{
		Backend: kernels.OpenCL, Units: properties.Units, MaxThreads: properties.MaxGroupSize,
		MaxSharedBytes: properties.LocalBytes, UnitSharedBytes: properties.LocalBytes, NVIDIA: properties.NVIDIA,
	}
	if properties.NVIDIA {
		target.MaxSharedBytes -= 128 // each kernel has a byte of its own, padded to its array's alignment
	}
	return target
}

func (d *device) Alloc(size int64) (messages.Memory, error) {
	buffer, err := d.context.NewBuffer(size)
	if err != nil {
		return messages.Memory{}, classify(err)
	}
	if err := d.touch(buffer); err != nil {
		return messages.Memory{}, errors.Join(classify(err), buffer.Release())
	}
	d.buffers[buffer] = true
	return messages.Memory{Handle: uintptr(buffer)}, nil
}

// touch makes the platform find the memory now, so that a lack of it fails Alloc and not later work.
func (d *device) touch(buffer cl.Buffer) error {
	event, err := d.memoryQueue.Zero(buffer, 1)
	if err != nil {
		return err
	}
	if err = d.memoryQueue.Finish(); err == nil {
		err = event.Outcome()
	}
	return errors.Join(err, event.Release())
}

func (d *device) Free(memory messages.Memory) {
	if buffer := cl.Buffer(memory.Handle); d.buffers[buffer] {
		delete(d.buffers, buffer)
		_ = buffer.Release() // fails only once the device is lost, which its work reports
	}
}

func (d *device) Pin(host []byte) error { return classify(d.pins.Pin(host)) }

func (d *device) Unpin(host []byte) { d.pins.Unpin(host) }

// lock makes a buffer of the host memory and never uses it. On NVIDIA's platform that page-locks the
// memory for every transfer, and takes none of the card's. Other platforms might copy it instead.
func (d *device) lock(host []byte) (unlock func() error, err error) {
	if !d.properties.NVIDIA {
		return func() error { return nil }, nil
	}
	buffer, err := d.context.WrapHost(host)
	return buffer.Release, err
}

func (d *device) Start(job *base.Job) {
	q := d.queues[job.Queue]
	q.worker.Do(func() { job.Finish(q.run(job)) })
}

func (d *device) Close() error {
	var errs []error
	for _, q := range d.queues {
		errs = append(errs, q.close())
	}
	for buffer := range d.buffers {
		errs = append(errs, buffer.Release())
	}
	for _, program := range d.programs.All() {
		errs = append(errs, program.Release())
	}
	if d.memoryQueue != 0 {
		errs = append(errs, d.memoryQueue.Release())
	}
	return errors.Join(append(errs, d.pins.Close(), d.context.Release())...)
}

// classify marks the errors that the device actor tells apart.
func classify(err error) error {
	switch {
	case errors.Is(err, cl.AllocationFailure), errors.Is(err, cl.OutOfHostMemory):
		return fmt.Errorf("%w: %w", devices.ErrOutOfMemory, err)
	case errors.Is(err, cl.InvalidQueue), errors.Is(err, cl.NVIDIAFault):
		return fmt.Errorf("%w: %w", devices.ErrLost, err)
	}
	return err
}
