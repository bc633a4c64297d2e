package input

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAddEqualsATestOfEachPixel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		elementBytes, first, count := 1<<random.IntN(4), random.IntN(70), random.IntN(200)
		reject := []uint64{1, 0x1e, 1 << 31, NonZero(elementBytes, true), NonZero(elementBytes, false)}[random.IntN(5)]
		var values []byte
		want := make([]bool, first)
		for len(want) < first+count {
			value := uint64(random.IntN(2)) << random.IntN(8*elementBytes)
			for range 1 + random.IntN(2)*random.IntN(80) {
				values = append(values, binary.LittleEndian.AppendUint64(nil, value)[:elementBytes]...)
				want = append(want, value&reject != 0)
			}
		}
		mask := NewMaskBits(len(want), 1)
		mask.Add(first, values, elementBytes, reject)
		want = slices.Concat(want, make([]bool, 8*len(mask.bits)-len(want)))
		for i, masked := range want {
			if got := mask.bits[i/8]>>(i%8)&1 == 1; got != masked {
				t.Fatalf("pixel %d is masked: %v, with %x from pixel %d on, %d bytes each, and %#x rejected", i, got, values, first, elementBytes, reject)
			}
		}
	}
}
