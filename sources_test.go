package baton_test

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
)

// A lender is a source that checks that each batch which it gave comes back once.
type lender struct {
	batches []*messages.Batch // a nil one is a pause
	lent    []*atomic.Int32
}

func lend(t *testing.T, batches ...*messages.Batch) *lender {
	l := &lender{batches: batches}
	t.Cleanup(func() {
		for i, dones := range l.lent {
			if dones.Load() != 1 {
				t.Errorf("Done of batch %d was called %d times", i, dones.Load())
			}
		}
	})
	return l
}

func (l *lender) Next(context.Context, int) (*messages.Batch, error) {
	if len(l.batches) == 0 {
		return nil, io.EOF
	}
	batch, dones := l.batches[0], new(atomic.Int32)
	if l.batches = l.batches[1:]; batch == nil {
		return nil, formats.ErrPause
	}
	l.lent, batch.Done = append(l.lent, dones), func() { dones.Add(1) }
	return batch, nil
}

// backgroundsOf is batchesOf with the pictures from 1000 on.
func backgroundsOf(frames int, sizes ...int) []*messages.Batch {
	batches := batchesOf(frames, sizes...)
	for _, batch := range batches {
		batch.Fill = batchOf(1000+batch.First, batch.Image.Frames).Fill
	}
	return batches
}

func missing(first, frames int) *messages.Batch {
	return &messages.Batch{First: first, Image: messages.Image{Frames: frames}, Err: baton.ErrMissing}
}

func withBackground(first, background formats.Source) formats.Source {
	return formats.InStep(first, map[string]formats.Source{"background": background})
}

var subtracting = []modules.Module{node("background", modules.Input{}), node("minus", minus{}, "source", "background")}

func subtracted(frame int) picture { return pictureOf(frame).minus(pictureOf(1000 + frame)) }

func TestSourcesInStep(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, device string) {
		pipe := pipeline(t, system, append(subtracting[:2:2], node("third", modules.Input{}), node("again", minus{}, "minus", "third"),
			node("judge", firstJudge, "source"), when("judge.hit", node("hits", judge{}, "background")))...)
		for _, sizes := range [][]int{{1}, {3, 1, 5}} {
			first, background, third := lend(t, batchesOf(40, sizes...)...), lend(t, backgroundsOf(40, sizes...)...), lend(t, batchesOf(40, sizes...)...)
			source := formats.InStep(first, map[string]formats.Source{"background": background, "third": third})
			if len(sizes) > 1 {
				source = formats.InStep(withBackground(first, background), map[string]formats.Source{"third": third})
			}
			for result := range whole(t, pipe, 40, source, baton.WithOutput(), baton.WithOutputs("minus")) {
				background := pictureOf(1000 + result.Frame)
				wantPicture(t, result, result.Outputs["minus"], subtracted(result.Frame))
				wantPicture(t, result, result.Output, background.times(-1))
				wantValue(t, result, "hits", firstJudge.hits(result.Frame), background.digest())
				wantDevice(t, result, device)
			}
		}
	})
}

