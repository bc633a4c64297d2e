package baton_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/detector"
	"github.com/pixelbaton/baton/sim"
)

// summed returns the right pixels and statistics of the sum of some frames.
func (s *series) summed(first, frames int) *series {
	total, stats := make([]int32, len(s.pixels[0])), detector.Stats{Masked: s.stats[0].Masked, Min: math.MaxInt32}
	for i := range total {
		var column []int32
		for frame := first; frame < first+frames; frame++ {
			column = append(column, s.pixels[frame%len(s.pixels)][i])
			total[i] += column[len(column)-1]
		}
		switch {
		case slices.Contains(column, math.MinInt32):
			total[i], stats.Error = math.MinInt32, stats.Error+1
		case slices.Contains(column, math.MaxInt32):
			total[i], stats.Saturated = math.MaxInt32, stats.Saturated+1
		default:
			stats.Valid, stats.Sum = stats.Valid+1, stats.Sum+int64(total[i])
			stats.Min, stats.Max = min(stats.Min, total[i]), max(stats.Max, total[i])
		}
	}
	stats.Error -= stats.Masked
	return &series{pixels: [][]int32{total}, stats: []detector.Stats{stats}}
}

// groups checks each whole sum, and returns a line for every result.
func (s *series) groups(t *testing.T, system *baton.System, source formats.Source, graph ...modules.Module) (lines []string) {
	t.Helper()
	for result, err := range pipeline(t, system, graph...).Stream(t.Context(), source, baton.WithOutput()) {
		if err != nil {
			t.Fatal(err)
		}
		line := fmt.Sprint(result.Frame, "+", result.Reduced)
		for _, fate := range []error{baton.ErrMissing, baton.ErrDamaged} {
			if errors.Is(result.Err, fate) {
				line += " " + fate.Error()
			}
		}
		if lines = append(lines, line); !strings.Contains(line, " ") {
			s.summed(result.Frame, result.Reduced).check(t, result)
		}
	}
	return lines
}

func TestSums(t *testing.T) {
	s := newSeries(133, 31, 7)
	onEach(t, func(t *testing.T, device string) {
		system := start(t, baton.WithDevices(device))
		// 300 frames take two slices.
		for size, want := range map[int]string{1: "0+1 1+1", 4: "0+4 4+3", 300: "0+300 300+299"} {
			var done atomic.Int32
			var batches []*messages.Batch
			for number := range max(2*size-1, 2) {
				batches = append(batches, s.counted(number, &done))
			}
			got := s.groups(t, system, formats.Batches(batches...), detector.Preprocess{Sum: size}, detector.Checksum{})
			if strings.Join(got, " ") != want || int(done.Load()) != len(batches) {
				t.Errorf("sums of %d are %v, with %d batches given back", size, got, done.Load())
			}
		}
	}, allDevices...)
}

func TestASumLacksNoFrameInSilence(t *testing.T) {
	s := newSeries(133, 31, 7)
	onEach(t, func(t *testing.T, device string) {
		var batches []*messages.Batch
		for number := range 18 {
			batches = append(batches, s.format.Batch(number, s.chunks[number%7]))
		}
		chunk := s.chunks[0]
		batches[1] = s.format.Batch(1, chunk[:len(chunk)/2])
		batches[4] = s.format.Batch(4, slices.Concat(chunk[:16], []byte{0, 0xff, 0xff}, chunk[19:]))
		batches = slices.Replace(batches, 11, 14, &messages.Batch{First: 11, Image: messages.Image{Frames: 3}, Err: baton.ErrMissing})
		got := s.groups(t, start(t, baton.WithDevices(device)), formats.Batches(batches...), detector.Preprocess{Sum: 3})
		if want := []string{"0+3 damaged", "3+3 damaged", "6+3", "9+3 missing", "12+3 missing", "15+3"}; !slices.Equal(got, want) {
			t.Errorf("the sums are %v", got)
		}
	}, allDevices...)
}

func TestChannelsAndSeriesAreSummedApart(t *testing.T) {
	s := newSeries(30, 20, 7)
	low, high := s.format, s.format
	low.Series.Channel, high.Series.Channel = "low", "high"
	var batches []*messages.Batch
	for _, number := range []int{0, 1, 2, 0, 1} {
		batches = append(batches, low.Batch(number, s.chunks[number]), high.Batch(number, s.chunks[number]))
	}
	got := s.groups(t, start(t, baton.WithDevices("cpu")), formats.Batches(batches...), detector.Preprocess{Sum: 2})
	if strings.Join(got, " ") != "0+2 0+2 2+1 2+1 0+2 0+2" {
		t.Errorf("the sums are %v", got)
	}
}

func TestASumBeyondInt32IsNotValid(t *testing.T) {
	format := frame.Format{Width: 4, Height: 1, Sample: messages.Int32}
	pixels := kernels.AsBytes([]int32{1 << 30, -1 << 30, 1<<30 - 1, -5})
	onEach(t, func(t *testing.T, device string) {
		pipe := pipeline(t, start(t, baton.WithDevices(device)), detector.Preprocess{Sum: 2, StatsOnly: true})
		got, _ := baton.Value[detector.Stats](only(t, pipe, format.Batch(0, pixels, pixels)))
		if want := (detector.Stats{Error: 1, Saturated: 1, Valid: 2, Min: -10, Max: 1<<31 - 2, Sum: 1<<31 - 12}); got != want {
			t.Errorf("the statistics are %+v", got)
		}
	}, allDevices...)
}

func TestSumUnderTheSimulator(t *testing.T) {
	s := newSeries(30, 20, 3)
	sim.Test(t, sim.Subject{
		Graph: []modules.Module{detector.Preprocess{Sum: 3}},
		Input: func(int) *messages.Batch { return s.format.Batch(0, s.chunks...) },
	})
}

// brightest is a reducer of a user's, for plain pictures.
type brightest struct{}

func (brightest) Traits() modules.Traits { return modules.Traits{Group: 3} }

func (brightest) Output(inputs []modules.Image) (modules.Image, error) {
	output := inputs[0]
	output.Frames = 1
	return output, nil
}

func (brightest) Plan(step *modules.Step) error {
	in := step.Inputs[0]
	step.Launch(&kernels.Kernel{Go: func(call kernels.Call) error {
		clear(call.Buffers[1])
		for frame := range int64(in.Frames) {
			for i, most := range call.Buffers[1] {
				call.Buffers[1][i] = max(most, call.Buffers[0][frame*in.FrameStride()+int64(i)])
			}
		}
		return nil
	}}, nil, in, step.Output)
	return nil
}

func TestAUsersReducer(t *testing.T) {
	var batches []*messages.Batch
	for number, pixels := range []string{"az", "ya", "bb", "cd", "dc"} {
		batches = append(batches, &messages.Batch{First: number, Data: []byte(pixels), Image: modules.Image{Sample: messages.Uint8, Channels: 1, Width: 2, Height: 1}})
	}
	var got []string
	for result, err := range pipeline(t, start(t, baton.WithDevices("cpu")), brightest{}).Stream(t.Context(), formats.Batches(batches...), baton.WithOutput()) {
		if err != nil || result.Err != nil {
			t.Fatal(err, result)
		}
		got = append(got, string(result.Output.Bytes))
	}
	if !slices.Equal(got, []string{"yz", "dd"}) {
		t.Errorf("the results are %q", got)
	}
}
