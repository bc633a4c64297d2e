package baton_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// quarters gives frames of 256 KiB, whose first pixel is their number.
func quarters(frames int) formats.Source {
	var batches []*messages.Batch
	for number := range frames {
		image := modules.Image{Sample: messages.Int32, Channels: 1, Width: 256, Height: 256}
		batches = append(batches, &messages.Batch{First: number, Image: image, Fill: func(buffer []byte) []error {
			kernels.View[int32](buffer)[0] = int32(number)
			return nil
		}})
	}
	return formats.Batches(batches...)
}

func TestALoopOverOnePipelineStreamsASecond(t *testing.T) {
	for _, gpu := range []bool{false, true} {
		for _, lent := range []bool{false, true} {
			t.Run(fmt.Sprintf("gpu=%t,lent=%t", gpu, lent), func(t *testing.T) {
				device, options := baton.WithDevices("cpu"), []baton.StreamOption{}
				if gpu {
					device = baton.WithDriver(&emulated{})
				}
				if lent {
					options = append(options, baton.WithOutput())
				}
				check := func(result *baton.Result, by int) {
					if lent && kernels.View[int32](result.Output.Bytes)[0] != int32(by*result.Frame) {
						t.Fatalf("frame %d times %d is wrong", result.Frame, by)
					}
				}
				system := start(t, device, baton.WithHostMemory(2<<20), baton.WithThreads(16))
				outer, inner := pipeline(t, system, gain{By: 2}), pipeline(t, system, gain{By: -1}, gain{By: -3})
				for result := range whole(t, outer, 20, quarters(20), options...) {
					for result := range whole(t, inner, 10, quarters(10), options...) {
						check(result, 3)
					}
					check(result, 2)
				}
				if peak := usage(t, system.Usage)[0].Peak; peak > 2<<20 {
					t.Errorf("the peak is %d bytes", peak)
				}
			})
		}
	}
}

// misspelt is a gain whose program compiles nowhere.
type misspelt struct {
	sameShape
	reused bool
}

var misspeltKernel = &kernels.Kernel{Name: "gain", Go: gainKernel.Go, Passes: gainKernel.Passes, Program: &kernels.Program{Name: "misspelt", Source: "misspelt"}}

func (m misspelt) Traits() modules.Traits { return modules.Traits{Reusable: m.reused} }

func (misspelt) Plan(step *modules.Step) error {
	step.Launch(misspeltKernel, paramsOf(step.Inputs[0], 3), step.Inputs[0], step.Output)
	return nil
}

func TestOnlyTheStepThatDoesNotCompileFallsBack(t *testing.T) {
	onGPUs(t, func(t *testing.T, open func() devices.Driver) {
		driver := open()
		gpu := driver.Info().Name
		if gpu == "emulated" {
			driver = watched{driver, func(work *messages.Work) error {
				if slices.ContainsFunc(work.Launches, func(l messages.Launch) bool { return l.Kernel == misspeltKernel }) {
					return fmt.Errorf("misspelt %w", devices.ErrCompile)
				}
				return nil
			}}
		}
		system := start(t, baton.WithDriver(driver))
		for _, reused := range []bool{false, true} {
			for at := range 4 {
				graph := slices.Insert([]modules.Module{gain{By: 2}, gain{By: 5}, gain{By: 7}}, at, modules.Module(misspelt{reused: reused}))
				for result := range whole(t, pipeline(t, system, append(graph, judge{})...), 100, pictures(100, 1, 2)) {
					wantValue(t, result, "judge", true, pictureOf(result.Frame).times(210).digest())
					for _, step := range result.Steps {
						if fell := step.Fallback != nil; fell != (step.Node == "misspelt") || fell == (step.Device == gpu) || fell && !errors.Is(step.Fallback, devices.ErrCompile) {
							t.Fatalf("with step %d misspelt and reusable %t, %s of frame %d ran on %s: %v", at, reused, step.Node, result.Frame, step.Device, step.Fallback)
						}
					}
				}
			}
		}
	})
}

// lookup launches a kernel with one of so many tables of 256 KiB, which take turns by the batch's Meta.
type lookup struct {
	noPicture
	tables int
}

func (m lookup) Plan(step *modules.Step) error {
	number := step.Inputs[0].Meta.(int) % m.tables
	table := step.Table(messages.LazyTable(messages.KeyOf([]byte{byte(number)}), 256<<10, func() []byte {
		return kernels.AsBytes(slices.Repeat([]int32{int32(number)}, 64<<10))
	}))
	step.Launch(judgeKernel, &params{frames: 1, pixels: 1}, table, perFrame(step, func(first int32) any { return int(first) }), step.Zeroed(4))
	return nil
}

