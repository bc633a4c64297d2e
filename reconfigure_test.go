package baton_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// tunedTo has settings of several kinds, all of which follow from the gain.
func tunedTo(by int32) []modules.Module {
	return []modules.Module{
		node("dark", must(modules.NewConstant(batchOf(int(by), 1)))), node("minus", minus{}, "source", "dark"),
		gain{By: by}, peaks{From: 20 * by, Room: 1}, weigh{},
	}
}

// gainOf checks that a result is what its settings make, and returns their gain.
func gainOf(t *testing.T, result *baton.Result) int32 {
	t.Helper()
	by := result.Settings.Graph[2].(gain).By
	wantValue(t, result, "weigh", true, pictureOf(result.Frame).minus(pictureOf(int(by))).times(by).weight(20*by))
	return by
}

func reconfigure(t *testing.T, pipe *baton.Pipeline, want int, graph ...modules.Module) {
	t.Helper()
	if version, err := pipe.Reconfigure(graph...); err != nil || version != want {
		t.Fatalf("Reconfigure gives version %d and %v, want %d", version, err, want)
	}
}

func TestAConsumerReconfigures(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		const frames = 300
		pipe, batches := pipeline(t, system, tunedTo(1)...), pictures(frames, 1, 3)
		var asked, latest atomic.Int32
		var least [frames]int // the version in force when each frame was read
		source := sourceFunc(func(ctx context.Context) (*messages.Batch, error) {
			batch, err := batches.Next(ctx, 1)
			if err == nil {
				least[batch.First] = int(latest.Load())
			}
			return batch, err
		})
		previous := 0
		for result := range whole(t, pipe, frames, source, baton.WithWindow(4)) {
			version := result.Settings.Version
			if int(gainOf(t, result)) != version+1 || version < max(previous, least[result.Frame]) || result.Index > 0 && version != previous {
				t.Fatalf("frame %d, read at version %d, has %+v after version %d", result.Frame, least[result.Frame], result.Settings, previous)
			}
			if previous = version; result.Frame%17 < 2 && result.Frame < 250 {
				next := asked.Add(1)
				reconfigure(t, pipe, int(next), tunedTo(next+1)...)
				latest.Store(next)
			}
		}
		for result := range whole(t, pipe, 1, pictures(1, 1)) {
			if by := gainOf(t, result); by != 31 || result.Settings.Version != 30 || previous != 30 {
				t.Errorf("a stream ends at version %d, and the next has %+v", previous, result.Settings)
			}
		}
	})
}

func TestGoroutinesReconfigure(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		const tuners, each = 3, 40
		pipe := pipeline(t, system, tunedTo(1)...)
		var gains [tuners*each + 1]atomic.Int32 // by version
		var finished atomic.Int32
		var group sync.WaitGroup
		defer group.Wait()
		gains[0].Store(1)
		frames := make(chan struct{})
		defer close(frames)
		for tuner := range int32(tuners) {
			group.Go(func() {
				defer finished.Add(1)
				for i := range int32(each) {
					<-frames
					by := 2 + tuner*each + i
					if version, err := pipe.Reconfigure(tunedTo(by)...); err != nil || gains[version].Swap(by) != 0 {
						t.Errorf("Reconfigure gives version %d and %v", version, err)
					}
				}
			})
		}
		read, seen := 0, map[int]int32{}
		source := sourceFunc(func(context.Context) (*messages.Batch, error) {
			if finished.Load() == tuners {
				return nil, io.EOF
			}
			read += 2
			return batchOf(read-2, 2), nil
		})
		results := 0
		for result, err := range pipe.Stream(guarded(t), source) {
			if err != nil || result.Err != nil || result.Frame != results {
				t.Fatalf("after %d frames: %v, %+v", results, err, result)
			}
			seen[result.Settings.Version], results = gainOf(t, result), results+1
			select {
			case frames <- struct{}{}:
			default:
			}
		}
		for version, by := range seen {
			if want := gains[version].Load(); by != want {
				t.Errorf("version %d has the gain %d, and was given %d", version, by, want)
			}
		}
		if results != read || len(seen) < 2 {
			t.Errorf("%d results of %d versions for %d frames", results, len(seen), read)
		}
	})
}

func TestFramesThatWereGivenKeepTheirSettings(t *testing.T) {
	pipe, filling, changed := pipeline(t, start(t, baton.WithDevices("cpu")), tunedTo(1)...), make(chan struct{}), make(chan struct{})
	batches := batchesOf(2, 1)
	fill := batches[0].Fill
	batches[0].Fill = func(buffer []byte) []error {
		close(filling)
		<-changed
		return fill(buffer)
	}
	go func() {
		defer close(changed)
		<-filling
		_, _ = pipe.Reconfigure(tunedTo(2)...) // the second frame shows that it worked
	}()
	for result := range whole(t, pipe, 2, formats.Batches(batches...), baton.WithWindow(1)) {
		if by := gainOf(t, result); int(by) != result.Frame+1 {
			t.Errorf("frame %d has the gain %d", result.Frame, by)
		}
	}
}

// narrow refuses frames wider than its setting.
type narrow struct {
	idle
	Most int
}

