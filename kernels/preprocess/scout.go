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

// A survey reads a chunk's length words ahead of the walk along them, and decides nothing.
//
// The walk alone would wait for memory at every block. So scouts start at several places at once,
// and hop by whatever looks like a length word. Soon one is, and from there on they are on the
// chain, with their loads overlapping. The walk then takes the words from their notes.
type survey struct {
	chunk   []byte
	longest uint32 // that a scout believes

	notes  [scouts][]note // each in rising order, and all before the next scout's
	unread []note
	next   int // the scout whose notes follow those
}

type note struct{ at, word uint32 }

var surveys = sync.Pool{New: func() any { return new(survey) }}

// newSurvey sends the scouts over a chunk, where that pays. Call release after the walk.
func newSurvey(chunk []byte, blocks int) *survey {
	s := surveys.Get().(*survey)
	s.chunk, s.unread, s.next = chunk, nil, scouts
	if blocks >= leastScoutedBlocks && 4*len(chunk)/blocks <= math.MaxUint16 && len(chunk) <= math.MaxInt32 {
		s.longest, s.next = uint32(4*len(chunk)/blocks), 0
		s.scout()
	}
	return s
}

func (s *survey) release() {
	s.chunk = nil
	surveys.Put(s)
}

// word returns the length word at a position, which is greater with each call.
func (s *survey) word(at int) uint32 {
	for len(s.unread) > 0 || s.next < scouts {
		if len(s.unread) == 0 {
			s.unread, s.next = s.notes[s.next], s.next+1
			continue
		}
		first := s.unread[0]
		if int(first.at) > at {
			break
		}
		if s.unread = s.unread[1:]; int(first.at) == at {
			return first.word
		}
	}
	return binary.BigEndian.Uint32(s.chunk[at:])
}

func (s *survey) scout() {
	const widestLoad = 8
	share := (len(s.chunk) - widestLoad) / scouts
	var at [scouts]int
	for i := range at {
		at[i], s.notes[i] = s.seek(i*share, (i+1)*share), s.notes[i][:0]
	}
	for moving := true; moving; {
		moving = false
		// A loop that does nothing else has all its loads under way at once.
		var words [scouts]uint32
		for i, chunk := 0, s.chunk; i < scouts; i++ {
			words[i] = binary.BigEndian.Uint32(chunk[min(at[i], len(chunk)-lengthBytes):])
		}
		for i := range at {
			if at[i] >= (i+1)*share {
				continue
			}
			if word := words[i]; s.believes(word) {
				s.notes[i] = append(s.notes[i], note{uint32(at[i]), word})
				at[i] += lengthBytes + int(word)
			} else {
				at[i] = s.seek(at[i], (i+1)*share)
			}
			moving = true
		}
	}
}

func (s *survey) believes(word uint32) bool {
	const shortest = 12
	return word >= shortest && word <= s.longest
}

// seek returns the first position before end at which one believable word leads to another, or else
// one from end on. Such a word begins with two zero bytes, which it looks for in seven places at a time.
func (s *survey) seek(at, end int) int {
	const lowBits, highBits = 0x0001010101010101, 0x0080808080808080
	for at < end {
		eight := binary.LittleEndian.Uint64(s.chunk[at:])
		pairs := eight | eight>>8
		zeros := (pairs - lowBits) &^ pairs & highBits
		if zeros == 0 {
			at += 7
			continue
		}
		if at += bits.TrailingZeros64(zeros) / 8; at < end && s.leadsOn(at) {
			break
		}
		at++
	}
	return at
}

func (s *survey) leadsOn(at int) bool {
	word := binary.BigEndian.Uint32(s.chunk[at:])
	next := at + lengthBytes + int(word)
	return s.believes(word) && next+lengthBytes <= len(s.chunk) && s.believes(binary.BigEndian.Uint32(s.chunk[next:]))
}
