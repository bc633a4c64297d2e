package baton_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// counted returns a frame as a batch that counts its Done.
func (s *series) counted(number int, done *atomic.Int32) *messages.Batch {
	batch := s.format.Batch(number, s.chunks[number%len(s.chunks)])
	batch.Done = func() { done.Add(1) }
	return batch
}

func TestAFullQueueBlocks(t *testing.T) {
	s, queue := newSeries(30, 20, 3), baton.NewQueue(2, baton.Block)
	var done, pushed atomic.Int32
	go func() {
		for queue.Push(t.Context(), s.counted(int(pushed.Load()), &done)) == nil {
			pushed.Add(1)
		}
		pushed.Add(1000)
	}()
	next := 0
	for result, err := range pipeline(t, start(t, baton.WithDevices("cpu")), checked...).Stream(t.Context(), queue, baton.WithWindow(3)) {
		if err != nil || result.Frame != next || int(pushed.Load()) > next+3+2 {
			t.Fatalf("frame %d: %v, %v, with %d pushed", next, result, err, pushed.Load())
		}
		if s.check(t, result); next == 50 {
			break
		}
		next++
	}
	if err := queue.Push(t.Context(), s.counted(0, &done)); !errors.Is(err, baton.ErrClosed) {
		t.Errorf("a push after the stream gives %v", err)
	}
	for pushed.Load() < 1000 && t.Context().Err() == nil {
	}
	if done.Load() != pushed.Load()-1000 {
		t.Errorf("%d batches were pushed, and %d given back", pushed.Load()-1000, done.Load())
	}
}

func TestAFullQueueDropsTheOldestAndSaysSo(t *testing.T) {
	s, queue := newSeries(30, 20, 3), baton.NewQueue(4, baton.DropOldest)
	var done atomic.Int32
	for number := range 1000 {
		if err := queue.Push(t.Context(), s.counted(number, &done)); err != nil {
			t.Fatal(err)
		}
	}
	if queue.Close(); done.Load() != 996 {
		t.Errorf("%d dropped batches were given back", done.Load())
	}
	next := 0
	for result, err := range pipeline(t, start(t, baton.WithDevices("cpu")), checked...).Stream(t.Context(), queue) {
		dropped := err == nil && errors.Is(result.Err, baton.ErrDropped) && errors.Is(result.Err, baton.ErrMissing)
		if err != nil || result.Frame != next || dropped != (next < 996) {
			t.Fatalf("frame %d: %v, %v", next, result, err)
		}
		if next++; !dropped {
			s.check(t, result)
		}
	}
	if next != 1000 || done.Load() != 1000 {
		t.Errorf("%d results, and %d batches given back", next, done.Load())
	}
}

func TestResultsReachTheCallersActor(t *testing.T) {
	actors := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger { return slog.New(slog.DiscardHandler) }))
	defer actors.Shutdown()
	s := newSeries(30, 20, 40)
	pipe := pipeline(t, start(t, baton.WithDevices("cpu"), baton.WithActorSystem(actors)), checked...)
	mail := make(chan any, 1)
	spawn := func() *actor.PID {
		return actors.Root.Spawn(actor.PropsFromFunc(func(ctx actor.Context) {
			switch m := ctx.Message().(type) {
			case *baton.Delivery, *baton.StreamEnded:
				mail <- m
			}
		}))
	}
	if err := pipe.StreamTo(t.Context(), spawn(), s.source(), baton.WithOutput()); err != nil {
		t.Fatal(err)
	}
	for frame := range 40 {
		m := (<-mail).(*baton.Delivery)
		if s.check(t, m.Result); m.Frame != frame || m.Output.Bytes == nil {
			t.Fatalf("frame %d came as %d", frame, m.Frame)
		}
		m.Done()
	}
	if err := (<-mail).(*baton.StreamEnded).Err; err != nil {
		t.Error(err)
	}

	// An abort leaves the output that the actor holds intact.
	ctx, abort := context.WithCancel(t.Context())
	_ = pipe.StreamTo(ctx, spawn(), s.endless(), baton.WithOutput())
	held := (<-mail).(*baton.Delivery)
	if abort(); !errors.Is((<-mail).(*baton.StreamEnded).Err, context.Canceled) {
		t.Error("the abort was not reported")
	}
	for range pipe.Stream(t.Context(), newSeries(30, 20, 50).source(), baton.WithOutput()) {
	}
	s.check(t, held.Result)
	held.Done()

	// An actor that stops without an answer ends its stream, and Close finds nothing on loan.
	quitter, queue := spawn(), baton.NewQueue(1, baton.Block)
	_ = pipe.StreamTo(t.Context(), quitter, queue, baton.WithOutput())
	_ = queue.Push(t.Context(), s.format.Batch(0, s.chunks[0]))
	<-mail
	actors.Root.Stop(quitter)
	for queue.Push(t.Context(), s.format.Batch(0, s.chunks[0])) == nil {
	}
	if err := pipe.StreamTo(t.Context(), quitter, s.source()); err == nil {
		t.Error("a stream to a stopped actor began")
	}
}

