package bitplanes_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/kernels/internal/bitplanes"
)

func TestEveryBitLiesWhereTheFormatSays(t *testing.T) {
	kerneltest.EachSet(t, func(t *testing.T, set isa.Set) {
		kerneltest.Check(t, func(t *rapid.T) {
			random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
			size := rapid.SampledFrom([]int{1, 2, 4, 3, 8, 10}).Draw(t, "element bytes")
			count := 512*rapid.IntRange(0, 3).Draw(t, "groups") + 8*rapid.IntRange(0, 63).Draw(t, "more")
			elements, planes := make([]byte, count*size), make([]byte, count*size)
			for i := range count {
				for plane := range 8 * size {
					bit := byte(random.IntN(2))
					elements[i*size+plane/8] |= bit << (plane % 8)
					planes[plane*count/8+i/8] |= bit << (i % 8)
				}
			}

			split := kerneltest.Guarded(t, bytes.Repeat([]byte{0x5a}, len(planes)))
			bitplanes.Split(set, split, kerneltest.Guarded(t, elements), size)
			if !bytes.Equal(split, planes) {
				t.Fatal("Split gave other planes")
			}
			first := 8 * rapid.IntRange(0, count/8).Draw(t, "first")
			joined := kerneltest.Guarded(t, bytes.Repeat([]byte{0x5a}, (count-first)*size))
			bitplanes.Join(set, joined, kerneltest.Guarded(t, planes), size, first)
			if !bytes.Equal(joined, elements[first*size:]) {
				t.Fatal("Join gave other elements")
			}
		})
	})
}
