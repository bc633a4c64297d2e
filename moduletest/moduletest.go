// Package moduletest checks a module of your own, in one call. Users need it only in their tests.
package moduletest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/sim"
)

// A Case is a module with a picture to try it on.
type Case struct {
	Module modules.Module

	// Input describes the picture. Some 200 pixels a side are enough for tiles, and quick.
	Input modules.Image

	// Fill writes it. The default is seeded noise: floats from 0 to 1, or integers of any value.
	Fill func(buffer []byte)

	// Tolerance is how far a GPU's sample, or a number that it measures, may lie from the CPU's.
	Tolerance float64
}

// The simulator's runs on the case as it is given, and on a batch of several frames made from it.
const simulatedRuns, simulatedBatchRuns = 60, 20

// Check fails the test unless, on each CUDA and OpenCL device of this machine, the module gives the
// CPU's picture and values, and gives in tiles what it gives whole. Its Go form must give the same in a region,
// take no memory beyond what its plan declares, and pass the simulator; that needs no GPU.
//
// A batch of several frames must give what its frames give one by one. Check makes such a batch of an
// Input of one frame, unless that is packed or the module's Output or Plan refuses several.
func Check(t testing.TB, c Case) {
	t.Helper()
	if c.Fill == nil {
		c.Fill = noise(c.Input.Sample)
	}
	c.check(t, "", simulatedRuns)
	if c.Input.Frames > 1 || !c.divisible() {
		return
	}
	several := c.several()
	if err := several.refusal(); err != nil {
		t.Logf("not checked on several frames: %v", err)
		return
	}
	several.check(t, fmt.Sprintf(", in a batch of %d frames", several.Input.Frames), simulatedBatchRuns)
}

func (c *Case) check(t testing.TB, how string, runs int) {
	t.Helper()
	want, err := c.onCPU(t.Context())
	if err != nil {
		t.Fatalf("on the CPU%s: %v", how, err)
	}
	sim.Test(t, sim.Subject{Graph: []modules.Module{c.Module}, Input: func(int) *messages.Batch { return c.batch() }, Runs: runs})
	for _, backend := range baton.Backends()[1:] {
		if backend.Err != nil {
			t.Logf("not checked on %s: %v", backend.Name, backend.Err)
		}
		for _, device := range backend.Devices {
			if err := c.onGPU(t, device.Name, want); err != nil {
				t.Fatalf("on %s%s: %v", device.Name, how, err)
			}
		}
	}
}

func (c *Case) batch() *messages.Batch {
	return &messages.Batch{Image: c.Input, Fill: func(buffer []byte) []error {
		c.Fill(buffer)
		return nil
	}}
}

func (c *Case) onCPU(ctx context.Context) (o outcome, err error) {
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		return o, err
	}
	defer func() { err = errors.Join(err, system.Close()) }()
	if o, err = c.run(ctx, system); err != nil {
		return o, err
	}
	return o, errors.Join(c.checkRegion(ctx, system, o), c.checkFrames(ctx, system, o), c.checkHeap(ctx, system, o))
}

// checkHeap finds a Go form that makes buffers of its own, which no budget would count. It takes
// the least of a few runs, as other goroutines allocate too.
func (c *Case) checkHeap(ctx context.Context, system *baton.System, first outcome) error {
	const engineBytes = 64 << 10
	least, allowed := int64(math.MaxInt64), engineBytes+first.inputBytes/4
	for range 3 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if err := c.stream(ctx, system, []*messages.Batch{c.batch()}, func(*baton.Result) {}); err != nil {
			return err
		}
		runtime.ReadMemStats(&after)
		least = min(least, int64(after.TotalAlloc-before.TotalAlloc))
	}
	if least > allowed {
		return fmt.Errorf("allocates %d bytes that its plan does not declare: take them from Step.Scratch", least)
	}
	return nil
}

func (c *Case) onGPU(t testing.TB, device string, want outcome) (err error) {
	system, err := baton.Start(baton.WithDevices(device))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, system.Close()) }()
	whole, err := c.run(t.Context(), system)
	switch {
	case err != nil:
		return err
	case whole.fallback != nil:
		return whole.fallback
	case !whole.onGPU:
		t.Logf("not checked on %s, for which the module has no kernel", device)
		return nil
	}
	if err := whole.matches(want, c.Tolerance); err != nil {
		return fmt.Errorf("differs from the CPU: %w", err)
	}
	usage, err := system.Usage()
	// The engine tiles neither a batch of several frames nor a step that measures.
	if err != nil || !c.traits().Tiles || c.Input.Frames > 1 || whole.samples == nil || len(whole.values) > 0 {
		return err
	}
	return c.inTiles(t.Context(), system, whole, usage[1].Peak/3)
}

func (c *Case) inTiles(ctx context.Context, system *baton.System, whole outcome, budget int64) error {
	if err := system.SetDeviceMemory(budget); err != nil {
		return err
	}
	tiled, err := c.run(ctx, system)
	switch {
	case err != nil:
		return err
	case tiled.tiles == 0:
		return fmt.Errorf("does not tile in a third of its memory, so give it a larger picture: %w", tiled.fallback)
	}
	if err := tiled.matches(whole, 0); err != nil {
		return fmt.Errorf("differs in %d tiles from the whole: %w", tiled.tiles, err)
	}
	return nil
}
