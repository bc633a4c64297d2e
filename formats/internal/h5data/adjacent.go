package h5data

import "golang.org/x/sys/unix"

// Adjacent gathers small chunks that lie end to end in a file, to read them in one system call.
type Adjacent struct {
	source     *source
	start, end int64
	places     [][]byte
}

// Add takes a plan for which Chunk is true, unless its chunk does not follow the last, or would push
// the first out of the processor's cache.
func (a *Adjacent) Add(p *Plan, dst []byte) bool {
	const maxBytes = 512 << 10
	c := &p.pieces[0]
	if a.source == nil {
		a.source, a.start, a.end = c.source, c.chunk.Offset, c.chunk.Offset
	}
	if c.source != a.source || c.chunk.Offset != a.end || a.end-a.start+int64(len(dst)) > maxBytes {
		return false
	}
	a.end, a.places = a.end+int64(len(dst)), append(a.places, dst)
	return true
}

// Read returns how many chunks it read as [Plan.ReadChunk] does. The rest are left to that, which says what is wrong.
func (a *Adjacent) Read() (chunks int) {
	if len(a.places) < 2 {
		return 0
	}
	left, _ := unix.Preadv(int(a.source.file.Fd()), a.places, a.start)
	for _, place := range a.places {
		if left -= len(place); left < 0 {
			break
		}
		chunks++
	}
	return chunks
}