func TestSourcesThatFallOutOfStep(t *testing.T) {
	with := func(batches []*messages.Batch, from, to int, others ...*messages.Batch) []*messages.Batch {
		return slices.Replace(batches, from, to, others...)
	}
	spoilt := func(batches []*messages.Batch, at int, positions ...int) []*messages.Batch {
		damaged(batches[at], positions...)
		return batches
	}
	system := start(t, baton.WithDriver(&emulated{}))
	// In want, a frame is whole (.), damaged (d) or missing (m).
	for name, c := range map[string]struct {
		first, other []*messages.Batch
		want, err    string
	}{
		"the other is longer":      {batchesOf(3, 1), backgroundsOf(9, 1), "...", ""},
		"the other is shorter":     {batchesOf(9, 1), backgroundsOf(3, 1), "...", "background ends before frame 3"},
		"the other is empty":       {batchesOf(9, 1), nil, "", "background ends before frame 0"},
		"batches differ":           {batchesOf(6, 2), backgroundsOf(6, 2, 1), "..", "must agree"},
		"damage in each":           {spoilt(batchesOf(6, 1), 1, 0), spoilt(backgroundsOf(6, 1), 4, 0), ".d..d.", ""},
		"damage in one batch":      {spoilt(batchesOf(6, 3), 1, 0), spoilt(backgroundsOf(6, 3), 1, 2), "...d.d", ""},
		"damage all over a batch":  {spoilt(batchesOf(6, 2), 1, 0), spoilt(backgroundsOf(6, 2), 1, 0, 1), "..dd..", ""},
		"a gap in the first":       {with(batchesOf(6, 1), 1, 4, missing(1, 3)), backgroundsOf(6, 1), ".mmm..", ""},
		"a gap in the other":       {batchesOf(6, 1), with(backgroundsOf(6, 1), 1, 4, missing(1, 3)), ".mmm..", ""},
		"gaps that overlap":        {with(batchesOf(6, 1), 1, 4, missing(1, 3)), with(backgroundsOf(6, 1), 2, 5, missing(2, 3)), ".mmmm.", ""},
		"a gap over two batches":   {batchesOf(8, 2), with(backgroundsOf(8, 2), 1, 3, missing(2, 4)), "..mmmm..", ""},
		"a gap beyond the end":     {batchesOf(3, 1), with(backgroundsOf(3, 1), 2, 3, missing(2, 5)), "..m", ""},
		"the other ends in a gap":  {with(batchesOf(6, 1), 1, 4, missing(1, 3)), backgroundsOf(2, 1), ".m", "background ends before frame 2"},
		"pauses in either":         {with(batchesOf(4, 1), 1, 1, nil), with(backgroundsOf(4, 1), 3, 3, nil, nil), "....", ""},
		"a pause in another's gap": {with(batchesOf(5, 1), 2, 2, nil), with(backgroundsOf(5, 1), 1, 4, missing(1, 3)), ".mmm.", ""},
	} {
		t.Run(name, func(t *testing.T) {
			var got string
			var last error
			for result, err := range pipeline(t, system, subtracting...).Stream(guarded(t), withBackground(lend(t, c.first...), lend(t, c.other...)), baton.WithOutput()) {
				switch last = err; {
				case err != nil:
				case result.Frame != len(got):
					t.Fatalf("frame %d follows %q", result.Frame, got)
				case errors.Is(result.Err, baton.ErrDamaged):
					got += "d"
				case errors.Is(result.Err, baton.ErrMissing):
					got += "m"
				case result.Err != nil:
					t.Fatal(result.Err)
				default:
					got += "."
					wantPicture(t, result, result.Output, subtracted(result.Frame))
				}
			}
			if got != c.want || (last == nil) != (c.err == "") {
				t.Errorf("the frames are %q with the error %v, want %q", got, last, c.want)
			} else if last != nil {
				wantError(t, last, c.err)
			}
		})
	}
	wantNothingLeft(t, system)
}

func TestAnAbortGivesBackTheBatchesOfEverySource(t *testing.T) {
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), subtracting...)
	for stop := range 10 {
		for result := range whole(t, pipe, 50, withBackground(lend(t, batchesOf(50, 1)...), lend(t, backgroundsOf(50, 1)...))) {
			if result.Frame == stop {
				break
			}
		}
	}
}

func TestAnInputNeedsItsSource(t *testing.T) {
	wantError(t, only(t, pipeline(t, start(t, baton.WithDevices("cpu")), subtracting...), batchOf(0, 1)).Err, "background", "InStep")
}

