package photo_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/photo"
	"github.com/pixelbaton/baton/sim"
)

// A tripped driver is a real one that calls trip at its nth allocation or piece of work, which fails if trip does.
type tripped struct {
	devices.Driver
	n           int64
	trip        func() error
	calls, held atomic.Int64
}

func (d *tripped) call() error {
	if d.calls.Add(1) == d.n {
		return d.trip()
	}
	return nil
}

func (d *tripped) Alloc(size int64, done func(messages.Memory, error)) {
	if err := d.call(); err != nil {
		done(messages.Memory{}, err)
		return
	}
	d.held.Add(1)
	d.Driver.Alloc(size, done)
}

func (d *tripped) Free(memory messages.Memory, done func()) {
	d.held.Add(-1)
	d.Driver.Free(memory, done)
}

func (d *tripped) Submit(queue int, work *messages.Work, done func(messages.Timings, error)) {
	if err := d.call(); err != nil {
		done(messages.Timings{}, err)
		return
	}
	d.Driver.Submit(queue, work, done)
}

// Close leaves the real driver open for the next system.
func (*tripped) Close() error { return nil }

// A drill is one system on a tripped driver, with a photo and its right picture.
type drill struct {
	*testing.T
	driver   *tripped
	system   *baton.System
	editor   *baton.Editor
	in, want picture
}

// drillGraph has an overlap, a change of size, conversions and a blend. In drillBudget, some of its steps need tiles.
var drillGraph = []modules.Module{
	photo.Levels{}, photo.Demosaic{}, photo.Resize{Scale: 0.7},
	modules.Node{Module: photo.Sharpen{}, Blend: photo.Blend{Mask: photo.Mask{Shape: "ellipse"}}}, photo.Encode{},
}

const drillBudget = 256 << 10

func (d *drill) render(ctx context.Context) error {
	result, err := d.editor.Render(ctx, d.in.batch("photo"), baton.View{}, drillGraph...)
	if err == nil {
		defer result.Release()
		expect(d, d.driver.n, picture{result.Output.Image, result.Output.Bytes}, tolerance(d.want), d.want.at)
	}
	return err
}

// atEveryCall runs a drill for each call that a render makes of a GPU, and then looks for leaks.
func atEveryCall(t *testing.T, test func(d *drill)) {
	in := shoot(usualCamera("RGGB"), 110, 84, busy)
	want := run(t, drivertest.Open(t, kernels.CPU), in, drillGraph...)
	eachGPU(t, func(t *testing.T, backend kernels.Backend) {
		gpu := drivertest.Open(t, backend)
		for n := int64(1); ; n++ {
			d := &drill{T: t, driver: &tripped{Driver: gpu, n: n}, in: in, want: want}
			var err error
			d.system, err = baton.Start(baton.WithDriver(d.driver), baton.WithDeviceMemory(drillBudget))
			must(t, err)
			d.editor, err = d.system.Editor(baton.Interactive)
			must(t, err)
			test(d)
			_, err = d.system.Flush()
			if held := d.driver.held.Load(); held != 0 {
				t.Errorf("call %d: %d buffers are left", n, held)
			}
			must(t, errors.Join(err, d.system.Close()))
			if d.driver.calls.Load() < n {
				t.Log(n-1, "calls")
				return
			}
		}
	})
}

func TestAnyFailedCallGivesTheSamePixels(t *testing.T) {
	atEveryCall(t, func(d *drill) {
		d.driver.trip = func() error { return errors.New("tripped") }
		must(d, d.render(d.Context()))
	})
}

func TestABudgetCutAtAnyCallGivesTheSamePixels(t *testing.T) {
	atEveryCall(t, func(d *drill) {
		d.driver.trip = func() error { return d.system.SetDeviceMemory(drillBudget / 2) }
		must(d, d.render(d.Context()))
	})
}

func TestAfterAnAbortAtAnyCallTheNextRenderIsClean(t *testing.T) {
	atEveryCall(t, func(d *drill) {
		ctx, cancel := context.WithCancel(d.Context())
		defer cancel()
		d.driver.trip = func() error { cancel(); return nil }
		if err := d.render(ctx); err != nil && !errors.Is(err, context.Canceled) {
			d.Errorf("call %d: %v", d.driver.n, err)
		}
		must(d, d.render(d.Context()))
	})
}

func TestANewerRenderAbortsTheOlder(t *testing.T) {
	superseded := 0
	atEveryCall(t, func(d *drill) {
		var newer sync.WaitGroup
		d.driver.trip = func() error {
			newer.Go(func() {
				if err := d.render(d.Context()); err != nil {
					d.Errorf("call %d: the newer: %v", d.driver.n, err)
				}
			})
			return nil
		}
		if err := d.render(d.Context()); errors.Is(err, baton.ErrSuperseded) {
			superseded++
		} else if err != nil {
			d.Errorf("call %d: the older: %v", d.driver.n, err)
		}
		if newer.Wait(); d.driver.calls.Load() < d.driver.n && superseded == 0 {
			d.Error("no render was aborted")
		}
	})
}

func TestEveryBudgetGivesTheSamePixels(t *testing.T) {
	in := shoot(usualCamera("X-Trans"), 160, 120, busy)
	eachGPU(t, func(t *testing.T, backend kernels.Backend) {
		system, graph := systemOn(t, backend), photo.Default(photo.Choices{})
		editor, err := system.Editor(baton.Interactive)
		must(t, err)
		whole, _ := render(t, editor, in.batch(""), baton.View{}, graph...)
		for budget := int64(2 << 20); ; budget = budget / 2 {
			must(t, system.SetDeviceMemory(budget))
			got, steps := render(t, editor, in.batch(""), baton.View{}, graph...)
			i := slices.IndexFunc(steps, func(step baton.Report) bool { return step.Fallback != nil })
			if i < 0 {
				expectSame(t, budget, got, whole)
				continue
			}
			expect(t, budget, got, tolerance(whole), whole.at)
			if cause := steps[i].Fallback; cause.Need <= cause.Limit || cause.Limit > budget {
				t.Errorf("in %d bytes: %v", budget, cause)
			}
			return
		}
	})
}

func TestEveryModuleInTheSimulator(t *testing.T) {
	for _, sensor := range []string{"GBRG", "X-Trans"} {
		sim.Test(t, sim.Subject{Graph: everyModule(), Runs: 10, Input: func(number int) *messages.Batch {
			in := shoot(usualCamera(sensor), 30, 24, func(x, y, c int) float64 { return busy(x+number, y, c) })
			return &messages.Batch{Image: in.Image, Fill: func(buffer []byte) []error {
				copy(buffer, in.data)
				return nil
			}}
		}})
	}
}
