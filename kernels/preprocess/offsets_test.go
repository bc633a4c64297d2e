package preprocess_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/internal/testkit/preprocesstest"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// inPieces copies bytes to a place, in pieces of all sizes that also cut wide differences.
func inPieces(place, stored []byte, pixels int) *preprocess.OffsetArrival {
	arrival, random := preprocess.ArriveAsOffsets(place, pixels), rand.New(rand.NewPCG(2, 0))
	for len(stored) > 0 {
		size := min(random.IntN(2<<random.IntN(14)), len(stored))
		arrival.Add(slices.Clone(stored[:size]))
		stored = stored[size:]
	}
	return &arrival
}

func TestByteOffsetsUnpackWhereverTheyArePlaced(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, kind := range preprocesstest.Types {
		for _, pixels := range []int{1, 33, 2048, 2049, 600_001} {
			values := preprocesstest.Values(random, preprocesstest.Rule{Type: kind, Limit: kind.NoLimit()}, pixels)
			stored := preprocesstest.ByteOffsets(values)
			var own, joined preprocess.Index
			own.Reset(1, pixels, kind.Bytes)
			data := make([]byte, 3+4+len(stored)+2)
			if err := own.SetByteOffsets(0, 3, inPieces(data[3+4:], append(slices.Clone(stored), 0, 0), pixels)); err != nil {
				t.Fatal(err)
			}
			joined.Reset(2, pixels, kind.Bytes)
			joined.Place(1, &own, 0, 4)
			if !bytes.Equal(joined.Stored(1, data), stored) || !bytes.Equal(joined.Unpack(nil, 1, data), kind.Store(values)) {
				t.Errorf("%d pixels of %v differ", pixels, kind)
			}
			if size, most := int64(len(own.Bytes())), preprocess.MostIndexBytes(1, pixels); size > most {
				t.Errorf("the index of %d pixels has %d bytes, and the most is said to be %d", pixels, size, most)
			}
		}
	}
}

func TestByteOffsetsOfTheWrongLengthAreRefused(t *testing.T) {
	const pixels, wide = 5000, 4100
	values := append(make([]int64, wide), slices.Repeat([]int64{1 << 20}, pixels-wide)...)
	stored := preprocesstest.ByteOffsets(values)
	for want, data := range map[string][]byte{
		"its data ends after 0 of 5000 pixels":    nil,
		"its data ends after 2048 of 5000 pixels": stored[:2048],
		"its data ends inside pixel 4100 of 5000": stored[:wide+6],
		"its data ends after 4101 of 5000 pixels": stored[:wide+7],
		"its data ends after 4999 of 5000 pixels": stored[:len(stored)-1],
		"2 bytes are left after its last pixel":   append(slices.Clone(stored), 0, 1, 0),
	} {
		var index preprocess.Index
		index.Reset(1, pixels, 4)
		if err := index.SetByteOffsets(0, 0, inPieces(make([]byte, len(data)), data, pixels)); fmt.Sprint(err) != want || index.Frames()[0].Encoding != preprocess.Absent {
			t.Errorf("got %v and %+v, want %s", err, index.Frames()[0], want)
		}
	}
}
