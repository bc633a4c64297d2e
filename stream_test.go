package baton_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

func TestTheOutputIsLent(t *testing.T) {
	s := newSeries(333, 101, 9)
	onEach(t, func(t *testing.T, device string) {
		pipe := pipeline(t, start(t, baton.WithDevices(device)), detector.Preprocess{})
		for result, err := range pipe.Stream(t.Context(), s.source(), baton.WithOutput()) {
			if err != nil || len(result.Output.Bytes) != 333*101*4 {
				t.Fatalf("%v, %v", result, err)
			}
			s.check(t, result)
		}
		for result, err := range pipe.Stream(t.Context(), s.source(), baton.WithOutputInPlace()) {
			if err != nil || result.Output.Device != device || (result.Output.Handle == 0) != (device == "cpu") {
				t.Fatalf("%+v, %v", result.Output, err)
			}
		}
	}, allDevices...)
}

func TestADamagedChunkSparesItsNeighbours(t *testing.T) {
	for name, damage := range map[string]func(chunk []byte) []byte{
		"cut short":        func(chunk []byte) []byte { return chunk[:len(chunk)/2] },
		"bad match offset": func(chunk []byte) []byte { return slices.Concat(chunk[:16], []byte{0, 0xff, 0xff}, chunk[19:]) },
	} {
		s := newSeries(333, 101, 3)
		s.chunks[1] = damage(s.chunks[1])
		t.Run(name, func(t *testing.T) {
			onEach(t, func(t *testing.T, device string) {
				var damaged []int
				for result, err := range pipeline(t, start(t, baton.WithDevices(device)), checked...).Stream(t.Context(), s.source()) {
					if err != nil {
						t.Fatal(err)
					}
					if errors.Is(result.Err, baton.ErrDamaged) && len(result.Values()) == 0 {
						damaged = append(damaged, result.Frame)
					} else {
						s.check(t, result)
					}
				}
				if !slices.Equal(damaged, []int{1}) {
					t.Errorf("the damaged frames are %v", damaged)
				}
			}, allDevices...)
		})
	}
}

func TestUnfitInputIsRefused(t *testing.T) {
	s, system := newSeries(30, 20, 1), start(t, baton.WithDevices("cpu"))
	for want, spoil := range map[string]func(*messages.Batch, *detector.Preprocess){
		"RGB":    func(b *messages.Batch, _ *detector.Preprocess) { b.Image.Channels = 3 },
		"floats": func(b *messages.Batch, _ *detector.Preprocess) { b.Image.Sample = messages.Float32 },
		"the mask has 30 rows and 20 columns, and the frames have 20 rows and 30 columns": func(_ *messages.Batch, p *detector.Preprocess) {
			p.Mask = frame.NewMask(20, 30, make([]bool, 600))
		},
		"neither Data nor Fill": func(b *messages.Batch, _ *detector.Preprocess) { b.Fill = nil },
		"panic: in Fill":        func(b *messages.Batch, _ *detector.Preprocess) { b.Fill = func([]byte) []error { panic("in Fill") } },
	} {
		batch, module := s.format.Batch(0, s.chunks...), detector.Preprocess{}
		spoil(batch, &module)
		for result := range pipeline(t, system, module).Stream(t.Context(), sourceFunc(func(context.Context) (*messages.Batch, error) { return batch, nil }), baton.WithWindow(1)) {
			if result.Err == nil || !strings.Contains(result.Err.Error(), want) {
				t.Errorf("the error is %v, want %q", result.Err, want)
			}
			break
		}
	}
}

// panicky panics on the third frame.
type panicky struct{ in string }

func (panicky) Output([]modules.Image) (modules.Image, error) { return modules.Image{}, nil }

func (p panicky) Plan(step *modules.Step) error {
	trip := func(where string) {
		if where == p.in && step.Inputs[0].Meta.(*frame.Meta).File == "third" {
			panic("planted")
		}
	}
	trip("plan")
	result := step.Result(4, func([]byte) modules.Reading { trip("read"); return modules.Reading{} })
	step.Launch(&kernels.Kernel{Go: func(kernels.Call) error { trip("kernel"); return nil }}, nil, result)
	return nil
}

func TestAPanicFailsOnlyItsRun(t *testing.T) {
	s, system := newSeries(30, 20, 4), start(t, baton.WithDevices("cpu"))
	for _, where := range []string{"plan", "kernel", "read"} {
		endless := s.endless()
		source := sourceFunc(func(ctx context.Context) (*messages.Batch, error) {
			batch, _ := endless(ctx)
			if batch.First == 2 {
				batch.Image.Meta.(*frame.Meta).File = "third"
			}
			return batch, map[int]error{8: io.EOF}[batch.First]
		})
		frames := 0
		for result, err := range pipeline(t, system, detector.Preprocess{}, panicky{where}).Stream(t.Context(), source) {
			if _, panicked := errors.AsType[*baton.PanicError](result.Err); err != nil || panicked != (frames == 2) {
				t.Fatalf("a panic in %s gives frame %d %v, %v", where, frames, result.Err, err)
			} else if !panicked {
				s.check(t, result)
			}
			frames++
		}
		if used := usage(t, system.Flush)[0].Used; frames != 8 || used != 0 {
			t.Errorf("a panic in %s leaves %d results and %d bytes", where, frames, used)
		}
	}
}

