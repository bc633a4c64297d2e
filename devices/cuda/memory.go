package cuda

import (
	cu "github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/messages"
)

func (d *device) Alloc(size int64) (messages.Memory, error) {
	var address uintptr
	err := d.context.Do(func(t *cu.Thread) (err error) {
		address, err = t.Alloc(size)
		return err
	})
	if err != nil {
		return messages.Memory{}, classify(err)
	}
	d.buffers[address] = true
	return messages.Memory{Handle: address}, nil
}

func (d *device) Free(memory messages.Memory) {
	if d.buffers[memory.Handle] {
		delete(d.buffers, memory.Handle)
		// It fails only once the device is lost, which its work reports.
		_ = d.context.Do(func(t *cu.Thread) error { return t.Free(memory.Handle) })
	}
}

func (d *device) Pin(host []byte) error { return classify(d.pins.Pin(host)) }

func (d *device) Unpin(host []byte) { d.pins.Unpin(host) }

func (d *device) lock(host []byte) (unlock func() error, err error) {
	return func() error { return cu.Unregister(host) }, d.context.Register(host)
}