func TestTablesCountAgainstEveryBudget(t *testing.T) {
	const budget, table = 1 << 20, 256 << 10
	check := func(t *testing.T, options ...baton.Option) {
		system := start(t, options...)
		for _, tables := range []int{1, 12} {
			batches := batchesOf(40, 1)
			for i, batch := range batches {
				batch.Image.Meta = i
			}
			for result := range whole(t, pipeline(t, system, lookup{tables: tables}), 40, formats.Batches(batches...)) {
				wantValue(t, result, "lookup", true, result.Frame%tables)
			}
			all := usage(t, system.Usage)
			if u := all[len(all)-1]; u.Used < table || u.Peak > budget || tables == 1 && u.Peak >= 2*table {
				t.Errorf("%d tables leave %+v", tables, u)
			}
		}
		wantNothingLeft(t, system)
	}
	t.Run("cpu", func(t *testing.T) { check(t, baton.WithDevices("cpu"), baton.WithHostMemory(budget)) })
	onGPUs(t, func(t *testing.T, open func() devices.Driver) {
		check(t, baton.WithDriver(open()), baton.WithDeviceMemory(budget))
	})

	batch := batchOf(0, 1)
	batch.Image.Meta = 0
	err := only(t, pipeline(t, start(t, baton.WithDevices("cpu"), baton.WithHostMemory(table/2)), lookup{tables: 1}), batch).Err
	if cause, ok := errors.AsType[*baton.Shortfall](err); !ok || cause.Reason != messages.OverBudget {
		t.Errorf("a table beyond the budget gives %v", err)
	}
}

func TestBothResultsOfAStepArrive(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		for result := range whole(t, pipeline(t, system, secondJudge), 12, pictures(12, 1, 3)) {
			hit := secondJudge.hits(result.Frame)
			if got, want := result.Values(), []any{verdict{hit, !hit}, pictureOf(result.Frame).digest()}; !slices.Equal(got, want) {
				t.Fatalf("frame %d has %v, want %v", result.Frame, got, want)
			}
		}
	})
}

func TestAWrappedQueueClosesWithItsStream(t *testing.T) {
	system := start(t, baton.WithDevices("cpu"))
	for name, wrap := range map[string]func(*baton.Queue) formats.Source{
		"embedded":        func(q *baton.Queue) formats.Source { return struct{ *baton.Queue }{q} },
		"as an interface": func(q *baton.Queue) formats.Source { return struct{ formats.Source }{q} },
		"in step":         func(q *baton.Queue) formats.Source { return withBackground(pictures(9, 1), q) },
		"in a function": func(q *baton.Queue) formats.Source {
			return sourceFunc(func(ctx context.Context) (*messages.Batch, error) { return q.Next(ctx, 1) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, queue, ended := guarded(t), baton.NewQueue(1, baton.Block), make(chan error)
			var out atomic.Int32
			go func() {
				for number := 0; ; number++ {
					batch := batchOf(number, 1)
					batch.Done = func() { out.Add(-1) }
					if err := queue.Push(ctx, batch); err != nil {
						ended <- err
						return
					}
					out.Add(1)
				}
			}()
			for range pipeline(t, system, judge{}).Stream(ctx, wrap(queue)) {
				break
			}
			if err := <-ended; !errors.Is(err, baton.ErrClosed) || out.Load() != 0 {
				t.Errorf("Push gives %v, and %d batches never came back", err, out.Load())
			}
		})
	}
}

func TestAGroupThatIsCutShortSaysWhy(t *testing.T) {
	system, log := logging(t)
	for _, err := range pipeline(t, system, brightest{}).Stream(guarded(t), formats.Batches(batchOf(0, 1), batchOf(10, 1), batchOf(20, 1))) {
		if err != nil {
			t.Fatal(err)
		}
	}
	if strings.Count(log.String(), "Batch.First must count up") != 1 {
		t.Errorf("the log has %q", log)
	}
}

// pinning counts the memory that it has pinned, or refuses to.
type pinning struct {
	instant
	refusal error
	pinned  atomic.Int32
}

func (d *pinning) Pin(_ []byte, done func(error)) {
	if d.refusal == nil {
		d.pinned.Add(1)
	}
	done(d.refusal)
}

func (d *pinning) Unpin(_ []byte, done func()) {
	d.pinned.Add(-1)
	done()
}

func TestPinReturnsTheDriversError(t *testing.T) {
	willing, refusing := &pinning{}, &pinning{refusal: errors.New("over the limit of locked memory")}
	system, data := start(t, baton.WithDriver(willing), baton.WithDriver(refusing)), make([]byte, 64*64)
	for range 2 {
		if _, err := system.Pin(data); !errors.Is(err, refusing.refusal) || willing.pinned.Load() != 0 || refusing.pinned.Load() != 0 {
			t.Errorf("Pin gives %v, and leaves %d and %d pinned", err, willing.pinned.Load(), refusing.pinned.Load())
		}
	}
	if err := only(t, pipeline(t, system, idle{}), &messages.Batch{Image: square, Data: data}).Err; err != nil {
		t.Error(err)
	}
}
