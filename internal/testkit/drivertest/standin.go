package drivertest

import (
	"embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices/opencl"
)

//go:embed testdata/*.c
var standIns embed.FS

// A Machine has stand-ins for GPUs, with faults that real ones cannot be made to have.
type Machine struct {
	// CUDA has a card for each of these, separated by commas: "good", "busy" (it cannot be opened),
	// "old-driver" (it takes PTX up to 7.4), "pascal", "mute" (it cannot be described) and "lone" (it
	// has no peer access). With none, the driver does not start. The cards copy, and compute nothing.
	CUDA string

	// OpenCL is "good", "no-doubles" or "nvidia" (which cannot run kernels), for two of PoCL's
	// devices that pass for the first two cards. If it is empty, OpenCL has no device.
	OpenCL string
}

// InChild is as the function [InChild], with the child on the machine. It skips the test without gcc,
// or without PoCL and a loader that takes layers if those are needed.
func (m Machine) InChild(t *testing.T) bool {
	t.Helper()
	if os.Getenv("STANDIN_LOG") != "" {
		if listings, _ := opencl.List(); m.OpenCL != "" && (len(listings) == 0 || !listings[0].GPU) {
			lackStandIns(t, errors.New("this libOpenCL takes no layers, as with the CUDA toolkit's"))
		}
		return true
	}
	folder := t.TempDir()
	vendors := folder
	_, absent := exec.LookPath("gcc")
	if m.OpenCL != "" && absent == nil {
		vendors = "/etc/OpenCL/vendors/pocl.icd"
		_, absent = os.Stat(vendors)
	}
	if absent != nil {
		lackStandIns(t, absent)
	}
	for name, value := range map[string]string{
		"STANDIN_CUDA": m.CUDA, "STANDIN_OPENCL": m.OpenCL, "STANDIN_LOG": filepath.Join(folder, "log"),
		"LD_LIBRARY_PATH": filepath.Dir(build(t, "libcuda.c", filepath.Join(folder, "libcuda.so.1"))),
		"OPENCL_LAYERS":   build(t, "layer.c", filepath.Join(folder, "layer.so")),
		"OCL_ICD_VENDORS": vendors, "OCL_ICD_FILENAMES": "", "POCL_DEVICES": "pthread pthread",
	} {
		t.Setenv(name, value)
	}
	return InChild(t)
}

func lackStandIns(t *testing.T, cause error) {
	t.Helper()
	if required("stand-ins") {
		t.Fatalf("BATON_REQUIRE names stand-ins: %v", cause)
	}
	t.Skip(cause)
}

func build(t *testing.T, source, library string) string {
	t.Helper()
	text, err := standIns.Open("testdata/" + source)
	if err != nil {
		t.Fatal(err)
	}
	gcc := exec.CommandContext(t.Context(), "gcc", "-shared", "-fPIC", "-x", "c", "-", "-o", library)
	gcc.Stdin = text
	if output, err := gcc.CombinedOutput(); err != nil {
		t.Fatalf("compiling %s: %v\n%s", source, err, output)
	}
	return library
}

// Calls returns the lines that a Machine's libraries have noted so far and that begin with any of the
// words, separated by commas.
func Calls(t *testing.T, words ...string) string {
	t.Helper()
	log, err := os.ReadFile(os.Getenv("STANDIN_LOG"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		t.Fatal(err)
	}
	var calls []string
	for line := range strings.Lines(string(log)) {
		if slices.Contains(words, strings.Fields(line)[0]) {
			calls = append(calls, strings.TrimSpace(line))
		}
	}
	return strings.Join(calls, ", ")
}
