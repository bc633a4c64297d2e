package spots_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/kernels/spots"
	"github.com/pixelbaton/baton/kernels/strong"
)

const sweepWidth, sweepHeight, sweepFrames = 9, 7, 8

// A measured blob has its intensity, pixels, centroid and squared separation.
type measured [6]float64

// floodFill empties a volume, and returns its blobs in the order of their first voxels.
func floodFill(volume []int32) (blobs []measured) {
	const area = sweepWidth * sweepHeight
	place := func(i int) [3]int { return [3]int{i % sweepWidth, i % area / sweepWidth, i / area} }
	for seed := range volume {
		var m measured
		peak, brightest := 0, int32(0)
		var visit func(i int)
		visit = func(i int) {
			value := volume[i]
			if volume[i] = 0; value == 0 {
				return
			}
			if m[0], m[1] = m[0]+float64(value), m[1]+1; value > brightest || value == brightest && i < peak {
				peak, brightest = i, value
			}
			for axis, at := range place(i) {
				m[2+axis] += float64(value) * (float64(at) + 0.5)
				stride := [...]int{1, sweepWidth, area}[axis]
				if at > 0 {
					visit(i - stride)
				}
				if at+1 < [...]int{sweepWidth, sweepHeight, sweepFrames}[axis] {
					visit(i + stride)
				}
			}
		}
		if visit(seed); m[1] > 0 {
			for axis, at := range place(peak) {
				m[2+axis] /= m[0]
				m[5] += math.Pow(m[2+axis]-0.5-float64(at), 2)
			}
			blobs = append(blobs, m)
		}
	}
	return blobs
}

func TestAFrontJoinsAsAFloodFillDoes(t *testing.T) {
	p := &spots.Params{Width: sweepWidth, Height: sweepHeight, Frames: 1, MaxStrong: sweepWidth * sweepHeight}
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		volume, density := make([]int32, p.MaxStrong*sweepFrames), random.Float64()/2
		var front spots.Front
		var blobs []spots.Blob
		done := func(blob *spots.Blob) { blobs = append(blobs, *blob) }
		for z := range sweepFrames {
			buffer := make([]byte, strong.ListBytes(1, p.MaxStrong))
			list := strong.ViewList(buffer, 1)
			for i := range p.MaxStrong {
				if value := 1 + random.Int32N(4); random.Float64() < density {
					volume[z*p.MaxStrong+i], list.Pixels[list.Ends[0]] = value, strong.Pixel{Index: uint32(i), Value: value}
					list.Ends[0]++
				}
			}
			pixels := make([]spots.Pixel, list.Ends[0])
			p.Place(buffer, make([]byte, p.ScratchBytes()), make([]uint32, 1), pixels)
			front.Next(pixels, z, 0, func(*spots.Blob) {}) // a first try must leave no trace
			front = front.Next(pixels, z, 0, done)
		}
		front.Next(nil, sweepFrames, 0, done)
		slices.SortFunc(blobs, func(a, b spots.Blob) int { return a.First.Compare(b.First) })
		same := func(blob spots.Blob, want measured) bool {
			x, y, z := blob.Centroid()
			_, squared := blob.Peak()
			got := measured{float64(blob.Intensity), float64(blob.Pixels), x, y, z, squared}
			return slices.EqualFunc(got[:], want[:], func(a, b float64) bool { return math.Abs(a-b) < 1e-9 })
		}
		if want := floodFill(volume); !slices.EqualFunc(blobs, want, same) {
			t.Fatalf("seed %d: %+v, want %v", seed, blobs, want)
		}
	}
}
