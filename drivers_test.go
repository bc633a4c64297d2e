package baton_test

import (
	"bytes"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

// emulated is a GPU that runs the Go forms of kernels on memory of its own, which is dirty at first.
type emulated struct {
	instant
	buffers sync.Map
	working sync.WaitGroup
}

func (d *emulated) Info() messages.DeviceInfo {
	info := d.instant.Info()
	info.Name, info.Queues = "emulated", 3
	return info
}

func (d *emulated) Alloc(size int64, done func(messages.Memory, error)) {
	d.handles++
	d.buffers.Store(d.handles, bytes.Repeat([]byte{0xa5}, int(messages.Footprint(size))))
	done(messages.Memory{Handle: d.handles, Size: size}, nil)
}

func (d *emulated) Free(memory messages.Memory, done func()) {
	d.buffers.Delete(memory.Handle)
	done()
}

func (d *emulated) Close() error {
	d.working.Wait()
	return nil
}

func (d *emulated) bytes(memory messages.Memory) []byte {
	if memory.OnHost() {
		return memory.Bytes()
	}
	buffer, _ := d.buffers.Load(memory.Handle)
	return buffer.([]byte)[:memory.Size]
}

func (d *emulated) Submit(_ int, work *messages.Work, done func(messages.Timings, error)) {
	d.working.Go(func() { done(messages.Timings{}, d.execute(work)) })
}

func (d *emulated) execute(work *messages.Work) (err error) {
	defer messages.CatchPanic(&err)
	for _, memory := range work.Clears {
		clear(d.bytes(memory))
	}
	d.transfer(work.Uploads)
	for _, launch := range work.Launches {
		call := kernels.Call{Params: launch.Params, Parallel: kernels.Serial}
		for _, memory := range launch.Buffers {
			call.Buffers = append(call.Buffers, d.bytes(memory))
		}
		if err := launch.Kernel.Go(call); err != nil {
			return err
		}
	}
	d.transfer(work.Readbacks)
	return nil
}

func (d *emulated) transfer(transfers []messages.Transfer) {
	for _, t := range transfers {
		from, to := d.bytes(t.From), d.bytes(t.To)
		for row := range t.Rows {
			copy(to[t.ToOffset+row*t.ToPitch:][:t.RowBytes], from[t.FromOffset+row*t.FromPitch:][:t.RowBytes])
		}
	}
}

// watched shows each piece of work to a function, whose error then stands for it.
type watched struct {
	devices.Driver
	before func(*messages.Work) error
}

func (d watched) Submit(queue int, work *messages.Work, done func(messages.Timings, error)) {
	if err := d.before(work); err != nil {
		done(messages.Timings{}, err)
		return
	}
	d.Driver.Submit(queue, work, done)
}

// mortal is lost as a piece of work ends, once it has finished so many.
type mortal struct {
	devices.Driver
	left atomic.Int32
}

func lostAfter(works int, driver devices.Driver) *mortal {
	d := &mortal{Driver: driver}
	d.left.Store(int32(works))
	return d
}

func (d *mortal) lost() bool { return d.left.Load() < 0 }

func (d *mortal) Alloc(size int64, done func(messages.Memory, error)) {
	if d.lost() {
		done(messages.Memory{}, devices.ErrLost)
		return
	}
	d.Driver.Alloc(size, done)
}

func (d *mortal) Submit(queue int, work *messages.Work, done func(messages.Timings, error)) {
	if d.lost() {
		done(messages.Timings{}, devices.ErrLost)
		return
	}
	d.Driver.Submit(queue, work, func(timings messages.Timings, err error) {
		if d.left.Add(-1) < 0 {
			err = devices.ErrLost
		}
		done(timings, err)
	})
}

// borrowed is a driver that the test closes, and not the system.
type borrowed struct{ devices.Driver }

func (borrowed) Close() error { return nil }

// onGPUs runs a subtest with the emulated GPU, and with each back end that has a device.
func onGPUs(t *testing.T, test func(t *testing.T, open func() devices.Driver)) {
	t.Run("emulated", func(t *testing.T) { test(t, func() devices.Driver { return &emulated{} }) })
	for _, backend := range gpus {
		t.Run(string(backend), func(t *testing.T) {
			test(t, func() devices.Driver { return borrowed{drivertest.Open(t, backend)} })
		})
	}
}

// everywhere runs a subtest with a system of the CPU, and of each of those GPUs. It must leave no memory in use.
func everywhere(t *testing.T, test func(t *testing.T, system *baton.System, device string)) {
	run := func(t *testing.T, device string, option baton.Option) {
		system := start(t, option)
		test(t, system, device)
		wantNothingLeft(t, system)
	}
	t.Run("cpu", func(t *testing.T) { run(t, "cpu", baton.WithDevices("cpu")) })
	onGPUs(t, func(t *testing.T, open func() devices.Driver) {
		driver := open()
		run(t, driver.Info().Name, baton.WithDriver(driver))
	})
}
