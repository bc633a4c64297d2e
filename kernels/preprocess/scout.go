package preprocess

import "encoding/binary"

const (
	// About so many loads from memory can be under way on one core.
	scouts = 16

	// A scout needs some blocks to find the chain, so it does not pay for fewer.
	leastScoutedBlocks = 32 * scouts
)

// scout brings a chunk's length words into the cache, and decides nothing.
//
// The walk along them waits for memory at every block. So scouts start at several places at once,
// and hop by whatever looks like a length word. Sooner or later one is, and from there on they
// are on the chain, with their loads overlapping.
func scout(chunk []byte, blocks int) {
	if blocks < leastScoutedBlocks {
		return
	}
	last, share := len(chunk)-lengthBytes, len(chunk)/scouts
	longest := uint32(4 * len(chunk) / blocks)
	var at, end [scouts]int
	for i := range at {
		at[i], end[i] = max(i*share, headerBytes), min((i+1)*share, last)
	}
	for moving := true; moving; {
		var words [scouts]uint32
		for i := range at {
			words[i] = binary.BigEndian.Uint32(chunk[min(at[i], last):])
		}
		moving = false
		for i, word := range words {
			for (word < headerBytes || word > longest) && at[i] < end[i] {
				at[i]++
				word = binary.BigEndian.Uint32(chunk[at[i]:])
			}
			if at[i] < end[i] {
				at[i], moving = at[i]+lengthBytes+int(word), true
			}
		}
	}
}
