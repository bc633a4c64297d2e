package preprocess

import (
	"encoding/binary"
	"slices"
)

// An Arrival puts a chunk in its place, a piece at a time. It notes the blocks' lengths while each piece
// is in the cache, and stores it past the cache, which spares the memory a read of what it overwrites.
type Arrival struct {
	lengths *lookahead

	// next is the position of the first length that has not been noted.
	written, next int
}

// Arrive begins a chunk that will fill a place. [Index.SetArrived] ends it.
func Arrive(place []byte) Arrival {
	lengths := newLookahead(place, 0)
	lengths.notes[scouts-1], lengths.next = lengths.notes[scouts-1][:0], scouts-1
	return Arrival{lengths: lengths, next: headerBytes}
}

// Add takes the chunk's next bytes.
func (a *Arrival) Add(bytes []byte) {
	const pieceBytes = 256 << 10 // which stay in a core's own cache
	for piece := range slices.Chunk(bytes, pieceBytes) {
		a.add(piece)
	}
}

func (a *Arrival) add(piece []byte) {
	const shortestNoted = 64 // on average, so that a damaged chunk's notes stay smaller than itself
	place, notes, start := a.lengths.chunk, &a.lengths.notes[scouts-1], a.written
	copyPastCache(place[start:][:len(piece)], piece)
	for a.written += len(piece); a.next+lengthBytes <= a.written && len(*notes) <= len(place)/shortestNoted; {
		from := place[a.next:]
		if a.next >= start {
			from = piece[a.next-start:]
		}
		word := binary.BigEndian.Uint32(from)
		*notes = append(*notes, note{uint32(a.next), word})
		a.next += lengthBytes + int(word)
	}
}

// SetArrived is [Index.SetChunk] for a chunk that has wholly arrived.
func (x *Index) SetArrived(frame, offset int, a *Arrival) error {
	defer a.lengths.release()
	return x.setChunk(frame, offset, a.lengths.chunk, a.lengths)
}
