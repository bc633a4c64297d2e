package photo_test

import (
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
)

func TestAssemblyAgreesWithGo(t *testing.T) {
	if !cpu.X86.HasAVX2 {
		t.Skip("this CPU runs no assembly")
	}
	defer func() { cpu.X86.HasAVX2 = true }()
	driver := drivertest.Open(t, kernels.CPU)
	for _, c := range trials(263, 110, busy) {
		cpu.X86.HasAVX2 = false
		want := run(t, driver, c.input, c.graph...)
		cpu.X86.HasAVX2 = true
		expectSame(t, c.name, run(t, driver, c.input, c.graph...), want)
	}
}