func TestInputOnADevice(t *testing.T) {
	s := newSeries(333, 101, 1)
	onEach(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device))
		format := frame.Format{Width: 333, Height: 101, Sample: messages.Int32}
		for lent := range pipeline(t, system, detector.Preprocess{}).Stream(t.Context(), s.source(), baton.WithOutputInPlace()) {
			uploads := usage(t, system.Usage)[1].Uploads
			batch := format.BatchOnDevice(0, 1, messages.DeviceBuffer{Device: device, Handle: lent.Output.Handle})
			// The rule leaves preprocessed pixels as they are.
			result := only(t, pipeline(t, system, checked...), batch)
			if got, _ := baton.Value[detector.CRC32](result); result.Device != device || got != crcOf(s.pixels[0]) {
				t.Errorf("%+v has the checksum %08x", result, got)
			}
			if now := usage(t, system.Usage)[1].Uploads; now != uploads {
				t.Errorf("it took %d uploads", now-uploads)
			}
			batch = &messages.Batch{Image: lent.Output.Image, OnDevice: batch.OnDevice}
			if got, _ := baton.Value[detector.CRC32](only(t, pipeline(t, system, detector.Checksum{}), batch)); got != crcOf(s.pixels[0]) {
				t.Errorf("a step on the CPU finds the checksum %08x", got)
			}
			batch.OnDevice = &messages.DeviceBuffer{Device: "cuda:9", Handle: 1}
			if err := only(t, pipeline(t, system, detector.Checksum{}), batch).Err; err == nil || !strings.Contains(err.Error(), "no GPU of this system") {
				t.Errorf("an unknown device gives %v", err)
			}
		}
	}, gpus...)
}

// doomed is a GPU that is lost in its first work.
type doomed struct{ instant }

func (*doomed) Submit(_ int, _ *messages.Work, done func(messages.Timings, error)) {
	done(messages.Timings{}, devices.ErrLost)
}

func TestInputIsLostWithItsDevice(t *testing.T) {
	batch := &messages.Batch{Image: square, OnDevice: &messages.DeviceBuffer{Device: "instant", Handle: 1}}
	if err := only(t, pipeline(t, start(t, baton.WithDriver(&doomed{})), idle{}), batch).Err; err == nil || !strings.Contains(err.Error(), "lay only on a GPU") {
		t.Errorf("the error is %v", err)
	}
}

func only(t *testing.T, pipe *baton.Pipeline, batch *messages.Batch) (last *baton.Result) {
	t.Helper()
	for result, err := range pipe.Stream(t.Context(), formats.Batches(batch)) {
		if last = result; err != nil {
			t.Fatal(err)
		}
	}
	return last
}

// history measures the first pixel of every frame so far.
type history struct{ seen []int32 }

func (history) Traits() modules.Traits                        { return modules.Traits{Ordered: true} }
func (history) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (h history) Plan(step *modules.Step) error {
	pixel := step.Result(4, func(data []byte) modules.Reading {
		seen := append(slices.Clip(h.seen), kernels.View[int32](data)[0])
		return modules.Reading{Values: []any{seen}, Next: history{seen}}
	})
	step.Launch(&kernels.Kernel{Go: func(call kernels.Call) error {
		copy(call.Buffers[1], call.Buffers[0][4:])
		return nil
	}}, nil, step.Inputs[0], pixel)
	return nil
}

func TestAnOrderedModuleKeepsState(t *testing.T) {
	s := newSeries(200, 100, 7)
	onEach(t, func(t *testing.T, device string) {
		pipe := pipeline(t, start(t, baton.WithDevices(device, "cpu")), detector.Preprocess{}, history{})
		for range 2 {
			endless := s.endless()
			var want []int32
			for result, err := range pipe.Stream(t.Context(), sourceFunc(func(ctx context.Context) (*messages.Batch, error) {
				batch, _ := endless(ctx)
				if batch.First%5 == 3 {
					batch.Err = baton.ErrMissing
				}
				return batch, nil
			})) {
				if err != nil {
					t.Fatal(err)
				}
				if result.Frame%5 == 3 {
					continue
				}
				want = append(want, s.pixels[result.Frame%7][1])
				if got, _ := baton.Value[[]int32](result); !slices.Equal(got, want) {
					t.Fatalf("frame %d has seen %v, want %v", result.Frame, got, want)
				}
				if result.Frame == 60 {
					break
				}
			}
		}
	}, allDevices...)
}
