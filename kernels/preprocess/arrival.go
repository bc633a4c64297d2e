package preprocess

import (
	"encoding/binary"
	"slices"
)

// An Arrival puts a chunk in its place, a piece at a time. It notes the blocks' lengths while each piece
// is in the cache, and stores it past the cache, which spares the memory a read of what it overwrites.
type Arrival struct {
	lengths *lookahead
	written int
}

// Arrive begins a chunk that will fill a place. [Index.SetArrived] ends it.
func Arrive(place []byte) Arrival {
	lengths := newLookahead(place, 0)
	lengths.trails[0], lengths.unmet = append(lengths.trails[0][:0], headerBytes), lengths.trails[:1]
	return Arrival{lengths: lengths}
}

// Add takes the chunk's next bytes.
func (a *Arrival) Add(bytes []byte) {
	const pieceBytes = 256 << 10 // which stay in a core's own cache
	for piece := range slices.Chunk(bytes, pieceBytes) {
		a.add(piece)
	}
}

func (a *Arrival) add(piece []byte) {
	const shortestBlock = 32 // on average, so that a damaged chunk's trail stays smaller than itself
	place, trail, start := a.lengths.chunk, a.lengths.trails[0], a.written
	copyPastCache(place[start:][:len(piece)], piece)
	a.written += len(piece)
	for at := int(trail[len(trail)-1]); at+lengthBytes <= a.written && len(trail) <= len(place)/shortestBlock; {
		from := place[at:]
		if at >= start {
			from = piece[at-start:]
		}
		if at += lengthBytes + int(binary.BigEndian.Uint32(from)); at <= len(place) {
			trail = append(trail, uint32(at))
		}
	}
	a.lengths.trails[0] = trail
}

// SetArrived is [Index.SetChunk] for a chunk that has wholly arrived.
func (x *Index) SetArrived(frame, offset int, a *Arrival) error {
	defer a.lengths.release()
	return x.setChunk(frame, offset, a.lengths.chunk, a.lengths)
}