func TestSourcesInStepAreReducedTogether(t *testing.T) {
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), append(subtracting[:2:2], brightest{})...)
	groups := 0
	for result, err := range pipe.Stream(guarded(t), withBackground(lend(t, batchesOf(6, 1)...), lend(t, backgroundsOf(6, 1)...)), baton.WithOutput()) {
		if err != nil || result.Err != nil {
			t.Fatal(err, result.Err)
		}
		want := make([]byte, len(result.Output.Bytes))
		for frame := range 3 {
			for i, value := range kernels.AsBytes(subtracted(3*groups + frame)) {
				want[i] = max(want[i], value)
			}
		}
		wantPicture(t, result, result.Output, kernels.View[int32](want))
		groups++
	}
	if groups != 2 {
		t.Errorf("6 frames make %d groups of 3", groups)
	}
}

func TestADarkFrame(t *testing.T) {
	dark := must(modules.NewConstant(batchOf(77, 1)))
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		pipe := pipeline(t, system, node("dark", dark), node("scaled", gain{By: 2}), node("minus", minus{}, "source", "scaled"),
			node("judge", firstJudge, "source"), when("judge.hit", node("hits", minus{}, "source", "dark")))
		for range 2 {
			for result := range whole(t, pipe, 64, pictures(64, 1, 4), baton.WithOutputs("minus", "hits", "dark")) {
				p := pictureOf(result.Frame)
				wantPicture(t, result, result.Outputs["dark"], pictureOf(77))
				if wantPicture(t, result, result.Outputs["minus"], p.minus(pictureOf(77).times(2))); firstJudge.hits(result.Frame) {
					wantPicture(t, result, result.Outputs["hits"], p.minus(pictureOf(77)))
				}
			}
		}
	})
}

func TestWhatIsMeasuredOfAConstantIsEveryFrames(t *testing.T) {
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), firstJudge, must(modules.NewConstant(batchOf(77, 1))),
		node("all", judge{}), when("judge.hit", node("hits", judge{})))
	for result := range whole(t, pipe, 64, pictures(64, 1, 1, 4)) {
		wantValue(t, result, "all", true, pictureOf(77).digest())
		wantValue(t, result, "hits", firstJudge.hits(result.Frame), pictureOf(77).digest())
	}
}

func TestAConstantIsUploadedAndScaledOnce(t *testing.T) {
	onGPUs(t, func(t *testing.T, open func() devices.Driver) {
		const batches = 100
		var uploads, gains atomic.Int32
		system := start(t, baton.WithDriver(watched{open(), func(work *messages.Work) error {
			uploads.Add(int32(len(work.Uploads)))
			for _, launch := range work.Launches {
				if launch.Kernel == gainKernel {
					gains.Add(1)
				}
			}
			return nil
		}}))
		pipe := pipeline(t, system, must(modules.NewConstant(batchOf(77, 1))), gain{By: 2}, node("minus", minus{}, "source", "gain"), judge{})
		for result := range whole(t, pipe, 2*batches, pictures(2*batches, 2)) {
			wantValue(t, result, "judge", true, pictureOf(result.Frame).minus(pictureOf(77).times(2)).digest())
		}
		if uploads.Load() != batches+1 || gains.Load() != 1 {
			t.Errorf("%d batches took %d uploads, and scaled the constant %d times", batches, uploads.Load(), gains.Load())
		}
	})
}

func TestAConstantIsOneWholeFrameAndACopy(t *testing.T) {
	for want, batch := range map[string]*messages.Batch{
		"one frame": batchOf(0, 2), "missing": missing(0, 1), "damaged": damaged(batchOf(0, 1), 0), "364 bytes": {Image: small, Data: make([]byte, 363)},
	} {
		_, err := modules.NewConstant(must(lend(t, batch).Next(t.Context(), 1)))
		wantError(t, err, want)
	}
	pixels := pictureOf(77)
	dark := must(modules.NewConstant(&messages.Batch{Image: small, Data: kernels.AsBytes(pixels), Done: func() { clear(pixels) }}))
	for result := range whole(t, pipeline(t, start(t, baton.WithDevices("cpu")), dark), 1, pictures(1, 1), baton.WithOutput()) {
		wantPicture(t, result, result.Output, pictureOf(77))
	}
}
