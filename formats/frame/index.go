package frame

import (
	"bytes"
	"sync"

	"github.com/pixelbaton/baton/kernels/preprocess"
)

// indexMutex guards the Index of every Meta. It is held for a few words' worth of work, and is no
// field so that a Meta can be copied.
var indexMutex sync.Mutex

// spareIndexes holds those that no Meta took, so that filling a batch again allocates none.
var spareIndexes = sync.Pool{New: func() any { return new(preprocess.Index) }}

// CurrentIndex returns the Index, even while a Fill of the batch is under way. Its words never change.
func (m *Meta) CurrentIndex() preprocess.Index {
	indexMutex.Lock()
	defer indexMutex.Unlock()
	return m.Index
}

// SetIndex is how a Fill gives the index that it has built, which must not change afterwards. One
// batch may be in several runs at once: their fills build the same index, and only the first writes it.
func (m *Meta) SetIndex(index preprocess.Index) { m.takes(index) }

// takes reports whether the index was new to the Meta, which then keeps its memory.
func (m *Meta) takes(index preprocess.Index) bool {
	if sameIndex(m.CurrentIndex(), index) {
		return false // with the long comparison outside the lock
	}
	indexMutex.Lock()
	defer indexMutex.Unlock()
	if sameIndex(m.Index, index) {
		return false
	}
	m.Index = index
	return true
}

func sameIndex(a, b preprocess.Index) bool {
	return a.Count == b.Count && a.Pixels == b.Pixels && a.PixelBytes == b.PixelBytes && bytes.Equal(a.Bytes(), b.Bytes())
}
