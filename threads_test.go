package baton_test

import (
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/devices"
)

// startSpread starts a system of three emulated GPUs and one more, whose actors have three goroutines.
func startSpread(t *testing.T, fourth devices.Driver) *baton.System {
	t.Helper()
	before := runtime.GOMAXPROCS(8)
	t.Cleanup(func() { runtime.GOMAXPROCS(before) })
	system := start(t, baton.WithDriver(&emulated{}), baton.WithDriver(&emulated{}), baton.WithDriver(&emulated{}), baton.WithDriver(fourth))
	if loops, _ := system.BusyTimes(); len(loops) != 3 {
		t.Fatalf("the actors have %d goroutines", len(loops))
	}
	return system
}

// The race detector is the main judge of these.
func TestFourGPUsOnSpreadThreads(t *testing.T) {
	system := startSpread(t, &emulated{})
	checkVariedBatches(t, system)
	if ran := runMean(t, system, 300); len(ran) < 2 || ran["cpu"] > 0 {
		t.Errorf("the mean ran on %v", ran)
	}
	checkWholeJob(t, system)
}

func TestALostGPUOnSpreadThreads(t *testing.T) {
	for _, works := range []int{0, 3, 12} {
		system := startSpread(t, lostAfter(works, &emulated{}))
		checkVariedBatches(t, system)
		checkWholeJob(t, system)
	}
}

func TestAbortsAndPanicsOnSpreadThreads(t *testing.T) {
	system, reads := startSpread(t, &emulated{}), 0
	pipe := pipeline(t, system, gain{By: 2}, peaks{From: 150, Room: 1}, weigh{}, node("probe", probe{reused: true, called: func(method string) {
		if method != "read" {
			return
		}
		// A chain's reader is called again when its step runs alone.
		if reads++; reads%90 > 80 {
			panic("in a reader")
		}
	}}, "gain"))
	var streams sync.WaitGroup
	for stream := range 3 {
		streams.Go(func() {
			for round := range 10 {
				for result, err := range pipe.Stream(guarded(t), pictures(400, 1, 2)) {
					if err != nil {
						t.Error(err)
						return
					}
					_, panicked := errors.AsType[*baton.PanicError](result.Err)
					if got, _ := baton.Value[weight](result); !panicked && got != pictureOf(result.Frame).times(2).weight(150) {
						t.Errorf("frame %d has the weight %d and the error %v", result.Frame, got, result.Err)
					}
					if result.Frame == 20*round+stream {
						break
					}
				}
			}
		})
	}
	streams.Wait()
	wantNothingLeft(t, system)
}
