// Package cuda is the driver of NVIDIA's cards. It loads NVIDIA's driver on first use, and needs no
// CUDA toolkit, but for NVRTC if a kernel comes without PTX.
// Users need it only to open a device themselves, for baton.WithDriver.
//
// It works in the card's primary context, so a program's own CUDA code can share buffers with it:
// a [messages.Memory]'s Handle is a device address.
package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/internal/base"
	"github.com/pixelbaton/baton/devices/internal/pinning"
	cu "github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

const (
	queueCount = 8

	// oldestCapability is what the embedded PTX is compiled for: 7.5, the T4's.
	oldestCapability = 75
)

// List returns the cards that can run Baton's kernels. If there is none, its error says why.
func List() ([]devices.Listing, error) {
	cards, err := find()
	var listings []devices.Listing
	for ordinal, card := range cards {
		if unfit := check(card); unfit != nil {
			err = unfit
			continue
		}
		listings = append(listings, devices.Listing{
			Name: name(ordinal), Ordinal: ordinal, Model: card.Name, Memory: card.Memory, GPU: true, Identity: card.PCIAddress,
		})
	}
	if listings == nil {
		return nil, err
	}
	return listings, nil
}

// Unlisted says why [List] leaves out the card that has an [devices.Listing.Identity].
func Unlisted(identity string) error {
	cards, err := find()
	for _, card := range cards {
		if card.PCIAddress == identity {
			return check(card)
		}
		err = cmp.Or(err, card.Err) // such a card may not have told its address
	}
	return cmp.Or(err, errors.New("NVIDIA's driver does not offer it to CUDA"))
}

func find() ([]cu.Device, error) {
	cards, err := cu.Devices()
	var result cu.Result
	switch {
	case errors.As(err, &result):
		return nil, fmt.Errorf("NVIDIA's driver offers no card: %w: see whether nvidia-smi lists one", err)
	case err == nil && len(cards) == 0:
		return nil, errors.New("NVIDIA's driver offers no card")
	}
	return cards, err
}

// check says why a card cannot run Baton's kernels.
func check(card cu.Device) error {
	if card.Err != nil {
		return fmt.Errorf("NVIDIA's driver cannot describe the card: %w", card.Err)
	}
	if card.Capability >= oldestCapability {
		return nil
	}
	return fmt.Errorf("the %s has compute capability %.1f, and the CUDA kernels need %.1f: use it through OpenCL",
		card.Name, float64(card.Capability)/10, float64(oldestCapability)/10)
}

func name(ordinal int) string { return fmt.Sprintf("cuda:%d", ordinal) }

// Open returns a driver for a card that [List] gives.
func Open(ordinal int) (devices.Driver, error) {
	cards, err := find()
	if err != nil {
		return nil, err
	}
	if ordinal < 0 || ordinal >= len(cards) {
		return nil, fmt.Errorf("there is no %s: the last CUDA device is %s", name(ordinal), name(len(cards)-1))
	}
	if err := check(cards[ordinal]); err != nil {
		return nil, err
	}
	context, err := cards[ordinal].Retain()
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", name(ordinal), classify(err))
	}
	return open(ordinal, cards[ordinal], context)
}

// OpenCurrent returns a driver that works in the calling thread's current context, for a program
// that has made its own. The context must last until every system is closed.
func OpenCurrent() (devices.Driver, error) {
	cards, err := find()
	if err != nil {
		return nil, err
	}
	context, ordinal, err := cu.Current(cards)
	if err != nil {
		return nil, fmt.Errorf("finding the thread's CUDA context: %w", err)
	}
	if err := check(cards[ordinal]); err != nil {
		return nil, err
	}
	return open(ordinal, cards[ordinal], context)
}

// open takes over a reference to a context.
func open(ordinal int, card cu.Device, context cu.Context) (devices.Driver, error) {
	d, err := openDevice(card, context)
	if err != nil {
		return nil, fmt.Errorf("opening %s: %w", name(ordinal), classify(err))
	}
	free, err := context.FreeMemory()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("opening %s: %w", name(ordinal), classify(err)), d.Close())
	}
	return base.New(messages.DeviceInfo{
		Name: name(ordinal), Model: card.Name, Target: d.target, Memory: free, MaxBuffer: card.Memory, Queues: queueCount,
		Peers: "cuda", // all cards share one address space, and the driver picks the path between two
	}, d), nil
}

type device struct {
	card      cu.Device
	context   cu.Context
	target    kernels.Target
	modules   *base.Programs[cu.Module]
	functions sync.Map // from base.Entry to cu.Function
	peers     sync.Map // holds each cu.Peer to which access has been asked for
	queues    []*queue
	pollers   pollers

	buffers map[uintptr]bool
	pins    *pinning.Pins
}

func openDevice(card cu.Device, context cu.Context) (d *device, err error) {
	d = &device{card: card, context: context, buffers: map[uintptr]bool{}, target: kernels.Target{
		Backend: kernels.CUDA, Units: card.Processors, MaxThreads: card.MaxThreads,
		MaxSharedBytes: card.MaxSharedBytes, UnitSharedBytes: card.ProcessorSharedBytes, NVIDIA: true,
	}}
	d.modules = base.NewPrograms(d.load, lasting)
	if d.pins, err = pinning.New(d.lock, queueCount); err != nil {
		return nil, errors.Join(err, context.Release())
	}
	d.pollers = startPollers(context)
	if err := context.Do(d.makeQueues); err != nil {
		return nil, errors.Join(err, d.Close())
	}
	return d, nil
}

func (d *device) makeQueues(t *cu.Thread) error {
	for index := range queueCount {
		q := newQueue(d, d.pins.Area(index))
		d.queues = append(d.queues, q)
		if err := q.open(t); err != nil {
			return err
		}
	}
	return nil
}

func (d *device) Start(job *base.Job) {
	q := d.queues[job.Queue]
	q.job = job
	d.pollers.hand(q)
}

func (d *device) Close() error {
	d.pollers.stop()
	for _, q := range d.queues {
		q.worker.Close()
	}
	err := errors.Join(d.context.Do(d.destroy), d.pins.Close(), d.context.Release())
	if errors.Is(classify(err), devices.ErrLost) {
		return nil // another user has spoilt the context, and all in it is gone already
	}
	return err
}

// destroy frees everything by name, since the context may live on with other users.
func (d *device) destroy(t *cu.Thread) error {
	var errs []error
	for _, q := range d.queues {
		errs = append(errs, q.destroy(t))
	}
	for address := range d.buffers {
		errs = append(errs, t.Free(address))
	}
	for _, module := range d.modules.All() {
		errs = append(errs, t.Unload(module))
	}
	return errors.Join(errs...)
}

// classify marks the errors that the device actor tells apart.
func classify(err error) error {
	result, ok := errors.AsType[cu.Result](err)
	switch {
	case ok && result == cu.OutOfMemory:
		return fmt.Errorf("%w: %w", devices.ErrOutOfMemory, err)
	case ok && result.Sticky():
		return lost(err)
	}
	return err
}

func lost(err error) error { return fmt.Errorf("%w: %w", devices.ErrLost, err) }
