package preprocess

import (
	"encoding/binary"
	"math"
	"math/bits"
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
// chain, with their loads overlapping. The walk then takes the words from their notes.
type lookahead struct {
	chunk   []byte
	longest uint32 // that a scout believes

	notes  [scouts][]note // each in rising order, and all before the next scout's
	unread []note
	next   int // the scout whose notes follow those
}

type note struct{ at, word uint32 }

var lookaheads = sync.Pool{New: func() any { return new(lookahead) }}

// newLookahead sends the scouts over a chunk, where that pays. Call release after the walk.
func newLookahead(chunk []byte, blocks int) *lookahead {
	l := lookaheads.Get().(*lookahead)
	l.chunk, l.unread, l.next = chunk, nil, scouts
	if blocks >= leastScoutedBlocks && 4*len(chunk)/blocks <= math.MaxUint16 && len(chunk) <= math.MaxInt32 {
		l.longest, l.next = uint32(4*len(chunk)/blocks), 0
		l.scout()
	}
	return l
}

func (l *lookahead) release() {
	l.chunk = nil
	lookaheads.Put(l)
}

// word returns the length word at a position, which is greater with each call.
func (l *lookahead) word(at int) uint32 {
	for len(l.unread) > 0 || l.next < scouts {
		if len(l.unread) == 0 {
			l.unread, l.next = l.notes[l.next], l.next+1
			continue
		}
		first := l.unread[0]
		if int(first.at) > at {
			break
		}
		if l.unread = l.unread[1:]; int(first.at) == at {
			return first.word
		}
	}
	return binary.BigEndian.Uint32(l.chunk[at:])
}

func (l *lookahead) scout() {
	const widestLoad = 8
	share := (len(l.chunk) - widestLoad) / scouts
	var at [scouts]int
	for i := range at {
		at[i], l.notes[i] = l.seek(i*share, (i+1)*share), l.notes[i][:0]
	}
	for moving := true; moving; {
		moving = false
		// A loop that does nothing else has all its loads under way at once.
		var words [scouts]uint32
		for i, chunk := 0, l.chunk; i < scouts; i++ {
			words[i] = binary.BigEndian.Uint32(chunk[min(at[i], len(chunk)-lengthBytes):])
		}
		for i := range at {
			if at[i] >= (i+1)*share {
				continue
			}
			if word := words[i]; l.believes(word) {
				l.notes[i] = append(l.notes[i], note{uint32(at[i]), word})
				at[i] += lengthBytes + int(word)
			} else {
				at[i] = l.seek(at[i], (i+1)*share)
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
