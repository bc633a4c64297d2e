package drivertest

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func (r *rig) newState() messages.Memory { return r.holding(kernels.AsBytes([]uint32{1})) }

// checkState expects a buffer from newState to have been churned for so many steps.
func (r *rig) checkState(state messages.Memory, steps uint32) {
	r.Helper()
	same(r, "state", kernels.View[uint32](r.content(state)), []uint32{xorshift(1, steps)})
}

func testCancel(r *rig) {
	state := r.newState()
	r.driver.Cancel(0)
	r.do(&messages.Work{Launches: launching(churn, uint32(1), state)})

	done, release := r.stall(0, state)
	r.driver.Cancel(0)
	release()
	if err := await(r, done).err; !errors.Is(err, context.Canceled) {
		r.Errorf("cancelled work: %v", err)
	}
	r.checkState(state, 1)

	// Whichever way the race goes, work that reports success has been done in full.
	for range 100 {
		out := []uint32{0}
		done := start(r.driver, 0, &messages.Work{
			Uploads:   upload(kernels.AsBytes([]uint32{1}), state),
			Launches:  launching(churn, uint32(100), state),
			Readbacks: readback(state, kernels.AsBytes(out)),
		})
		for began, pause := time.Now(), time.Duration(r.random.Uint64()%50_000); time.Since(began) < pause; {
			runtime.Gosched()
		}
		r.driver.Cancel(0)
		if err := await(r, done).err; !errors.Is(err, context.Canceled) {
			r.must(err)
			same(r, "state", out, []uint32{xorshift(1, 100)})
		}
	}
}

func testBadWork(r *rig) {
	state, host := r.newState(), messages.HostMemory(make([]byte, 64))
	for name, bad := range map[string]messages.Transfer{
		"too long":         {From: host, To: state, RowBytes: 5, Rows: 1},
		"past the end":     {From: host, To: state, ToOffset: 2, RowBytes: 3, Rows: 1},
		"before the start": {From: host, To: state, FromOffset: -1, RowBytes: 1, Rows: 1},
		"too many rows":    {From: host, To: state, FromPitch: 2, ToPitch: 2, RowBytes: 1, Rows: 3},
		"no pitch":         {From: host, To: state, RowBytes: 1, Rows: 2},
		"overflowing":      {From: host, To: state, FromPitch: 1 << 62, ToPitch: 1 << 62, RowBytes: 1, Rows: 5},
	} {
		if err := r.try(&messages.Work{Uploads: []messages.Transfer{bad}}); err == nil {
			r.Errorf("a transfer that is %s succeeded", name)
		}
	}
	for _, queue := range []int{-1, r.info.Queues} {
		if err := await(r, start(r.driver, queue, &messages.Work{})).err; err == nil {
			r.Errorf("queue %d took work", queue)
		}
	}
	r.checkState(state, 0)
}

// variant returns churn, with its passes changed.
func variant(change func(*kernels.Pass)) *kernels.Kernel {
	kernel := *churn
	kernel.Passes = func(params any, target kernels.Target) []kernels.Pass {
		passes := churn.Passes(params, target)
		change(&passes[0])
		return passes
	}
	return &kernel
}

func testBadKernels(r *rig) {
	if r.info.Backend == kernels.CPU {
		r.Skip("the CPU runs no passes")
	}
	state := r.newState()
	broken, formless := *churn, *churn
	broken.Program = &kernels.Program{
		Name: "broken", Source: "KERNEL churn() { misspelt(); }", PTX: strings.Replace(ptx, "ret;", "misspelt;", 1),
	}
	formless.Program = nil
	for cause, kernel := range map[string]*kernels.Kernel{
		"misspelt":      &broken, // from the compiler's log
		"no form":       &formless,
		"absent":        variant(func(p *kernels.Pass) { p.Entry = "absent" }),
		"threads":       variant(func(p *kernels.Pass) { p.Threads = [3]int{r.info.MaxThreads, 2} }),
		"shared memory": variant(func(p *kernels.Pass) { p.SharedBytes = r.info.MaxSharedBytes + 1 }),
		"entry churn":   variant(func(p *kernels.Pass) { p.Buffers = []int{0, 0, 0} }),
	} {
		err := r.try(&messages.Work{Launches: launching(kernel, uint32(1), state)})
		if err == nil || !strings.Contains(err.Error(), cause) || errors.Is(err, devices.ErrLost) {
			r.Errorf("want an error that says %q and spares the device, got %v", cause, err)
		}
	}
	r.checkState(state, 0)
}

