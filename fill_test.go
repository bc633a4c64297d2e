package baton_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
)

func TestAnAbortedFillLeavesNothingCached(t *testing.T) {
	everywhere(t, func(t *testing.T, system *baton.System, _ string) {
		pipe, enough := pipeline(t, system, judge{}), errors.New("enough")
		resident := func(fill func(context.Context, []byte) []error) *messages.Batch {
			return &messages.Batch{Name: "one", Resident: true, Image: batchOf(0, 1).Image, FillContext: fill}
		}
		ctx, abort := context.WithCancelCause(guarded(t))
		var seen error
		halfway := resident(func(ctx context.Context, buffer []byte) []error {
			batchOf(0, 1).Fill(buffer)
			clear(buffer[len(buffer)/2:])
			abort(enough)
			<-ctx.Done()
			seen = context.Cause(ctx)
			return nil
		})
		for result, err := range pipe.Stream(ctx, formats.Batches(halfway)) {
			if !errors.Is(err, enough) {
				t.Errorf("the aborted stream gave %v and %v", result, err)
			}
		}
		if !errors.Is(seen, enough) {
			t.Errorf("the fill saw %v", seen)
		}
		var fills atomic.Int32
		for range 2 {
			batch := resident(func(_ context.Context, buffer []byte) []error {
				fills.Add(1)
				return batchOf(0, 1).Fill(buffer)
			})
			wantValue(t, only(t, pipe, batch), "judge", true, pictureOf(0).digest())
		}
		if fills.Load() != 1 {
			t.Errorf("the batch was filled %d times after the abort", fills.Load())
		}
	})
}

func TestLeavingAStreamEndsAFillThatWaits(t *testing.T) {
	system, batches := start(t, baton.WithDevices("cpu")), batchesOf(2, 1)
	limit, waiting := guarded(t), make(chan struct{})
	batches[1].FillContext = func(ctx context.Context, _ []byte) []error {
		close(waiting)
		<-ctx.Done()
		return nil
	}
	for range pipeline(t, system, judge{}).Stream(limit, formats.Batches(batches...)) {
		<-waiting
		break
	}
	if err := context.Cause(limit); err != nil {
		t.Error(err)
	}
	wantNothingLeft(t, system)
}

func TestFillsThatShareWidenOnlyTheDefaultWindow(t *testing.T) {
	system := start(t, baton.WithDevices("cpu"))
	for window, want := range map[int]int{0: 2 * system.Window(), 2: 2} {
		limit, batches, full := guarded(t), batchesOf(3*want, 1), make(chan struct{})
		var begun, done atomic.Int32
		for _, batch := range batches {
			batch.FillsShare, batch.Done = true, func() { done.Add(1) }
			batch.FillContext = func(ctx context.Context, buffer []byte) []error {
				if count := int(begun.Add(1)); count == want {
					close(full)
				} else if underWay := count - int(done.Load()); underWay > want {
					t.Errorf("%d batches are under way, want %d", underWay, want)
				}
				select {
				case <-full:
				case <-ctx.Done():
				}
				return batch.Fill(buffer)
			}
		}
		for _, err := range pipeline(t, system, judge{}).Stream(limit, formats.Batches(batches...), baton.WithWindow(window)) {
			if err != nil {
				t.Fatalf("with %d of %d fills begun: %v", begun.Load(), want, err)
			}
		}
	}
}
