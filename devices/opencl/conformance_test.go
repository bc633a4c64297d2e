package opencl_test

import (
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
)

func open(t testing.TB) devices.Driver { return drivertest.Open(t, kernels.OpenCL) }

func TestConformance(t *testing.T) { drivertest.Run(t, open) }

func BenchmarkDriver(b *testing.B) { drivertest.Benchmark(b, open) }
