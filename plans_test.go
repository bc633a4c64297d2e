package baton_test

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/modules"
)

// probe is a judge that tells a function of each call of Output, Plan and a reader.
type probe struct {
	judge
	reused bool
	called func(method string)
}

func (p probe) Traits() modules.Traits { return modules.Traits{Reusable: p.reused} }

func (p probe) Output([]modules.Image) (modules.Image, error) {
	p.called("output")
	return modules.Image{}, nil
}

func (p probe) Plan(step *modules.Step) error {
	p.called("plan")
	step.Result(4, func([]byte) modules.Reading {
		p.called("read")
		return modules.Reading{}
	})
	return p.judge.Plan(step)
}

// shaped is a Meta of which a plan may depend on the kind alone.
type shaped struct{ kind, number int }

func (s shaped) Shape() any { return s.kind }

func TestHowOftenAModuleIsPlanned(t *testing.T) {
	const frames = 300
	// A shape is planned for the CPU, to reserve memory, and for the GPU.
	const perShape = 2
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		for name, c := range map[string]struct {
			reused bool
			sizes  []int
			meta   func(batch int) any
			shapes int // 0 if no plan can be reused
		}{
			"one shape":            {true, []int{1}, nil, 1},
			"sizes that alternate": {true, []int{1, 2, 3}, nil, 3},
			"a Meta with a shape":  {true, []int{1}, func(batch int) any { return shaped{batch / 100, batch} }, 3},
			"a Meta with none":     {true, []int{1}, func(int) any { return "same" }, 0},
			"not reusable":         {false, []int{1}, nil, 0},
		} {
			batches, calls := batchesOf(frames, c.sizes...), map[string]int{}
			for i := 0; c.meta != nil && i < len(batches); i++ {
				batches[i].Image.Meta = c.meta(i)
			}
			pipe := pipeline(t, system, gain{By: 2}, probe{reused: c.reused, called: func(method string) { calls[method]++ }})
			for result := range whole(t, pipe, frames, formats.Batches(batches...), baton.WithOutput()) {
				if wantValue(t, result, "probe", true, pictureOf(result.Frame).times(2).digest()); c.meta != nil && result.Output.Image.Meta != c.meta(result.Frame) {
					t.Fatalf("%s: the output of frame %d has the Meta %v", name, result.Frame, result.Output.Image.Meta)
				}
			}
			for _, method := range []string{"output", "plan"} {
				if n := calls[method]; c.shapes == 0 && n < len(batches) || c.shapes > 0 && (n < c.shapes || n > perShape*c.shapes) || calls["read"] != len(batches) {
					t.Errorf("%s: %d batches took the calls %v", name, len(batches), calls)
				}
			}
		}
	})
}

func TestMoreShapesThanAreRemembered(t *testing.T) {
	var sizes []int
	for size := range 70 {
		sizes = append(sizes, size+1)
	}
	const frames = 70*71/2 + 100
	pipe := pipeline(t, start(t, baton.WithDriver(&emulated{})), gain{By: 2}, peaks{From: 190}, weigh{})
	for result := range whole(t, pipe, frames, pictures(frames, sizes...)) {
		wantValue(t, result, "weigh", true, pictureOf(result.Frame).times(2).weight(190))
	}
}

func TestOnePipelinesPlansAndReadersNeverRunAtOnce(t *testing.T) {
	var inside, overlaps atomic.Int32
	called := func(string) {
		if inside.Add(1) > 1 {
			overlaps.Add(1)
		}
		runtime.Gosched()
		inside.Add(-1)
	}
	graph := []modules.Module{probe{called: called}, probe{reused: true, called: called}, gain{By: 2}, probe{called: called}}
	pipe := pipeline(t, start(t, baton.WithDriver(&emulated{}), baton.WithDriver(&emulated{}), baton.WithDevices("cpu")), graph...)
	var streams sync.WaitGroup
	for range 3 {
		streams.Go(func() {
			for result, err := range pipe.Stream(guarded(t), pictures(200, 1, 2)) {
				if err == nil && result.Frame%20 == 0 {
					_, err = pipe.Reconfigure(graph...)
				}
				if err != nil || result.Err != nil {
					t.Error(err, result)
				}
			}
		})
	}
	if streams.Wait(); overlaps.Load() > 0 {
		t.Errorf("%d calls began during another", overlaps.Load())
	}
}

func TestAModuleThatBlocksHoldsUpNoOtherPipeline(t *testing.T) {
	for _, method := range []string{"output", "plan", "read"} {
		t.Run(method, func(t *testing.T) {
			everywhere(t, func(t *testing.T, system *baton.System, _ string) {
				ctx, blocked, free, calls := guarded(t), make(chan struct{}), make(chan struct{}), 0
				slow := pipeline(t, system, gain{By: 2}, probe{called: func(called string) {
					if called != method {
						return
					}
					if calls++; calls == 20 { // by when it has many batches under way
						close(blocked)
						select {
						case <-free:
						case <-ctx.Done():
						}
					}
				}})
				var group sync.WaitGroup
				defer group.Wait()
				defer close(free)
				group.Go(func() {
					for result, err := range slow.Stream(ctx, pictures(60, 1)) {
						if err != nil || result.Err != nil {
							t.Error(err, result)
						}
					}
				})
				select {
				case <-blocked:
				case <-ctx.Done():
				}
				for result := range whole(t, pipeline(t, system, gain{By: 3}, judge{}), 60, pictures(60, 1)) {
					wantValue(t, result, "judge", true, pictureOf(result.Frame).times(3).digest())
				}
				usage(t, system.Usage)
			})
		})
	}
}
