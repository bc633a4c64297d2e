package cuda_test

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/cuda"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func openCard(t *testing.T, ordinal int) devices.Driver {
	t.Helper()
	driver, err := cuda.Open(ordinal)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = driver.Close() })
	return driver
}

func alloc(t *testing.T, driver devices.Driver, size int64) messages.Memory {
	t.Helper()
	memory, err := drivertest.Alloc(driver, size)
	if err != nil {
		t.Fatal(err)
	}
	return memory
}

func upload(t *testing.T, driver devices.Driver, transfers ...messages.Transfer) {
	t.Helper()
	if _, err := drivertest.Submit(driver, 0, &messages.Work{Uploads: transfers}); err != nil {
		t.Fatal(err)
	}
}

func kernelOf(ptx, entry string) *kernels.Kernel {
	return &kernels.Kernel{
		Name: "mine", Program: &kernels.Program{Name: "mine", PTX: ptx},
		Passes: func(any, kernels.Target) []kernels.Pass { return []kernels.Pass{{Entry: entry}} },
	}
}

func TestPeerAccessComesOnceBeforeTheFirstCopy(t *testing.T) {
	if !(drivertest.Machine{CUDA: "good,good,lone"}).InChild(t) {
		return
	}
	want, first := []byte("pixels"), openCard(t, 0)
	source := alloc(t, first, 6)
	upload(t, first, messages.TransferAll(messages.HostMemory(want), source))
	for _, ordinal := range []int{0, 1, 2} {
		driver, got := openCard(t, ordinal), make([]byte, 6)
		memory := alloc(t, driver, 6)
		upload(t, driver, messages.TransferAll(source, memory))
		upload(t, driver, messages.TransferAll(source, memory), messages.TransferAll(memory, messages.HostMemory(got)))
		if !bytes.Equal(got, want) {
			t.Errorf("card %d has %q", ordinal, got)
		}
	}
	const calls = "copy on 0, copy on 0, enable 0 from 1, copy on 1, copy on 1, enable 0 from 2, copy on 2, copy on 2"
	if got := drivertest.Calls(t, "enable", "copy"); got != calls {
		t.Errorf("the calls were %s", got)
	}
}

// checkPitch takes three rows up to the card, across it and down, with that pitch on the card.
func checkPitch(t *testing.T, driver devices.Driver, pitch int64) {
	t.Helper()
	const want = "abc..def..ghi"
	first, second, got := alloc(t, driver, 2*pitch+10), alloc(t, driver, 2*pitch+10), []byte(".............")
	upload(t, driver,
		messages.Transfer{From: messages.HostMemory([]byte("abc-def-ghi")), FromPitch: 4, To: first, ToOffset: 1, ToPitch: pitch, RowBytes: 3, Rows: 3},
		messages.Transfer{From: first, FromOffset: 1, FromPitch: pitch, To: second, ToOffset: 7, ToPitch: pitch, RowBytes: 3, Rows: 3},
		messages.Transfer{From: second, FromOffset: 7, FromPitch: pitch, To: messages.HostMemory(got), ToPitch: 5, RowBytes: 3, Rows: 3})
	last := make([]byte, 3)
	upload(t, driver, messages.Transfer{From: second, FromOffset: 7 + 2*pitch, To: messages.HostMemory(last), RowBytes: 3, Rows: 1})
	if string(got) != want || string(last) != "ghi" {
		t.Errorf("with a pitch of %d the rows are %q, and the last is %q", pitch, got, last)
	}
}

func TestOnlyARectangleOverThePitchLimitIsSplit(t *testing.T) {
	if !(drivertest.Machine{CUDA: "good"}).InChild(t) {
		return
	}
	checkPitch(t, openCard(t, 0), 4096)
	checkPitch(t, openCard(t, 0), 4097)
	if got := drivertest.Calls(t, "rectangle"); got != "rectangle, rectangle, rectangle" {
		t.Errorf("the calls were %s", got)
	}
}

// Cards state a limit of 2³¹ − 1.
func TestARealCardTakesAnyPitch(t *testing.T) {
	driver := open(t)
	if driver.Info().Memory < 10<<30 {
		t.Skip("the card has too little memory")
	}
	checkPitch(t, driver, 1<<31+256)
}

// The first list has the codes of which cuda.h 13.2 says that the context or process cannot go on.
func TestOnlyAStickyErrorLosesTheCard(t *testing.T) {
	if !(drivertest.Machine{CUDA: "good"}).InChild(t) {
		return
	}
	for sticky, codes := range map[bool][]int{
		true:  {226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911},
		false: {1, 2, 400, 701, 720, 801},
	} {
		for _, code := range codes {
			driver := openCard(t, 0)
			err := drivertest.Launch(driver, kernelOf(".version 8.0", fmt.Sprint(code)), nil)
			_, later := drivertest.Alloc(driver, 1)
			if err == nil || errors.Is(err, devices.ErrLost) != sticky || errors.Is(later, devices.ErrLost) != sticky {
				t.Errorf("code %d gives %v, and later %v", code, err, later)
			}
		}
	}
}

func TestALoadIsTriedAgainOnlyIfMemoryWasShort(t *testing.T) {
	if !(drivertest.Machine{CUDA: "good,good"}).InChild(t) {
		return
	}
	for ordinal, c := range []struct {
		ptx  string
		want error
	}{{".version 8.5", devices.ErrCompile}, {"error 2", devices.ErrOutOfMemory}} {
		driver, kernel := openCard(t, ordinal), kernelOf(c.ptx, "run")
		for range 2 {
			if err := drivertest.Launch(driver, kernel, nil); !errors.Is(err, c.want) {
				t.Errorf("%s: %v, want %v", c.ptx, err, c.want)
			}
		}
	}
	if got := drivertest.Calls(t, "load"); got != "load on 0, load on 1, load on 1" {
		t.Errorf("the calls were %s", got)
	}
}

func TestPartsTakeOneEventBetweenThem(t *testing.T) {
	if !(drivertest.Machine{CUDA: "good"}).InChild(t) {
		return
	}
	driver, launch, recorded := openCard(t, 0), messages.Launch{Kernel: kernelOf(".version 8.0", "entry")}, 0
	for _, c := range []struct {
		parts  []int
		events int
	}{{nil, 2}, {[]int{6}, 2}, {[]int{0, 1, 0, 3, 2, 0}, 4}, {[]int{4, 2}, 3}} {
		work := &messages.Work{Launches: []messages.Launch{launch, launch, launch, launch, launch, launch}}
		for _, launches := range c.parts {
			work.Parts = append(work.Parts, messages.Part{Launches: launches, Kernels: time.Hour})
		}
		if timings, err := drivertest.Submit(driver, 0, work); err != nil || timings.Kernels != 6*time.Millisecond {
			t.Fatal(timings, err)
		}
		for i, part := range work.Parts {
			if part.Kernels != time.Duration(part.Launches)*time.Millisecond {
				t.Errorf("part %d of %v took %v", i, c.parts, part.Kernels)
			}
		}
		events := strings.Count(drivertest.Calls(t, "record"), "record") - recorded
		if recorded += events; events != c.events {
			t.Errorf("the parts %v took %d events, want %d", c.parts, events, c.events)
		}
	}
}
