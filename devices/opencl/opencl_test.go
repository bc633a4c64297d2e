package opencl_test

import (
	"os"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pixelbaton/baton/devices/opencl"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
)

func TestListSaysWhatToInstall(t *testing.T) {
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	t.Setenv("OCL_ICD_FILENAMES", "")
	if !drivertest.InChild(t) {
		return
	}
	if listings, err := opencl.List(); err == nil || !strings.Contains(err.Error(), "Debian package") {
		t.Errorf("List() = %v, %v", listings, err)
	}
}

func TestOpenRefusesAnAbsentDevice(t *testing.T) {
	open(t)
	if _, err := opencl.Open(1000); err == nil || !strings.Contains(err.Error(), "opencl:1000") {
		t.Errorf("Open(1000): %v", err)
	}
}

// The LLVM in PoCL installs signal handlers of its own.
func TestSignalsStillReachGo(t *testing.T) {
	driver := open(t)
	if !drivertest.InChild(t) {
		return
	}
	kernel := &kernels.Kernel{
		Name: "nothing", Program: &kernels.Program{Name: "nothing", Source: "KERNEL nothing() {}"},
		Passes: func(any, kernels.Target) []kernels.Pass { return []kernels.Pass{{Entry: "nothing"}} },
	}
	if err := drivertest.Launch(driver, kernel, nil); err != nil {
		t.Fatal(err)
	}
	for _, sent := range []syscall.Signal{syscall.SIGUSR1, syscall.SIGINT, syscall.SIGTERM} {
		received := make(chan os.Signal, 1)
		signal.Notify(received, sent)
		if err := syscall.Kill(os.Getpid(), sent); err != nil {
			t.Fatal(err)
		}
		select {
		case <-received:
		case <-time.After(10 * time.Second):
			t.Fatalf("%v never arrived", sent)
		}
	}
}
