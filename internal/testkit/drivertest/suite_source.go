package drivertest

import (
	"errors"
	"regexp"
	"strings"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/sys/library"
	"github.com/pixelbaton/baton/kernels"
)

// fromSource returns a kernel whose program is the given source, with no PTX.
func fromSource(kernel *kernels.Kernel, source string) *kernels.Kernel {
	changed := *kernel
	changed.Program = &kernels.Program{Name: "mine", Source: source}
	return &changed
}

func (r *rig) skipWithoutCompiler(err error) {
	if r.info.Backend == kernels.CPU {
		r.Skip("the CPU compiles nothing")
	}
	if errors.Is(err, library.ErrMissing) && !required("nvrtc") {
		r.Skip(err)
	}
}

// The source is as an editor on Windows saves it.
func testSourceAlone(r *rig) {
	kernel := fromSource(arithmetic, "\uFEFF"+strings.ReplaceAll(source, "\n", "\r\n")+"// no newline")
	r.skipWithoutCompiler(Launch(r.driver, kernel, uint32(0), make([]byte, 4)))
	checkFloats(r, kernel)
}

func testCompilerMessage(r *rig) {
	err := Launch(r.driver, fromSource(churn, "KERNEL churn() {\n\n  int x = misspelt;\n}"), uint32(1), make([]byte, 4))
	r.skipWithoutCompiler(err)
	if err == nil || !regexp.MustCompile(`mine(:3:|\(3\)).*misspelt`).MatchString(err.Error()) || !errors.Is(err, devices.ErrCompile) {
		r.Errorf("want an error that names line 3 and spares the device, got %v", err)
	}
}
