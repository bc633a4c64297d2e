package h5data

import (
	"slices"
	"testing"
)

// selected lists a span's coordinates as the HDF5 manual defines a hyperslab.
func selected(s span) (coordinates []uint64) {
	for block := range s.Count {
		for i := range s.Block {
			coordinates = append(coordinates, s.Start+block*s.Stride+i)
		}
	}
	return coordinates
}

func TestRunsPairEverySelectedCoordinate(t *testing.T) {
	var spans []span
	for _, count := range []uint64{1, 2, 3, 4, 6, 12} {
		for gap := range uint64(3) {
			spans = append(spans, span{Start: 2 * gap, Stride: 12/count + gap, Count: count, Block: 12 / count})
		}
	}
	for _, virtual := range spans {
		for _, source := range spans {
			for start := range uint64(20) {
				end := start + 1 + start*start%17
				var got, want [][2]uint64
				for rank, coordinate := range selected(virtual) {
					if coordinate >= start && coordinate < end {
						want = append(want, [2]uint64{coordinate, selected(source)[rank]})
					}
				}
				for r := range runs(virtual, source, start, end) {
					for i := range r.length {
						got = append(got, [2]uint64{r.virtual + i, r.source + i})
					}
				}
				if !slices.Equal(got, want) {
					t.Fatalf("%+v from %+v, in %d:%d: got %v, want %v", virtual, source, start, end, got, want)
				}
			}
		}
	}
}
