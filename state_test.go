package baton_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// runMean checks a running mean between two other steps, and counts the frames by the device that it ran on.
func runMean(t *testing.T, system *baton.System, frames int) (ran map[string]int) {
	t.Helper()
	var had added
	ran = map[string]int{}
	for result := range whole(t, pipeline(t, system, gain{By: 7}, mean{Times: 1}, judge{}), frames, pictures(frames, 1, 3, 2), baton.WithOutput()) {
		had = append(had, pictureOf(result.Frame).times(7))
		wantPicture(t, result, result.Output, had.mean())
		wantValue(t, result, "judge", true, had.mean().digest())
		for _, step := range result.Steps {
			if step.Node == "mean" {
				ran[step.Device]++
			}
		}
	}
	return ran
}

func TestARunningMean(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, device string) {
		if ran := runMean(t, system, 100); ran[device] != 100 {
			t.Errorf("the mean ran on %v", ran)
		}
	})
}

func TestEachStreamHasItsOwnState(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		pipe := pipeline(t, system, mean{Times: 1})
		var outer added
		for result := range whole(t, pipe, 12, pictures(12, 1), baton.WithOutput()) {
			var inner added
			for result := range whole(t, pipe, 20, pictures(20, 2), baton.WithOutput()) {
				inner = append(inner, pictureOf(result.Frame))
				if wantPicture(t, result, result.Output, inner.mean()); len(inner) > len(outer) {
					break
				}
			}
			outer = append(outer, pictureOf(result.Frame))
			wantPicture(t, result, result.Output, outer.mean())
		}
	})
}

func TestStateMovesBetweenTwoGPUs(t *testing.T) {
	onGPUs(t, func(t *testing.T, open func() devices.Driver) {
		system := start(t, baton.WithDriver(open()), baton.WithDriver(open()))
		if ran := runMean(t, system, 200); len(ran) != 2 || ran["cpu"] > 0 {
			t.Errorf("the mean ran on %v", ran)
		}
		wantNothingLeft(t, system)
	})
}

func TestStateSurvivesALostDevice(t *testing.T) {
	onGPUs(t, func(t *testing.T, open func() devices.Driver) {
		first, second := open(), open()
		for _, works := range []int{0, 1, 2, 3, 5, 8, 13, 21, 34} {
			for _, spare := range []bool{false, true} {
				options := []baton.Option{baton.WithDriver(lostAfter(works, borrowed{first}))}
				if spare {
					options = append(options, baton.WithDriver(borrowed{second}))
				}
				system := start(t, options...)
				if ran := runMean(t, system, 150); !spare && ran["cpu"] == 0 {
					t.Errorf("with a loss after %d pieces of work, the mean ran on %v", works, ran)
				}
				wantNothingLeft(t, system)
				_ = system.Close() // start checks its error
			}
		}
	})
}

func TestStateHasOnlyTheFramesThatReachIt(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		batches := batchesOf(64, 4)
		batches[5], batches[9] = missing(20, 4), damaged(batches[9], 0, 1, 2, 3)
		var had added
		for result, err := range pipeline(t, system, firstJudge, when("judge.hit", node("mean", mean{Times: 1}))).Stream(guarded(t), formats.Batches(batches...), baton.WithOutput()) {
			if err != nil {
				t.Fatal(err)
			}
			if batch := result.Frame / 4; batch != 5 && batch != 9 && firstJudge.hits(result.Frame) {
				had = append(had, pictureOf(result.Frame))
				wantPicture(t, result, result.Output, had.mean())
			}
		}
		if len(had) != 28 {
			t.Errorf("%d hits came", len(had))
		}
	})
}

// carefulSum counts the frames that have not failed, and sums their numbers.
type carefulSum struct{ noPicture }

var carefulKernel = &kernels.Kernel{Name: "careful", Go: func(call kernels.Call) error {
	step, pixels, state := call.Params.(modules.Step), kernels.View[int32](call.Buffers[0]), kernels.View[int32](call.Buffers[2])
	copy(call.Buffers[2], call.Buffers[1])
	for frame := range step.Inputs[0].Frames {
		if !slices.Contains(step.Failed, frame) {
			state[0], state[1] = state[0]+1, state[1]+pixels[int64(frame)*step.Inputs[0].FrameStride()/4]
		}
	}
	return nil
}}

func (carefulSum) Traits() modules.Traits    { return modules.Traits{Ordered: true} }
func (carefulSum) Conclude(state []byte) any { return [2]int32(kernels.View[int32](state)) }

func (carefulSum) Plan(step *modules.Step) error {
	before, after := step.State(8)
	step.Launch(carefulKernel, *step, step.Inputs[0], before, after)
	return nil
}

// refuser gives an error to each frame whose number is a multiple of 7.
type refuser struct {
	reusable
	noPicture
}

func (refuser) Plan(step *modules.Step) error {
	firsts := perFrame(step, func(first int32) any {
		if first%7 == 0 {
			return baton.ErrDamaged
		}
		return first
	})
	step.Launch(judgeKernel, paramsOf(step.Inputs[0], 0), step.Inputs[0], firsts, step.Zeroed(4*int64(step.Inputs[0].Frames)))
	return nil
}

