package cuda_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/cuda"
	"github.com/pixelbaton/baton/devices/opencl"
	cu "github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
)

func TestListSaysWhyThereIsNoCard(t *testing.T) {
	listings, err := cuda.List()
	if (len(listings) == 0) == (err == nil) || (err != nil && !strings.Contains(err.Error(), "NVIDIA") && !strings.Contains(err.Error(), "OpenCL")) {
		t.Errorf("List() = %v, %v", listings, err)
	}
	if _, err := cuda.Open(1000); err == nil {
		t.Error("opened cuda:1000")
	}
}

func TestOpenCurrentNeedsAContext(t *testing.T) {
	open(t)
	if _, err := cuda.OpenCurrent(); err == nil || !strings.Contains(err.Error(), "thread's CUDA context") {
		t.Errorf("OpenCurrent(): %v", err)
	}
}

func TestOpenCLGivesACardTheSameIdentity(t *testing.T) {
	open(t)
	cards, _ := cuda.List()
	others, _ := opencl.List()
	t.Log(cards, others)
	if !slices.ContainsFunc(others, func(l devices.Listing) bool { return l.Model == cards[0].Model }) {
		t.Skip("OpenCL does not offer the card")
	}
	if !slices.ContainsFunc(others, func(l devices.Listing) bool { return l.Identity == cards[0].Identity }) {
		t.Error("no OpenCL device has the card's identity")
	}
}

func TestCloseGivesBackTheMemoryOfASharedContext(t *testing.T) {
	open(t) // keeps the context alive
	cards, _ := cuda.List()
	free := func() int64 {
		bytes, err := cu.FreeMemory(cards[0].Ordinal)
		if err != nil {
			t.Fatal(err)
		}
		return bytes
	}
	const size = 256 << 20
	before, driver := free(), open(t)
	if _, err := drivertest.Alloc(driver, driver.Info().MaxBuffer); !errors.Is(err, devices.ErrOutOfMemory) {
		t.Errorf("allocating the whole card: %v, want ErrOutOfMemory", err)
	}
	if _, err := drivertest.Alloc(driver, size); err != nil {
		t.Fatal(err)
	}
	during := free()
	if err := driver.Close(); err != nil {
		t.Fatal(err)
	}
	// Other programs may use the card too, hence the margins.
	if after := free(); before-during < size/2 || before-after > size/2 {
		t.Errorf("free memory went from %d to %d and back to %d", before, during, after)
	}
}
