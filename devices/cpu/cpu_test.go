package cpu_test

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/devices/cpu"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func openThreads(t *testing.T, threads int) devices.Driver {
	driver := cpu.Open(threads)
	t.Cleanup(func() { _ = driver.Close() })
	return driver
}

func submit(driver devices.Driver, queue int, kernel func(kernels.Call), buffers ...messages.Memory) <-chan error {
	done := make(chan error, 1)
	driver.Submit(queue, &messages.Work{Launches: []messages.Launch{{Buffers: buffers, Kernel: &kernels.Kernel{
		Name: "test", Go: func(call kernels.Call) error {
			kernel(call)
			return nil
		},
	}}}}, func(_ messages.Timings, err error) { done <- err })
	return done
}

func TestParallelCoversEachIndexOnce(t *testing.T) {
	driver := openThreads(t, 3)
	for _, n := range []int{0, 1, 2, 255, 256, 257, 10_007} {
		visits := make([]atomic.Int32, 3*n)
		err := <-submit(driver, 0, func(call kernels.Call) {
			call.Parallel(3, func(first, last int) {
				call.Parallel((last-first)*n, func(from, to int) {
					for i := from; i < to; i++ {
						visits[first*n+i].Add(1)
					}
				})
			})
		})
		for i := range visits {
			if err != nil || visits[i].Load() != 1 {
				t.Fatalf("index %d of 3 x %d was visited %d times: %v", i, n, visits[i].Load(), err)
			}
		}
	}
}

// No range ends until all have begun, so with fewer threads this would never finish.
func TestOneLaunchHasEveryThread(t *testing.T) {
	const threads = 5
	var begun sync.WaitGroup
	begun.Add(threads)
	if err := <-submit(openThreads(t, threads), 0, func(call kernels.Call) {
		call.Parallel(threads, func(int, int) {
			begun.Done()
			begun.Wait()
		})
	}); err != nil {
		t.Fatal(err)
	}
}

func TestManyLaunchesShareTheThreads(t *testing.T) {
	const threads = 4
	driver := openThreads(t, threads)
	var active atomic.Int32
	var results []<-chan error
	for queue := range threads {
		results = append(results, submit(driver, queue, func(call kernels.Call) {
			call.Parallel(1000, func(int, int) {
				if now := active.Add(1); now > threads {
					t.Errorf("%d ranges at once", now)
				}
				runtime.Gosched()
				active.Add(-1)
			})
		}))
	}
	for _, done := range results {
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
}

func TestCancelSkipsTheRangesNotBegun(t *testing.T) {
	const threads, n = 2, 1 << 20
	driver := openThreads(t, threads)
	begun, gate := make(chan struct{}, n), make(chan struct{})
	var worked atomic.Int64
	done := submit(driver, 0, func(call kernels.Call) {
		call.Parallel(n, func(from, to int) {
			begun <- struct{}{}
			<-gate
			worked.Add(int64(to - from))
		})
		if worked.Load() != n {
			panic("a kernel may trip over what was skipped")
		}
	})
	<-begun
	driver.Cancel(0)
	close(gate)
	if err := <-done; !errors.Is(err, context.Canceled) || worked.Load() > n/100 {
		t.Errorf("%v after %d of %d", err, worked.Load(), n)
	}
}

func TestPanicsOnEveryWorkerAreCaught(t *testing.T) {
	const threads = 3
	driver := openThreads(t, threads)
	var begun sync.WaitGroup
	begun.Add(threads)
	err := <-submit(driver, 0, func(call kernels.Call) {
		call.Parallel(threads, func(int, int) {
			begun.Done()
			begun.Wait()
			panic("planted")
		})
	})
	if caught, ok := errors.AsType[*messages.PanicError](err); !ok || caught.Value != "planted" {
		t.Errorf("got %v", err)
	}
	if err := <-submit(driver, 0, func(kernels.Call) {}); err != nil {
		t.Errorf("afterwards: %v", err)
	}
}

func TestATableIsALaunchBuffer(t *testing.T) {
	var got string
	table := messages.Memory{Table: messages.NewTable([]byte("mask")), Size: 4}
	if err := <-submit(openThreads(t, 1), 0, func(call kernels.Call) { got = string(call.Buffers[0]) }, table); err != nil || got != "mask" {
		t.Errorf("the kernel saw %q: %v", got, err)
	}
}

func TestAKernelsErrorIsWrapped(t *testing.T) {
	planted := errors.New("planted")
	kernel := &kernels.Kernel{Name: "failing", Go: func(kernels.Call) error { return planted }}
	if err := drivertest.Launch(openThreads(t, 1), kernel, nil); !errors.Is(err, planted) {
		t.Errorf("got %v", err)
	}
}
