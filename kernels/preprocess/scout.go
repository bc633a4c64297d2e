package preprocess

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sync"
)

const (
	// About so many loads from memory can be under way on one core.
	scouts = 16

	// A scout needs some blocks to find the chain, so it does not pay for fewer.
	leastScoutedBlocks = 32 * scouts
)

// A lookahead reads a chunk's length words ahead of the walk along them, and decides nothing.
//
// The walk alone would wait for memory at every block. So scouts start at several places at once,
// and hop by whatever looks like a length word. Soon one is, and from there on they are on the
// chain, with their loads overlapping. Where the walk meets a scout's trail, it takes the rest of it.
type lookahead struct {
	chunk   []byte
	longest uint32 // that a scout believes

	// A trail has one position or more, within the chunk, and the length word at each leads to the next.
	trails [scouts][]uint32
	unmet  [][]uint32
}

var lookaheads = sync.Pool{New: func() any { return new(lookahead) }}

// newLookahead sends the scouts over a chunk, where that pays. Call release after the walk.
func newLookahead(chunk []byte, blocks int) *lookahead {
	l := lookaheads.Get().(*lookahead)
	l.chunk, l.unmet = chunk, nil
	if blocks >= leastScoutedBlocks && 4*len(chunk)/blocks <= math.MaxUint16 && len(chunk) <= math.MaxInt32 {
		l.longest, l.unmet = uint32(4*len(chunk)/blocks), l.trails[:]
		l.scout()
	}
	return l
}

func (l *lookahead) release() {
	l.chunk = nil
	lookaheads.Put(l)
}

// trailFrom returns the rest of a trail that has a position, or else nil. The position is greater with each call.
func (l *lookahead) trailFrom(at int) []uint32 {
	for ; len(l.unmet) > 0; l.unmet = l.unmet[1:] {
		if trail := l.unmet[0]; int(trail[len(trail)-1]) > at {
			if i, met := slices.BinarySearch(trail, uint32(at)); met {
				return trail[i:]
			}
			break
		}
	}
	return nil
}

func (l *lookahead) scout() {
	const widestLoad, sureAfter = 8, 8
	chunk, share := l.chunk, (len(l.chunk)-widestLoad)/scouts
	var at [scouts]int
	start := func(i, from int) {
		at[i] = l.seek(from, (i+1)*share)
		l.trails[i] = append(l.trails[i][:0], uint32(at[i]))
	}
	for i := range at {
		start(i, i*share)
	}
	for moving := true; moving; {
		moving = false
		// A loop that does nothing else has all its loads under way at once.
		var words [scouts]uint32
		for i := range at {
			words[i] = binary.BigEndian.Uint32(chunk[min(at[i], len(chunk)-lengthBytes):])
		}
		for i, word := range &words {
			from := at[i]
			if from >= (i+1)*share {
				continue
			}
			if to := from + lengthBytes + int(word); to <= len(chunk) && (len(l.trails[i]) > sureAfter || l.believes(word)) {
				at[i], l.trails[i] = to, append(l.trails[i], uint32(to))
			} else {
				start(i, from)
			}
			moving = true
		}
	}
}

func (l *lookahead) believes(word uint32) bool {
	const shortest = 12
	return word >= shortest && word <= l.longest
}

// seek returns the first position before end at which one believable word leads to another, or else
// one from end on. Such a word begins with two zero bytes, which it looks for in seven places at a time.
func (l *lookahead) seek(at, end int) int {
	const lowBits, highBits = 0x0001010101010101, 0x0080808080808080
	for at < end {
		eight := binary.LittleEndian.Uint64(l.chunk[at:])
		pairs := eight | eight>>8
		zeros := (pairs - lowBits) &^ pairs & highBits
		if zeros == 0 {
			at += 7
			continue
		}
		if at += bits.TrailingZeros64(zeros) / 8; at < end && l.leadsOn(at) {
			break
		}
		at++
	}
	return at
}

func (l *lookahead) leadsOn(at int) bool {
	word := binary.BigEndian.Uint32(l.chunk[at:])
	next := at + lengthBytes + int(word)
	return l.believes(word) && next+lengthBytes <= len(l.chunk) && l.believes(binary.BigEndian.Uint32(l.chunk[next:]))
}