func testPanics(r *rig) {
	state := r.newState()
	kernel := variant(func(*kernels.Pass) { panic("planted") })
	kernel.Go = func(kernels.Call) error { panic("planted") }
	for name, work := range map[string]*messages.Work{
		"kernel": {Launches: launching(kernel, uint32(1), state)},
		"table":  {Uploads: uploadTable(func() []byte { panic("planted") }, state)},
	} {
		err := r.try(work)
		if caught, ok := errors.AsType[*messages.PanicError](err); !ok || caught.Value != "planted" {
			r.Errorf("a panic in a %s: %v", name, err)
		}
	}
	// A fault must reach Go's signal handler, which a driver's compiler may have replaced.
	r.do(&messages.Work{Launches: launching(churn, uint32(1), state)})
	var null *[]byte
	if _, ok := errors.AsType[*messages.PanicError](r.try(&messages.Work{Uploads: uploadTable(func() []byte { return *null }, state)})); !ok {
		r.Error("a nil dereference was not reported as a panic")
	}
	r.checkState(state, 1)
}

// A long launch is followed by one that fails. Had the failure been reported early, a look from
// another queue would find the first unfinished.
func testFailureDrains(r *rig) {
	state, got := r.newState(), []uint32{0}
	failing := variant(func(p *kernels.Pass) { p.Buffers = []int{0, 0, 0} })
	failing.Go = func(kernels.Call) error { return errors.New("planted") }
	if r.try(&messages.Work{Launches: append(launching(churn, longChurn, state), launching(failing, uint32(1), state)...)}) == nil {
		r.Fatal("the work succeeded")
	}
	r.must(await(r, start(r.driver, r.info.Queues-1, &messages.Work{Readbacks: readback(state, kernels.AsBytes(got))})).err)
	same(r, "state", got, []uint32{xorshift(1, longChurn)})
}

func testClose(r *rig) {
	state, got := r.newState(), []uint32{0}
	done := start(r.driver, 0, &messages.Work{Launches: launching(churn, longChurn, state), Readbacks: readback(state, kernels.AsBytes(got))})
	allocated := make(chan error, 1)
	r.driver.Alloc(1<<20, func(_ messages.Memory, err error) { allocated <- err })
	r.must(r.driver.Close())
	if len(done) == 0 || len(allocated) == 0 {
		r.Fatal("Close returned before all was reported")
	}
	r.must(errors.Join((<-done).err, <-allocated))
	same(r, "state", got, []uint32{xorshift(1, longChurn)})
}

func testLostDevice(r *rig) {
	if !r.info.NVIDIA && r.info.Backend != kernels.CPU {
		r.Skip("only NVIDIA's cards can be made to trap")
	}
	if !InChild(r.TB) {
		return
	}
	host, state := r.pinned(1<<20), r.newState()
	kept := string(host)
	r.do(&messages.Work{Uploads: upload(host, r.alloc(len(host))), Launches: launching(churn, uint32(1), state)})
	r.do(&messages.Work{Launches: launching(fault(0), nil)}) // loading it later would wait for running kernels
	expectLost := func(what string, err error) {
		if !errors.Is(err, devices.ErrLost) {
			r.Errorf("%s: %v, want ErrLost", what, err)
		}
	}
	var stalled <-chan outcome
	var release func()
	if r.info.Queues > 1 {
		stalled, release = r.stall(1, state)
	}
	var running []<-chan outcome
	for queue := 2; queue < r.info.Queues && r.info.NVIDIA; queue++ {
		running = append(running, start(r.driver, queue, &messages.Work{Launches: launching(churn, 10*longChurn, state)}))
	}
	trap := *Trap
	trap.Go = func(kernels.Call) error { return devices.ErrLost } // so that machines with no card try this too
	expectLost("the trap", r.try(&messages.Work{Launches: launching(&trap, nil), Readbacks: readback(state, make([]byte, 4))}))
	if stalled != nil {
		release()
		expectLost("work being issued", await(r, stalled).err)
	}
	for _, done := range running {
		if err := await(r, done).err; err != nil { // it may have ended before the trap began
			expectLost("running work", err)
		}
	}
	expectLost("later work", r.try(&messages.Work{}))
	_, err := Alloc(r.driver, 1)
	expectLost("a later allocation", err)
	Free(r.driver, state)
	Unpin(r.driver, host)
	r.must(r.driver.Close())
	same(r, "host memory", host, []byte(kept))
}

// InChild runs the calling test again in a process of its own. There it returns true. Here it
// returns false once that process has ended, having failed the test if it failed there.
func InChild(t testing.TB) bool {
	t.Helper()
	const variable = "BATON_CHILD_TEST"
	if os.Getenv(variable) == t.Name() {
		return true
	}
	pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	child := exec.CommandContext(ctx, os.Args[0], "-test.v", "-test.run="+pattern)
	child.Env = append(os.Environ(), variable+"="+t.Name())
	output, err := child.CombinedOutput()
	if err == nil && strings.Contains(string(output), "--- SKIP: "+t.Name()+" ") {
		t.Skipf("in a child process:\n%s", output)
	}
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Errorf("in a child process: %v\n%s", err, output)
	}
	return false
}
