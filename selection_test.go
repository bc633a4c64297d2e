package baton_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
)

// In batches of four, the first has each of the 16 choices of frames once.
var firstJudge, secondJudge = judge{Hits: 0xfedcba9876543210}, judge{Hits: 0x9e3779b97f4a7c15}

func TestNodesRunOnSelectedFrames(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, device string) {
		pipe := pipeline(t, system,
			node("first", firstJudge),
			peaks{From: 70, Room: 3},
			when("first.hit", node("triple", gain{By: 3})),
			node("after", judge{}),
			node("both", minus{}, "source", "triple"),
			node("own", peaks{From: 200, Room: 3}, "triple"),
			node("own list", weigh{}),
			when("first.hit", node("picked list", weigh{}, "peaks.list")),
			when("first.miss", node("misses", judge{}, "peaks.negative")),
			node("all", judge{}, "source"),
		)
		for _, sizes := range [][]int{{4}, {1}, {9, 2, 21}} {
			for result := range whole(t, pipe, 64, pictures(64, sizes...), baton.WithOutput(), baton.WithOutputs("triple", "own.list")) {
				p, hit := pictureOf(result.Frame), firstJudge.hits(result.Frame)
				wantValue(t, result, "after", hit, p.times(3).digest())
				wantValue(t, result, "own list", hit, p.times(3).weight(200))
				wantValue(t, result, "picked list", hit, p.weight(70))
				wantValue(t, result, "misses", !hit, p.times(-1).digest())
				wantValue(t, result, "all", true, p.digest())
				wantDevice(t, result, device)
				if hit {
					wantPicture(t, result, result.Output, p.times(-2))
					wantPicture(t, result, result.Outputs["triple"], p.times(3))
					wantPeaks(t, result, result.Outputs["own.list"], p.times(3).peaks(200))
				} else if len(result.Outputs) > 0 || result.Output.Bytes != nil {
					t.Fatalf("frame %d is no hit, and has %v and %v", result.Frame, result.Output, result.Outputs)
				}
			}
		}
	})
}

func TestSelectionsNarrowEachOther(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		pipe := pipeline(t, system,
			node("first", firstJudge),
			node("second", secondJudge),
			when("first.hit", node("inner", secondJudge)),
			when("inner.miss", node("nested", judge{})),
			when("first.hit", node("a", gain{By: 5}, "source")),
			when("second.hit", node("b", gain{By: 2}, "source")),
			node("difference", minus{}, "a", "b"),
			node("joined", judge{}),
			node("peaks", peaks{From: 400}, "a"),
			when("second.hit", node("picked twice", weigh{})),
			when("first.miss", node("never", judge{}, "a")),
		)
		for _, sizes := range [][]int{{4}, {1, 13}} {
			for result := range whole(t, pipe, 64, pictures(64, sizes...)) {
				p, first, second := pictureOf(result.Frame), firstJudge.hits(result.Frame), secondJudge.hits(result.Frame)
				wantValue(t, result, "nested", first && !second, p.digest())
				wantValue(t, result, "joined", first && second, p.times(3).digest())
				wantValue(t, result, "picked twice", first && second, p.times(5).weight(400))
				wantValue(t, result, "never", false, digest(0))
			}
		}
	})
}

// checkWholeJob streams a graph with two sources, a constant, a list that overflows and a selection.
func checkWholeJob(t *testing.T, system *baton.System) {
	t.Helper()
	pipe := pipeline(t, system, append(subtracting[:2:2],
		node("dark", must(modules.NewConstant(batchOf(77, 1)))),
		node("clean", minus{}, "minus", "dark"),
		peaks{From: 0, Room: 1},
		node("judge", secondJudge, "source"),
		when("judge.hit", node("weigh", weigh{})),
		when("judge.hit", node("hits", gain{By: 3}, "peaks.negative")),
	)...)
	source := withBackground(lend(t, batchesOf(40, 4, 1)...), lend(t, backgroundsOf(40, 4, 1)...))
	for result := range whole(t, pipe, 40, source, baton.WithOutputs("hits", "peaks.list")) {
		clean, hit := subtracted(result.Frame).minus(pictureOf(77)), secondJudge.hits(result.Frame)
		wantPeaks(t, result, result.Outputs["peaks.list"], clean.peaks(0))
		if wantValue(t, result, "weigh", hit, clean.weight(0)); hit {
			wantPicture(t, result, result.Outputs["hits"], clean.times(-3))
		}
	}
	wantNothingLeft(t, system)
}

func TestAWholeJobSurvivesALostDevice(t *testing.T) {
	for works := range 50 {
		checkWholeJob(t, start(t, baton.WithDriver(lostAfter(works, &emulated{}))))
	}
}

func TestAWholeJobInLittleMemory(t *testing.T) {
	for budget := int64(256); budget < 64<<10; budget += budget / 3 {
		checkWholeJob(t, start(t, baton.WithDriver(&emulated{}), baton.WithDeviceMemory(budget), baton.WithHostMemory(32<<10)))
	}
}

func TestAnEditorFollowsAConditionThatChanges(t *testing.T) {
	editor, input := must(start(t, baton.WithDriver(&emulated{})).Editor(baton.Interactive)), batchOf(0, 1)
	input.Name = "photo"
	for _, hits := range []uint64{1, 0, 1, 0} {
		result, err := editor.Render(guarded(t), input, baton.View{},
			judge{Hits: hits}, when("judge.hit", node("peaks", peaks{From: 50})), weigh{}, gain{By: 2})
		if err != nil {
			t.Fatal(err)
		}
		wantPicture(t, result, result.Output, pictureOf(0).times(2))
		result.Release()
		wantValue(t, result, "weigh", hits == 1, pictureOf(0).weight(50))
	}
}

