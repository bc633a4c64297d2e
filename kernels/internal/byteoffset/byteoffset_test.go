package byteoffset

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/kernels"
)

// wholePixels decodes all that src holds, a byte at a time, and returns the offset after each pixel.
func wholePixels(src []byte) (pixels []uint32, ends []int) {
	var value int64
	for at := 0; ; {
		for width := 1; ; width *= 2 {
			if at += width; at > len(src) {
				return pixels, ends
			}
			difference := int64(int8(src[at-1]))
			for i := 2; i <= width; i++ {
				difference = difference<<8 | int64(src[at-i])
			}
			if width == 8 || difference != -1<<(8*width-1) {
				value += difference
				break
			}
		}
		pixels, ends = append(pixels, uint32(value)), append(ends, at)
	}
}

func FuzzEachSetMatchesAPlainLoop(f *testing.F) {
	rise, fall := bytes.Repeat([]byte{0x7f}, 300), bytes.Repeat([]byte{0x81}, 300)
	for _, wide := range []string{"", "\x80\x80\x80", "\x80\x00\x80\x80\x80\x80\x80", "\x80\x00\x80\x00\x00\x00\x8012345678"} {
		for _, before := range []int{0, 15, 16, 31, 32, 290} {
			f.Add(slices.Concat(rise[:before], []byte(wide), fall, []byte(wide[:len(wide)/2])))
		}
	}
	random := rand.New(rand.NewPCG(1, 0))
	for i := range 200 { // with escapes that are dense, and lie across the edges of vectors
		src := make([]byte, 100+i)
		for at := range src {
			src[at] = []byte{0x80, 0, byte(random.Int())}[min(random.IntN(2+i%20), 2)]
		}
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src []byte) {
		want, ends := wholePixels(src)
		for _, set := range isa.Available() {
			if _, passed, _ := Skip(set, src, len(src)+1); passed != len(want) {
				t.Fatalf("%v passed %d pixels of %d", set, passed, len(want))
			}
			for first := 1; first <= len(want); first += 1 + len(want)/3 {
				at, _, sum := Skip(set, src, first)
				from := Place{at, sum}
				if from != (Place{ends[first-1], want[first-1]}) {
					t.Fatalf("%v is at %+v after %d pixels", set, from, first)
				}
				got := make([]uint32, len(want)-first)
				if Decode(set, kernels.AsBytes(got), 4, src, from); !slices.Equal(got, want[first:]) {
					t.Fatalf("%v gave %v, want %v", set, got, want[first:])
				}
			}
		}
	})
}
