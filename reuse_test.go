package baton_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules/detector"
)

// The race detector is the main judge here. No batch has been filled when its streams begin.
func TestOneBatchInManyRunsAtOnce(t *testing.T) {
	const repeats = 12
	s, system := newSeries(133, 31, 1), start(t, baton.WithDevices("cpu"))
	for _, sum := range []int{0, 3} {
		want := s.summed(0, max(sum, 1))
		for round := range 10 {
			batch := s.format.Batch(0, s.chunks[0])
			if round%2 == 1 {
				batch = s.format.BatchInPlace(0, s.chunks[0], frame.Span{Length: len(s.chunks[0])})
			}
			var streams sync.WaitGroup
			for range 2 {
				pipe := pipeline(t, system, detector.Preprocess{Sum: sum})
				streams.Go(func() {
					frames := 0
					for result, err := range pipe.Stream(t.Context(), formats.Batches(slices.Repeat([]*messages.Batch{batch}, repeats)...)) {
						if err != nil {
							t.Error(err)
							return
						}
						if got, _ := baton.Value[detector.Stats](result); got != want.stats[0] {
							t.Errorf("a sum of %d has %+v and %v, want %+v", sum, got, result.Err, want.stats[0])
						}
						frames += max(result.Reduced, 1)
					}
					if frames != repeats {
						t.Errorf("%d frames came", frames)
					}
				})
			}
			streams.Wait()
			if index := batch.Image.Meta.(*frame.Meta).Index; index.Count != 1 || index.Frames()[0].Blocks == 0 {
				t.Fatalf("the index is %+v", index)
			}
		}
	}
}

func TestABatchInPlaceIsRefilledAfterDone(t *testing.T) {
	s := newSeries(133, 31, 3)
	pipe := pipeline(t, start(t, baton.WithDevices("cpu")), detector.Preprocess{})
	buffer := make([]byte, 2*len(s.chunks[0]))
	batch := s.format.BatchInPlace(0, buffer, frame.Span{Length: len(buffer)})
	for i, chunk := range s.chunks {
		copy(buffer, chunk)
		if got, _ := baton.Value[detector.Stats](only(t, pipe, batch)); got != s.stats[i] {
			t.Errorf("frame %d has %+v, want %+v", i, got, s.stats[i])
		}
	}
}