// positions reports each frame's position in its batch, and counts the frames that its kernel is given.
type positions struct {
	noPicture
	frames *atomic.Int32
}

func (m positions) Plan(step *modules.Step) error {
	frames, selected := step.Inputs[0].Frames, slices.Clone(step.Frames)
	step.Launch(&kernels.Kernel{Go: func(call kernels.Call) error {
		m.frames.Add(int32(frames))
		for i := range frames {
			if kernels.View[int32](call.Buffers[0])[i] = int32(i); selected != nil {
				kernels.View[int32](call.Buffers[0])[i] = int32(selected[i])
			}
		}
		return nil
	}}, nil, perFrame(step, func(position int32) any { return int(position) }))
	return nil
}

func TestFramesThatAreNotSelectedCostNoWork(t *testing.T) {
	var frames atomic.Int32
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), firstJudge, when("judge.hit", node("positions", positions{frames: &frames})))
	for result := range whole(t, pipe, 64, pictures(64, 4)) {
		wantValue(t, result, "positions", firstJudge.hits(result.Frame), result.Frame%4)
	}
	if frames.Load() != 32 {
		t.Errorf("the kernel had %d frames for 32 hits", frames.Load())
	}
}

// spotCount is a user's module that takes the spots.
type spotCount struct{ noPicture }

func (spotCount) Ports() modules.Ports {
	return modules.Ports{Inputs: []modules.Port{{Record: detector.Spot{}}}}
}

func (spotCount) Plan(step *modules.Step) error {
	frames := step.Inputs[0].Frames
	step.Launch(&kernels.Kernel{Go: func(call kernels.Call) error {
		for i := range frames {
			kernels.View[int32](call.Buffers[1])[i] = int32(len(modules.ViewList[detector.Spot](call.Buffers[0], frames).Frame(i)))
		}
		return nil
	}}, nil, step.Inputs[0], perFrame(step, func(count int32) any { return int(count) }))
	return nil
}

func TestOnlyHitsAreAnalysed(t *testing.T) {
	const side = 96
	format, counts := frame.Format{Width: side, Height: side, Sample: messages.Int32}, []int{0, 9, 4, 5, 1, 0, 2, 7, 8, 6}
	var stored [][]byte
	for _, spots := range counts {
		pixels := make([]int32, side*side)
		for i := range spots {
			for _, offset := range []int{0, 1, side, side + 1} {
				pixels[(20+i/3*24)*side+20+i%3*24+offset] = 200
			}
		}
		stored = append(stored, kernels.AsBytes(pixels))
	}
	onEach(t, func(t *testing.T, device string) {
		pipe := pipeline(t, start(t, baton.WithDevices(device)), detector.Preprocess{}, detector.Spots{HitSpots: 5},
			when("spots.hit", node("count", spotCount{})), when("spots", node("crc", detector.Checksum{})))
		source := formats.Batches(format.Batch(0, stored[:4]...), format.Batch(4, stored[4:7]...), format.Batch(7, stored[7:]...))
		for result := range whole(t, pipe, len(counts), source, baton.WithOutputs("spots.list")) {
			count := counts[result.Frame]
			wantValue(t, result, "count", count >= 5, count)
			wantValue(t, result, "crc", count >= 5, crcOf(kernels.View[int32](stored[result.Frame])))
			measured, _ := baton.Value[detector.SpotList](result)
			if lent, _ := baton.Records[detector.Spot](result.Outputs["spots.list"]); len(lent) != count || !slices.Equal(lent, measured.Spots) {
				t.Fatalf("frame %d has %d spots, and lends %v and measures %v", result.Frame, count, lent, measured.Spots)
			}
		}
	}, allDevices...)
}

func TestADamagedFrameSparesTheSelectedOnes(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		pipe, frames := pipeline(t, system, secondJudge, when("judge.hit", node("hits", judge{}))), 0
		for result, err := range pipe.Stream(guarded(t), formats.Batches(damaged(batchOf(0, 12), 2, 3))) {
			if frames++; err != nil || errors.Is(result.Err, baton.ErrDamaged) != (result.Frame/2 == 1) {
				t.Fatal(result, err)
			}
			wantValue(t, result, "hits", secondJudge.hits(result.Frame) && result.Frame/2 != 1, pictureOf(result.Frame).digest())
		}
		if frames != 12 {
			t.Errorf("%d results for 12 frames", frames)
		}
	})
}

// damaged has a batch's Fill say so of the frames at some positions.
func damaged(batch *messages.Batch, positions ...int) *messages.Batch {
	fill, faults := batch.Fill, make([]error, batch.Image.Frames)
	for _, position := range positions {
		faults[position] = baton.ErrDamaged
	}
	batch.Fill = func(buffer []byte) []error {
		fill(buffer)
		return faults
	}
	return batch
}

func TestBadConditionsAreRefused(t *testing.T) {
	system := start(t, baton.WithDevices("cpu"))
	for condition, want := range map[string]string{
		"jugde.hit":    "no result of an earlier node",
		"later.hit":    "no result of an earlier node",
		"it.hit":       "no result of an earlier node",
		"source":       "no result of an earlier node",
		"judge.":       "no result of an earlier node",
		"judge":        "name one of hit, miss",
		"judge.hot":    "only hit, miss",
		"judge.digest": "only hit, miss",
		"spots.list":   "only hit",
		"gain":         "no result that is true or false",
	} {
		_, err := system.Pipeline(gain{By: 1}, judge{}, detector.Spots{}, when(condition, node("it", judge{})), node("later", judge{}))
		wantError(t, err, "it: ", `"`+condition+`"`, want)
	}
}