func TestFailedFramesStayOutOfAState(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		for _, condition := range []string{"", "judge.hit"} {
			batches := batchesOf(64, 4)
			for i := 0; i < len(batches); i += 2 {
				damaged(batches[i], i/2%4)
			}
			pipe := pipeline(t, system, firstJudge, refuser{}, when(condition, node("sum", carefulSum{})))
			var got, want [2]int32
			failed := 0
			for result, err := range pipe.Stream(guarded(t), formats.Batches(batches...), baton.WithSeriesEnds()) {
				switch {
				case err != nil:
					t.Fatal(err)
				case result.EndsSeries:
					got, _ = baton.Value[[2]int32](result)
				case result.Err != nil:
					failed++
				case condition == "" || firstJudge.hits(result.Frame):
					want[0], want[1] = want[0]+1, want[1]+int32(result.Frame)
				}
			}
			if got != want || failed != 17 {
				t.Errorf("when %q, %d frames failed and the state is %v, want %v", condition, failed, got, want)
			}
		}
	})
}

type disordered struct{ mean }

func (disordered) Traits() modules.Traits { return modules.Traits{} }

type disorderedSeries struct{ seriesMean }

func (disorderedSeries) Traits() modules.Traits { return modules.Traits{} }

func TestStateNeedsOrder(t *testing.T) {
	system := start(t, baton.WithDevices("cpu"))
	wantError(t, only(t, pipeline(t, system, disordered{}), batchOf(0, 1)).Err, "Ordered")
	_, err := system.Pipeline(disorderedSeries{})
	wantError(t, err, "Ordered")
}

// member is the Meta of a batch in a series.
type member struct{ series, channel string }

func (m member) SeriesName() (series, channel string, ok bool) { return m.series, m.channel, true }

// checkSeries streams series that end by a new name, by a pause and with the source.
func checkSeries(t *testing.T, system *baton.System, ends bool) {
	t.Helper()
	var batches []*messages.Batch
	var want []string
	for _, series := range []struct {
		name     string
		channels []string
		frames   int
		pauses   int
	}{{"a", []string{""}, 5, 0}, {"b", []string{"low", "high"}, 6, 2}, {"b", []string{"low"}, 1, 0}, {"a", []string{"high", "low"}, 9, 0}} {
		for first := 0; first < series.frames; first += 2 {
			for _, channel := range series.channels {
				batch := batchOf(100*len(batches), min(2, series.frames-first))
				batch.Image.Meta = member{series.name, channel}
				batches = append(batches, batch)
			}
		}
		for _, batch := range batches[len(batches)-len(series.channels):] {
			want = append(want, fmt.Sprint(batch.Image.Meta, batch.First+batch.Image.Frames-1, series.frames))
		}
		batches = append(batches, make([]*messages.Batch, series.pauses)...)
	}
	options := []baton.StreamOption{baton.WithOutput()}
	if ends {
		options = append(options, baton.WithSeriesEnds())
	} else {
		want = nil
	}
	var got []string
	had, frames := map[any]added{}, 0
	for result, err := range pipeline(t, system, node("mean", seriesMean{mean{Times: 1}}), judge{}).Stream(guarded(t), lend(t, batches...), options...) {
		if err != nil || result.Err != nil {
			t.Fatal(err, result)
		}
		meta := result.Input.Meta
		if result.EndsSeries {
			if state, _ := baton.Value[[]int32](result); !slices.Equal(state, append(had[meta].sums(), int32(len(had[meta])))) || len(result.Values()) != 1 {
				t.Fatalf("%v ends with %v after %d frames", meta, result.Values(), len(had[meta]))
			}
			got = append(got, fmt.Sprint(meta, result.Frame, len(had[meta])))
			continue
		}
		if frames == 5 || frames == 17 || frames == 18 {
			clear(had)
		}
		had[meta], frames = append(had[meta], pictureOf(result.Frame)), frames+1
		wantPicture(t, result, result.Output, had[meta].mean())
	}
	if frames != 36 || !slices.Equal(got, want) {
		t.Errorf("%d frames came, with the ends %q; want %q", frames, got, want)
	}
}

func TestEachSeriesAndChannelHasItsOwnMeanAndEnd(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		checkSeries(t, system, true)
		checkSeries(t, system, false)
	})
}

func TestSeriesEndAfterALostDevice(t *testing.T) {
	for works := range 20 {
		system := start(t, baton.WithDriver(lostAfter(works, &emulated{})))
		checkSeries(t, system, true)
		wantNothingLeft(t, system)
	}
}

func TestASeriesOfNoUsableFramesEndsWithNoState(t *testing.T) {
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), seriesMean{mean{Times: 1}})
	var got []string
	for result, err := range pipe.Stream(guarded(t), formats.Batches(damaged(batchOf(0, 1), 0), missing(1, 2)), baton.WithSeriesEnds()) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprint(result.Frame, result.EndsSeries, result.Err, result.Values()))
	}
	if want := []string{"0 false damaged []", "1 false missing []", "2 false missing []", "2 true <nil> [[]]"}; !slices.Equal(got, want) {
		t.Errorf("the results are %q", got)
	}
}
