package main

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/drivertest"
)

func TestCommandsSayThatOpenCLTookACardAndSpotsRunWithoutDoubles(t *testing.T) {
	input := smallDataSet(t)
	if !(drivertest.Machine{CUDA: "old-driver,busy", OpenCL: "no-doubles"}).InChild(t) {
		return
	}
	notices := []string{"used by OpenCL, as opencl:0: device cuda:0", "CUDA error 222", "used by OpenCL, as opencl:1: device cuda:1"}
	batonLine(t, "devices").ends(exitDone, notices...)

	const frames = "frames --json --spots --checksum "
	want := batonLine(t, frames+input+" --device cpu").ends(exitDone).lines()
	run := batonLine(t, frames+input).ends(exitDone, append(notices, "needs doubles")...)
	got := run.lines()
	for _, line := range slices.Concat(got, want) {
		delete(line, "device")
	}
	if len(got) == 0 || !reflect.DeepEqual(got, want) || strings.Contains(run.stderr.String(), "out of use") {
		t.Errorf("got %v, want %v\n%s", got, want, &run.stderr)
	}
}
