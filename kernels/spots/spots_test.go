package spots

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/kernels/strong"
)

func TestRankedAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := 1; size < 200; size++ {
		values, rank := make([]float64, size), random.IntN(size)
		for i := range values {
			values[i] = float64(random.IntN(40))
		}
		if want := slices.Sorted(slices.Values(values))[rank]; ranked(values, rank) != want {
			t.Fatalf("rank %d of %v is not %v", rank, values, want)
		}
	}
}

// flood takes a spot out of a frame, and adds it to a Spot whose X and Y are still sums.
func flood(frame []int32, width, x, y int, spot *Spot) {
	if x < 0 || x >= width || y < 0 || y*width >= len(frame) || frame[y*width+x] == 0 {
		return
	}
	value := frame[y*width+x]
	frame[y*width+x] = 0
	spot.X, spot.Y = spot.X+(float64(x)+0.5)*float64(value), spot.Y+(float64(y)+0.5)*float64(value)
	spot.Intensity, spot.Pixels, spot.Peak = spot.Intensity+int64(value), spot.Pixels+1, max(spot.Peak, value)
	for _, step := range [][2]int{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
		flood(frame, width, x+step[0], y+step[1], spot)
	}
}

func TestSpotsAreThoseOfAFloodFill(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		width, height, density := 1+random.IntN(20), 1+random.IntN(20), random.Float64()
		frame := make([]int32, width*height)
		var pixels []strong.Pixel
		for i := range frame {
			if random.Float64() < density {
				frame[i] = 1 + random.Int32N(1<<30)
				pixels = append(pixels, strong.Pixel{Index: uint32(i), Value: frame[i]})
			}
		}
		var want []Spot
		for i := range frame {
			var spot Spot
			if flood(frame, width, i%width, i/width, &spot); spot.Pixels >= 2 {
				spot.X, spot.Y = spot.X/float64(spot.Intensity), spot.Y/float64(spot.Intensity)
				want = append(want, spot)
			}
		}
		search, room := newSearch(&Params{Width: width, Height: height, MinSize: 2, MaxSize: 400, MaxSeparation: 99}), make([]Spot, len(frame))
		if got := room[:search.find(groupsOf(pixels, make([]span, len(pixels)+1), make([]column, width), 2, 400), room)]; !slices.Equal(got, want) {
			t.Fatalf("in %d columns, %v give\n%v, want\n%v", width, pixels, got, want)
		}
	}
}
