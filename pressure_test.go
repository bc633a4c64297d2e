package baton_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/internal/sys/cuda"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestEveryBudgetGivesTheSameChecksums(t *testing.T) {
	s := newSeries(515, 300, 24)
	const frameBytes = 515 * 300 * 4
	onEach(t, func(t *testing.T, device string) {
		for budget := int64(256 << 20); budget > frameBytes/4; budget = budget * 2 / 5 {
			system := start(t, baton.WithDevices(device), baton.WithDeviceMemory(budget))
			for _, result := range s.run(t, system, checked...) {
				switch notice := result.Steps[0].Fallback; {
				case budget > 2*frameBytes && (notice != nil || result.Device != device):
					t.Fatalf("with %d bytes, a frame ran on %s: %v", budget, result.Device, notice)
				case budget < frameBytes && (notice == nil || notice.Reason != messages.OverBudget || notice.Limit != budget || notice.Need < frameBytes):
					t.Fatalf("with %d bytes, the notice is %v", budget, notice)
				case result.Steps[1].Fallback != nil:
					t.Fatalf("a module with no kernel for the GPU gives the notice %v", result.Steps[1].Fallback)
				}
			}
			if peak := usage(t, system.Usage)[1].Peak; peak > budget {
				t.Errorf("the peak of %d bytes exceeds the budget of %d", peak, budget)
			}
		}
	}, gpus...)
}

func TestABudgetCutInMidRun(t *testing.T) {
	s := newSeries(515, 300, 4)
	onEach(t, func(t *testing.T, device string) {
		system, seen := start(t, baton.WithDevices(device)), map[string]bool{}
		for result, err := range pipeline(t, system, checked...).Stream(t.Context(), s.endless()) {
			if err != nil {
				t.Fatal(err)
			}
			s.check(t, result)
			if seen[result.Device] = true; result.Frame%40 == 20 {
				_ = system.SetDeviceMemory(2 << 20 >> (result.Frame / 40 * 4))
			}
			if result.Frame == 150 {
				break
			}
		}
		if used := usage(t, system.Usage)[1].Used; !seen[device] || !seen["cpu"] || used != 0 {
			t.Errorf("frames ran on %v, and %d bytes are left on the device", seen, used)
		}
	}, gpus...)
}

func TestASteadyRunAllocatesNothing(t *testing.T) {
	s := newSeries(515, 300, 4)
	onEach(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device))
		const window = 3
		for result, err := range pipeline(t, system, detector.Preprocess{}).Stream(t.Context(), s.endless(), baton.WithWindow(window)) {
			if err != nil {
				t.Fatal(err)
			}
			if s.check(t, result); result.Frame == 300 {
				break
			}
		}
		// A run has at most four buffers in one place, and the input may grow once.
		for _, u := range usage(t, system.Usage) {
			if u.Allocations > 5*window+1 || u.Downloads > 0 || u.Uploads > 301+window+1 {
				t.Errorf("300 frames took %+v", u)
			}
		}
	}, allDevices...)
}

// abortOnce streams until a random moment, and returns how long the abort then took.
func abortOnce(t testing.TB, pipe *baton.Pipeline, s *series, random *rand.Rand, within time.Duration) time.Duration {
	ctx, cancel := context.WithTimeout(t.Context(), time.Duration(random.Int64N(int64(within))))
	defer cancel()
	var last error
	for result, err := range pipe.Stream(ctx, s.endless()) {
		if last = err; err == nil {
			if s.check(t, result); result.Steps[0].Fallback != nil {
				t.Fatalf("an abort gave the notice %v", result.Steps[0].Fallback)
			}
		}
	}
	if !errors.Is(last, context.DeadlineExceeded) {
		t.Fatalf("an aborted stream ends with %v", last)
	}
	deadline, _ := ctx.Deadline()
	return time.Since(deadline)
}

func TestAbortsLeaveMemoryWhereItBegan(t *testing.T) {
	s, random := newSeries(300, 200, 4), rand.New(rand.NewPCG(3, 4))
	onEach(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device))
		pipe := pipeline(t, system, checked...)
		// The card's own count, which includes what the ledger does not know of.
		freeAfterFlush := func() int64 {
			for _, u := range usage(t, system.Flush) {
				if u.Used != 0 {
					t.Errorf("%s is left with %d bytes", u.Name, u.Used)
				}
			}
			if device != "cuda:0" {
				return 0
			}
			free, err := cuda.FreeMemory(0)
			if err != nil {
				t.Fatal(err)
			}
			return free
		}
		s.run(t, system, checked...)
		before := freeAfterFlush()
		for range 1000 {
			abortOnce(t, pipe, s, random, 2*time.Millisecond)
		}
		if after := freeAfterFlush(); after != before {
			t.Errorf("the card had %d bytes free, and now has %d", before, after)
		}
		s.run(t, system, checked...)
	}, allDevices...)
}

