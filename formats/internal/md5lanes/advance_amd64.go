//go:build !noasm

package md5lanes

import "github.com/pixelbaton/baton/internal/isa"

// advance hashes so many bytes of each stream. Spare lanes repeat a stream.
func advance(set isa.Set, streams []*stream, bytes int) {
	var state [4][lanes]uint32
	var starts [lanes]*byte
	for lane := range lanes {
		s := streams[lane%len(streams)]
		starts[lane] = &s.data[s.done]
		for i, word := range s.state {
			state[i][lane] = word
		}
	}
	if set == isa.AVX512 {
		blocksAVX512(&state, &starts, bytes)
	} else {
		blocksAVX2(&state, &starts, bytes)
	}
	for lane, s := range streams {
		for i := range s.state {
			s.state[i] = state[i][lane]
		}
		s.done += bytes
	}
}
