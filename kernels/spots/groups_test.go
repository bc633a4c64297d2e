package spots

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/devices"
	"github.com/pixelbaton/baton/internal/testkit/drivertest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/strong"
)

// randomList returns frames of every density, up to solid, as a list. want has their spots by a flood fill.
func randomList(random *rand.Rand, g *Grouping, brightest int32) (list strong.List, want []Spot) {
	for range g.Frames {
		frame, density := make([]int32, g.Width*g.Height), 1.1*random.Float64()
		for i := range frame {
			if random.Float64() < density {
				frame[i] = brightest - random.Int32N(min(brightest, 9))
				list.Pixels = append(list.Pixels, strong.Pixel{Index: uint32(i), Value: frame[i]})
			}
		}
		list.Ends = append(list.Ends, uint32(len(list.Pixels)))
		for i := range frame {
			var spot Spot
			if flood(frame, g.Width, i%g.Width, i/g.Width, &spot); int(spot.Pixels) >= g.MinSize && int(spot.Pixels) <= g.MaxSize {
				spot.X, spot.Y = spot.X/float64(spot.Intensity), spot.Y/float64(spot.Intensity)
				want = append(want, spot)
			}
		}
	}
	return list, want
}

// spotsOn groups a list on a device, and returns the spots that only the used part of it gives.
func spotsOn(t *testing.T, driver devices.Driver, g *Grouping, list strong.List, separation float64) (spots []Spot, grouped bool) {
	t.Helper()
	poison := func(size int64) []byte { return bytes.Repeat([]byte{0xa5}, int(size)) }
	buffer, counts := poison(g.ListBytes()+64), make([]byte, (&strong.Params{Height: g.Height, Frames: g.Frames}).CountsBytes()+TallyBytes)
	view := strong.ViewList(buffer, g.Frames)
	copy(view.Ends, list.Ends)
	copy(view.Pixels[:g.Capacity], list.Pixels)
	kernels.View[uint32](counts)[0] = uint32(len(list.Pixels))
	if err := drivertest.Launch(driver, GroupKernel, g, buffer, counts, poison(g.ScratchBytes())); err != nil {
		t.Fatal(err)
	}
	if !bytes.Equal(buffer[g.ListBytes():], poison(64)) {
		t.Fatalf("%+v wrote past the list", g)
	}
	if len(list.Pixels) > g.Capacity {
		return nil, false
	}
	buffer = slices.Clip(buffer[:g.Used(len(list.Pixels), counts[len(counts)-TallyBytes:])])
	p := &Params{
		Width: g.Width, Height: g.Height, Frames: g.Frames, MaxStrong: g.Width * g.Height,
		MinSize: g.MinSize, MaxSize: g.MaxSize, MaxSeparation: separation, Grouped: true,
	}
	result := make([]byte, ResultBytes(g.Frames, len(list.Pixels)))
	if err := run(kernels.Call{Params: p, Buffers: [][]byte{buffer, result, poison(p.ScratchBytes())}}); err != nil {
		t.Fatal(err)
	}
	summaries, room := ViewResult(result, g.Frames)
	for _, summary := range summaries {
		spots, room = append(spots, room[:summary.Spots]...), room[summary.Spots:]
	}
	ends, _ := viewGroups(buffer, g.Frames)
	return spots, ends[0] != ungrouped
}

func TestEveryDeviceGroupsAsAFloodFillDoes(t *testing.T) {
	cpu := drivertest.Open(t, kernels.CPU)
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		random, byDevice := rand.New(rand.NewPCG(5, 6)), map[bool]int{}
		for round := range 150 {
			side := []int{4, 30, 200}[round%3]
			g := &Grouping{Width: 1 + random.IntN(side), Height: 1 + random.IntN(side), Frames: 1 + random.IntN(5), MinSize: 1 + random.IntN(3), MaxSize: 3 << random.IntN(15)}
			list, want := randomList(random, g, 1+random.Int32N(1<<random.IntN(20)))
			g.Capacity = len(list.Pixels) * []int{1, 2, 2, 4, 16}[random.IntN(5)] / 2
			got, grouped := spotsOn(t, driver, g, list, math.Inf(1))
			if g.Capacity < len(list.Pixels) {
				continue
			}
			if byDevice[grouped]++; !slices.Equal(got, want) {
				t.Fatalf("%+v gives %d spots that are not the %d of a flood fill", g, len(got), len(want))
			}
			// The separation tells which pixel was taken for the peak.
			got, _ = spotsOn(t, driver, g, list, 1)
			if near, _ := spotsOn(t, cpu, g, list, 1); !slices.Equal(got, near) {
				t.Fatalf("%+v keeps other spots than on the CPU", g)
			}
		}
		if byDevice[true] < 50 || byDevice[false] == 0 {
			t.Errorf("the device grouped %d lists, and left %d", byDevice[true], byDevice[false])
		}
	})
}

func TestSumsTooLargeToBeExactAreTheSameOnEveryDevice(t *testing.T) {
	g := &Grouping{Width: 5000, Height: 12, Frames: 4, Capacity: 1 << 20, MinSize: 3, MaxSize: 1 << 20}
	list, _ := randomList(rand.New(rand.NewPCG(1, 1)), g, math.MaxInt32-1)
	want, _ := spotsOn(t, drivertest.Open(t, kernels.CPU), g, list, math.Inf(1))
	if !slices.ContainsFunc(want, func(s Spot) bool { return s.X*float64(s.Intensity) > 1<<55 }) {
		t.Fatal("no spot is so bright")
	}
	drivertest.Each(t, func(t *testing.T, driver devices.Driver) {
		if got, _ := spotsOn(t, driver, g, list, math.Inf(1)); !slices.Equal(got, want) {
			t.Error("the spots differ from the CPU's")
		}
	})
}