func (n narrow) Output(inputs []modules.Image) (modules.Image, error) {
	if n.Most < 0 {
		panic("planted")
	}
	if inputs[0].Width > n.Most {
		return modules.Image{}, errors.New("too wide")
	}
	return modules.Image{}, nil
}

func TestARefusedReconfigurationChangesNothing(t *testing.T) {
	good := []modules.Module{gain{By: 2}, narrow{Most: 13}, judge{}}
	bad := []struct {
		want  string
		graph []modules.Module
	}{
		{"gain: " + errNoGain.Error(), []modules.Module{gain{}, good[1], good[2]}},
		{"narrow: too wide", []modules.Module{gain{By: 3}, narrow{Most: 12}, good[2]}},
		{"planted", []modules.Module{gain{By: 3}, narrow{Most: -1}, good[2]}},
		{"only settings can change", good[:2]},
		{"only settings can change", append(good[:3:3], judge{})},
		{"only settings can change", []modules.Module{good[1], good[0], good[2]}},
		{"only settings can change", []modules.Module{node("gain", idle{}), good[1], good[2]}},
		{"only settings can change", []modules.Module{node("other", gain{By: 3}), good[1], good[2]}},
		{"not an earlier node", []modules.Module{node("gain", gain{By: 3}, "absent"), good[1], good[2]}},
		{"at least one module", nil},
	}
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), good...)
	for result := range whole(t, pipe, 60, pictures(60, 1), baton.WithWindow(2)) {
		if wantValue(t, result, "judge", true, pictureOf(result.Frame).times(2).digest()); result.Settings.Version != 0 || !slices.Equal(result.Settings.Graph, good) {
			t.Fatalf("frame %d has %+v", result.Frame, result.Settings)
		}
		if result.Frame < len(bad) {
			_, err := pipe.Reconfigure(bad[result.Frame].graph...)
			wantError(t, err, bad[result.Frame].want)
		}
	}
	reconfigure(t, pipe, 1, good...)
}

func TestSettingsAreNotJudgedByFramesThatOthersHaveFollowed(t *testing.T) {
	only := func(width int) modules.Module { return exactly{Width: width} }
	wide, narrow := batchOf(0, 1), batchOf(1, 1)
	narrow.Image.Width, narrow.Image.Region.Max.X = 1, 1
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), only(wide.Image.Width))
	for result, err := range pipe.Stream(t.Context(), formats.Batches(wide, narrow)) {
		if err != nil || (result.Err != nil) != (result.Frame == 1) {
			t.Fatal(result, err)
		} else if result.Err != nil {
			reconfigure(t, pipe, 1, only(1))
		}
	}
}

// exactly takes frames of one width.
type exactly struct {
	idle
	Width int
}

func (m exactly) Output(inputs []modules.Image) (modules.Image, error) {
	if inputs[0].Width != m.Width {
		return modules.Image{}, errors.New("another width")
	}
	return modules.Image{}, nil
}

// tally counts frames in its own value, each as Step.
type tally struct {
	noPicture
	Step, total int
}

func (tally) Traits() modules.Traits { return modules.Traits{Ordered: true} }

func (m tally) Plan(step *modules.Step) error {
	step.Launch(&kernels.Kernel{Go: func(kernels.Call) error { return nil }}, nil, step.Result(4, func([]byte) modules.Reading {
		next := tally{Step: m.Step, total: m.total + m.Step}
		return modules.Reading{Values: []any{next.total}, Next: next}
	}))
	return nil
}

func TestStateGoesOnUnderNewSettings(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		pipe := pipeline(t, system, mean{Times: 1}, tally{Step: 1})
		var had added
		total, factor := 0, 0
		for result := range whole(t, pipe, 60, pictures(60, 1), baton.WithOutput(), baton.WithWindow(3)) {
			factor = 1 + result.Settings.Version%3 // so that it also returns to what it was at first
			had, total = append(had, pictureOf(result.Frame).times(int32(factor))), total+factor
			wantPicture(t, result, result.Output, had.mean())
			wantValue(t, result, "tally", true, total)
			if version := result.Frame/10 + 1; result.Frame%10 == 0 && version < 6 {
				reconfigure(t, pipe, version, mean{Times: int32(1 + version%3)}, tally{Step: 1 + version%3})
			}
		}
		if factor != 3 {
			t.Errorf("the last frame has the factor %d", factor)
		}
	})
}

func TestReconfigureWhileAndAfterClosing(t *testing.T) {
	for round := range 40 {
		system := start(t, baton.WithDevices("cpu"))
		pipe, begun, ended := pipeline(t, system, gain{By: 1}), make(chan struct{}), make(chan error)
		go func() {
			for begin := sync.OnceFunc(func() { close(begun) }); ; {
				_, err := pipe.Reconfigure(gain{By: 2})
				if begin(); err != nil {
					ended <- err
					return
				}
			}
		}()
		if <-begun; round%2 == 0 {
			pipe.Close()
		} else {
			_ = system.Close() // start checks its error
		}
		_, after := pipe.Reconfigure(gain{By: 2})
		if during := <-ended; !errors.Is(during, baton.ErrClosed) || !errors.Is(after, baton.ErrClosed) {
			t.Fatalf("Reconfigure gives %v while closing, and %v afterwards", during, after)
		}
	}
}