// BenchmarkAbort reports how long a stream of 4-megapixel frames takes to return once its context has ended.
func BenchmarkAbort(b *testing.B) {
	s, random := newSeries(2070, 2167, 2), rand.New(rand.NewPCG(5, 6))
	for _, backend := range allDevices {
		b.Run(string(backend), func(b *testing.B) {
			pipe := pipeline(b, start(b, baton.WithDevices(drivertest.Open(b, backend).Info().Name)), detector.Preprocess{})
			for result := range pipe.Stream(b.Context(), s.endless()) {
				if result.Frame == 50 {
					break
				}
			}
			var took []time.Duration
			for b.Loop() {
				took = append(took, abortOnce(b, pipe, s, random, 5*time.Millisecond))
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1e3, "median-ms")
			b.ReportMetric(took[len(took)-1].Seconds()*1e3, "worst-ms")
		})
	}
}

// trap measures nothing, with a kernel that kills a GPU's context and does nothing on the CPU.
type trap struct{}

func (trap) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (trap) Plan(step *modules.Step) error {
	step.Launch(drivertest.Trap, nil)
	return nil
}

func TestALostGPUsWorkIsRecomputed(t *testing.T) {
	drivertest.Open(t, kernels.CUDA)
	if !drivertest.InChild(t) {
		return
	}
	system, notices := start(t, baton.WithDevices("cuda"), baton.WithDeviceMemory(16<<20)), 0
	results := newSeries(515, 300, 120).run(t, system, detector.Preprocess{}, trap{}, detector.Checksum{})
	for _, result := range results {
		for _, step := range result.Steps {
			if step.Fallback != nil && step.Fallback.Reason == messages.DeviceLost {
				notices++
			}
		}
	}
	if last := results[len(results)-1]; notices == 0 || last.Device != "cpu" || last.Steps[0].Fallback != nil {
		t.Errorf("%d notices of the loss, and the last frame's steps are %+v", notices, last.Steps)
	}
}

func TestMixedDevicesGiveTheSameChecksums(t *testing.T) {
	s := newSeries(515, 300, 200)
	mix := func(t *testing.T, names ...string) {
		used := map[string]int{}
		for _, result := range s.run(t, start(t, baton.WithDevices(names...), baton.WithDeviceMemory(16<<20)), checked...) {
			if used[result.Device]++; result.Steps[0].Fallback != nil {
				t.Fatal(result.Steps[0].Fallback)
			}
		}
		if len(used) != len(names) {
			t.Errorf("of %v, the frames ran on %v", names, used)
		}
	}
	onEach(t, func(t *testing.T, device string) { mix(t, device, device, "cpu") }, gpus...)
	t.Run("cuda and opencl", func(t *testing.T) {
		mix(t, drivertest.Open(t, kernels.CUDA).Info().Name, drivertest.Open(t, kernels.OpenCL).Info().Name)
	})
}

func TestKeptResultsGiveAnErrorAndNoHang(t *testing.T) {
	s := newSeries(515, 300, 4)
	system := start(t, baton.WithDevices("cpu"), baton.WithHostMemory(4<<20))
	var kept []*baton.Result
	for result, err := range pipeline(t, system, detector.Preprocess{}).Stream(t.Context(), s.endless(), baton.WithOutput()) {
		if err != nil {
			t.Fatal(err)
		}
		if result.Err != nil {
			if cause, ok := errors.AsType[*baton.Shortfall](result.Err); !ok || cause.Reason != messages.HeldByCaller || cause.Need <= cause.Limit {
				t.Errorf("the error is %v", result.Err)
			}
			break
		}
		result.Keep()
		kept = append(kept, result)
	}
	for _, result := range kept {
		s.check(t, result)
		result.Release()
		result.Release()
	}
	if len(kept) < 4 {
		t.Errorf("only %d frames fit", len(kept))
	}
	s.run(t, system, checked...)
}

func TestARunLargerThanTheHostBudget(t *testing.T) {
	system, frames := start(t, baton.WithDevices("cpu"), baton.WithHostMemory(100<<10)), 0
	for result, err := range pipeline(t, system, detector.Preprocess{}).Stream(t.Context(), newSeries(515, 300, 3).source()) {
		if cause, ok := errors.AsType[*baton.Shortfall](result.Err); err != nil || !ok || cause.Reason != messages.OverBudget || cause.Limit != 100<<10 {
			t.Errorf("frame %d: %v, %v", frames, result.Err, err)
		}
		frames++
	}
	if frames != 3 {
		t.Errorf("%d results for 3 frames", frames)
	}
}
