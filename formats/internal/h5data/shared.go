package h5data

import (
	"sync"
	"sync/atomic"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// maxSlabBytes bounds the decoded chunks that one data set keeps for later planes.
const maxSlabBytes = 2 << 30

// A sharedChunk is decoded once for the several pieces, of one plane or many, that it holds.
type sharedChunk struct {
	once    sync.Once
	data    *[]byte
	err     error
	holders atomic.Int32
}

// share returns the chunk of a piece, or nil if nothing is gained by keeping it.
func (s *source) share(c *piece) *sharedChunk {
	if c.unfiltered() || c.byLibrary() || c.aloneInChunk() {
		return nil
	}
	axis := len(s.dims) - max(len(s.Dims), 3)
	if step := c.origin[axis] / s.chunk[axis]; step != s.slabStep || s.slab == nil {
		s.dropSlab()
		s.slab, s.slabStep = map[int64]*sharedChunk{}, step
	}
	shared := s.slab[c.chunk.Offset]
	if shared == nil {
		if uint64(len(s.slab))*s.chunkBytes() >= maxSlabBytes {
			return nil
		}
		shared = &sharedChunk{}
		shared.holders.Store(1)
		s.slab[c.chunk.Offset] = shared
	}
	shared.holders.Add(1)
	return shared
}

func (c *piece) aloneInChunk() bool {
	s := c.source
	return s.chunk[0] == 1 && s.chunk[1] == 1 &&
		c.origin[rows]%s.chunk[rows] == 0 && c.height == min(s.chunk[rows], s.dims[rows]-c.origin[rows]) &&
		c.origin[columns]%s.chunk[columns] == 0 && c.width == min(s.chunk[columns], s.dims[columns]-c.origin[columns])
}

func (s *source) dropSlab() {
	for _, shared := range s.slab {
		shared.release()
	}
	s.slab = nil
}

func (c *sharedChunk) release() {
	if c.holders.Add(-1) == 0 && c.data != nil {
		input.Recycle(c.data)
	}
}