func TestASourcesErrorComesAfterItsFrames(t *testing.T) {
	s, broken, done := newSeries(30, 20, 4), errors.New("broken"), 0
	endless := s.endless()
	source := sourceFunc(func(ctx context.Context) (*messages.Batch, error) {
		batch, _ := endless(ctx)
		batch.Done = func() { done++ }
		return batch, map[int]error{5: broken}[batch.First]
	})
	var errs []error
	for _, err := range pipeline(t, start(t, baton.WithDevices("cpu")), checked...).Stream(t.Context(), source) {
		errs = append(errs, err)
	}
	if !slices.Equal(errs, []error{nil, nil, nil, nil, nil, broken}) || done != 5 {
		t.Errorf("the stream gives %v, and %d batches are done", errs, done)
	}
}

func TestCloseInMidStream(t *testing.T) {
	s := newSeries(300, 200, 4)
	onEach(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device))
		pipe := pipeline(t, system, checked...)
		for range 2 {
			var last error
			for result, err := range pipe.Stream(t.Context(), s.endless()) {
				if last = err; err == nil && result.Frame == 10 {
					_ = system.Close() // start checks its error
				}
			}
			if !errors.Is(last, baton.ErrClosed) {
				t.Errorf("the stream ends with %v", last)
			}
		}
	}, allDevices...)
}

func TestCloseLeavesUnreleasedPixelsReadable(t *testing.T) {
	s := newSeries(300, 200, 1)
	system, err := baton.Start(baton.WithDevices("cpu"))
	if err != nil {
		t.Fatal(err)
	}
	for result := range pipeline(t, system, detector.Preprocess{}).Stream(t.Context(), s.source(), baton.WithOutput()) {
		if err := system.Close(); err == nil || !strings.Contains(err.Error(), "never released") {
			t.Errorf("Close gives %v", err)
		}
		s.check(t, result)
		break
	}
}

func TestAConsumersPanicDrainsTheStream(t *testing.T) {
	system := start(t, baton.WithDevices("cpu"))
	defer func() {
		if value, used := recover(), usage(t, system.Flush)[0].Used; value != "in the loop" || used != 0 {
			t.Errorf("recovered %v, with %d bytes left", value, used)
		}
	}()
	for range pipeline(t, system, checked...).Stream(t.Context(), newSeries(300, 200, 2).endless(), baton.WithOutput()) {
		panic("in the loop")
	}
}

func TestTheCallersPinnedMemoryAndActorSystem(t *testing.T) {
	s := newSeries(300, 200, 1)
	onEach(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device), baton.WithActorSystem(actor.NewActorSystem()))
		unpin, err := system.Pin(s.chunks[0])
		if err != nil {
			t.Fatal(err)
		}
		defer unpin()
		source := sourceFunc(func(context.Context) (*messages.Batch, error) {
			return s.format.BatchInPlace(0, s.chunks[0], frame.Span{Length: len(s.chunks[0])}), nil
		})
		for result := range pipeline(t, system, checked...).Stream(t.Context(), source) {
			s.check(t, result)
			break
		}
	}, allDevices...)
}

func TestReportsAndTheTrace(t *testing.T) {
	onEach(t, func(t *testing.T, device string) {
		var text bytes.Buffer
		system := start(t, baton.WithDevices(device), baton.WithTrace(&text))
		steps := newSeries(300, 200, 1).run(t, system, checked...)[0].Steps
		if first := steps[0]; first.Node != "preprocess" || first.Device != device || first.Output.String() != "300x200x1 int32" ||
			first.Inputs[0].Sample != messages.Uint16 || min(first.Allocating, first.Upload, first.Kernels, first.Readback) <= 0 {
			t.Errorf("the first step's report is %+v", first)
		}
		if second := steps[1]; second.Device != "cpu" || second.Readback <= 0 {
			t.Errorf("the step that had the frame read back reports %+v", second)
		}
		var trace struct{ TraceEvents []struct{ Ph, Name string } }
		if err := errors.Join(system.Close(), json.Unmarshal(text.Bytes(), &trace)); err != nil {
			t.Fatal(err)
		}
		count := map[string]int{}
		for _, event := range trace.TraceEvents {
			count[event.Ph]++
			count[event.Name]++
		}
		if count["b"] == 0 || count["b"] != count["e"] || count["preprocess"] != 1 || count["Submit"] != 2 {
			t.Errorf("the trace has %v", count)
		}
	}, gpus...)
}

func TestBadNames(t *testing.T) {
	for _, name := range []string{"gpu", "cuda:", "cuda:-1", "cpu:0", ""} {
		if _, err := baton.Start(baton.WithDevices(name)); !errors.Is(err, baton.ErrDeviceName) {
			t.Errorf("%q gives %v", name, err)
		}
	}
	if _, err := baton.Start(baton.WithDevices("cuda:99")); err == nil || !strings.Contains(err.Error(), "cuda:99") {
		t.Errorf("an absent device gives %v", err)
	}
	_, err := start(t, baton.WithDevices(" CPU")).Pipeline(modules.Node{Module: detector.Checksum{}, Inputs: []string{"later"}})
	if err == nil || !strings.Contains(err.Error(), `"later" is not an earlier node`) {
		t.Errorf("an unknown input gives %v", err)
	}
}
