// Package drivertest checks that a driver keeps the promises of [devices.Driver], and runs kernels
// on every back end for their own tests.
//
// Tests skip a back end that has no device. They fail instead if the environment variable
// BATON_REQUIRE names it, as in BATON_REQUIRE=opencl,cuda. The same goes for nvrtc, and for
// stand-ins, which need gcc.
package drivertest

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/cpu"
	"github.com/pixelbaton/baton/devices/cuda"
	"github.com/pixelbaton/baton/devices/opencl"
	"github.com/pixelbaton/baton/kernels"
)

// Each runs a subtest for each back end, with a fresh driver.
func Each(t *testing.T, test func(t *testing.T, driver devices.Driver)) {
	t.Helper()
	for _, backend := range []kernels.Backend{kernels.CPU, kernels.OpenCL, kernels.CUDA} {
		t.Run(string(backend), func(t *testing.T) { test(t, Open(t, backend)) })
	}
}

// Drivers returns a fresh driver for each back end that has a device, the CPU's first.
// They are closed when the test ends.
func Drivers(t testing.TB) []devices.Driver {
	t.Helper()
	var drivers []devices.Driver
	for _, backend := range []kernels.Backend{kernels.CPU, kernels.OpenCL, kernels.CUDA} {
		if driver, absent := open(t, backend); absent == nil {
			drivers = append(drivers, driver)
		} else {
			t.Logf("leaving out %s: %v", backend, absent)
		}
	}
	return drivers
}

// Open returns a fresh driver for a back end's first GPU, or else its first device, and skips the
// test if there is none. The driver is closed when the test ends.
func Open(t testing.TB, backend kernels.Backend) devices.Driver {
	t.Helper()
	driver, absent := open(t, backend)
	if absent != nil {
		t.Skip(absent)
	}
	return driver
}

func open(t testing.TB, backend kernels.Backend) (driver devices.Driver, absent error) {
	t.Helper()
	switch backend {
	case kernels.OpenCL:
		driver, absent = openFirst(t, opencl.List, opencl.Open)
	case kernels.CUDA:
		driver, absent = openFirst(t, cuda.List, cuda.Open)
	default:
		driver = cpu.Open(0)
	}
	if absent != nil {
		if required(string(backend)) {
			t.Fatalf("BATON_REQUIRE names %s: %v", backend, absent)
		}
		return nil, absent
	}
	t.Cleanup(func() {
		if err := driver.Close(); err != nil {
			t.Errorf("closing %s: %v", backend, err)
		}
	})
	return driver, nil
}

func required(name string) bool {
	return strings.Contains(strings.ToLower(os.Getenv("BATON_REQUIRE")), name)
}

func openFirst(t testing.TB, list func() ([]devices.Listing, error), open func(int) (devices.Driver, error)) (devices.Driver, error) {
	t.Helper()
	listings, absent := list()
	if absent != nil {
		return nil, absent
	}
	first := max(slices.IndexFunc(listings, func(l devices.Listing) bool { return l.GPU }), 0)
	driver, err := open(listings[first].Ordinal)
	if err != nil {
		t.Fatal(err)
	}
	return driver, nil
}
