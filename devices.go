package baton

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/pixelbaton/baton/actors"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/cpu"
	"github.com/pixelbaton/baton/devices/cuda"
	"github.com/pixelbaton/baton/devices/opencl"
	"github.com/pixelbaton/baton/kernels"
)

// A Backend is a way to run kernels, with its devices on this machine.
type Backend struct {
	Name    kernels.Backend
	Devices []devices.Listing

	// Err says why it has no device.
	Err error
}

// Backends lists the devices of this machine without opening a GPU: the CPU, then CUDA's, then OpenCL's.
func Backends() []Backend {
	host := cpu.Open(1)
	info := host.Info()
	backends := []Backend{
		{Name: kernels.CPU, Devices: []devices.Listing{{Name: info.Name, Model: info.Model, Memory: info.Memory}}, Err: host.Close()},
		{Name: kernels.CUDA},
		{Name: kernels.OpenCL},
	}
	var listing sync.WaitGroup
	listing.Go(func() { backends[1].Devices, backends[1].Err = cuda.List() })
	backends[2].Devices, backends[2].Err = opencl.List()
	listing.Wait()
	return backends
}

// openDevices returns the CPU and then the GPUs, each with its budget.
func (s *settings) openDevices() ([]actors.Device, error) {
	if s.deviceMemory < 0 || s.hostMemory < 0 || s.threads < 0 {
		return nil, errors.New("a memory budget or a number of threads cannot be negative")
	}
	gpus, useCPU, err := s.openGPUs()
	if err != nil {
		for _, driver := range gpus {
			err = errors.Join(err, driver.Close())
		}
		return nil, err
	}
	host := cpu.Open(s.threads)
	all := []actors.Device{{
		Name: string(kernels.CPU), Driver: host, Standby: !useCPU && len(gpus) > 0,
		Budget: cmp.Or(s.hostMemory, host.Info().Memory/2),
	}}
	total, seen := map[string]int64{}, map[string]int{}
	for _, driver := range gpus {
		total[driver.Info().Name]++
	}
	for _, driver := range gpus {
		info := driver.Info()
		name := info.Name
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, seen[name])
		}
		all = append(all, actors.Device{Name: name, Driver: driver, Budget: cmp.Or(s.deviceMemory, info.Memory/10*9/total[info.Name])})
	}
	return all, nil
}

func (s *settings) openGPUs() (gpus []devices.Driver, useCPU bool, err error) {
	gpus, names := s.drivers, s.names
	if len(names)+len(gpus) == 0 {
		names = []string{"auto"}
	}
	for _, name := range names {
		switch name = strings.ToLower(strings.TrimSpace(name)); name {
		case string(kernels.CPU):
			useCPU = true
		case "auto":
			gpus = append(gpus, s.openEveryCard()...)
		default:
			driver, err := openGPU(name)
			if err != nil {
				return gpus, false, err
			}
			gpus = append(gpus, driver)
		}
	}
	return gpus, useCPU, nil
}

func openGPU(name string) (devices.Driver, error) {
	backend, number, numbered := strings.Cut(name, ":")
	open := map[kernels.Backend]func(int) (devices.Driver, error){kernels.CUDA: cuda.Open, kernels.OpenCL: opencl.Open}[kernels.Backend(backend)]
	ordinal, err := strconv.Atoi(number)
	if open == nil || numbered && (err != nil || ordinal < 0) {
		return nil, fmt.Errorf("%q is %w: use auto, cpu, cuda[:N] or opencl[:N]", name, ErrDeviceName)
	}
	driver, err := open(ordinal)
	if err != nil {
		return nil, fmt.Errorf("device %s: %w", name, err)
	}
	return driver, nil
}

func namesOf(all []actors.Device) (names []string) {
	for _, device := range all {
		names = append(names, device.Name)
	}
	return names
}

const (
	// A batch for a GPU hides the cost of its launches, and holds two frames of a 16M detector.
	// One for the CPU need only hide that of its messages.
	gpuBatchPixels, cpuBatchPixels = 36 << 20, 2 << 20

	// A batch is given no more than one pixel for so many bytes of a budget, so that several fit.
	budgetPerPixel = 32

	// Beyond so many readers, the page cache gives no more.
	maxReaders = 16
)

// windowFor returns how many runs keep the devices and the source's readers busy, and how large each should be.
func windowFor(all []actors.Device) (window, batchPixels int) {
	window, batchPixels = min(all[0].Driver.Info().Queues, maxReaders)+2, cpuBatchPixels
	for _, gpu := range all[1:] {
		queues := gpu.Driver.Info().Queues
		if window, batchPixels = window+queues, gpuBatchPixels; spreads(len(all) - 1) {
			window += queues / 2 // to last through a garbage collection
		}
	}
	for _, device := range all {
		batchPixels = min(batchPixels, int(device.Budget/budgetPerPixel))
	}
	return window, max(batchPixels, 1)
}
