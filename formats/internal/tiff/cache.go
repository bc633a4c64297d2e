package tiff

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// A cache has room for two rows of blocks, which a region may straddle, within these bounds.
const (
	leastCacheBytes = 8 << 20
	mostCacheBytes  = 128 << 20
)

// A Cache keeps the blocks of one page that were unpacked last, for the regions that share them.
type Cache struct {
	capacity int

	mutex sync.Mutex
	freed sync.Cond
	slots map[int]*slot
	byUse list.List // of slots, the longest unused first
}

// A slot holds one block. Its mutex is held while that is unpacked.
type slot struct {
	block, users int
	place        *list.Element

	mutex sync.Mutex
	ready atomic.Bool
	rows  []byte
}

// NewCache returns an empty cache, or nil if the page is not compressed or two of its blocks would not fit.
func (l *Layout) NewCache() *Cache {
	blockBytes := min(l.blockHeight, l.Height) * l.pitch()
	if !l.Compressed() || 2*l.planes*blockBytes > mostCacheBytes {
		return nil
	}
	const slotBytes = 256 // its own upkeep, which counts if blocks are tiny
	c := &Cache{slots: map[int]*slot{}}
	c.capacity = min(max(2*l.planes*l.across(), leastCacheBytes/(blockBytes+slotBytes)), mostCacheBytes/blockBytes)
	c.freed.L = &c.mutex
	return c
}

// Drop frees the blocks that nobody is reading.
func (c *Cache) Drop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, s := range c.slots {
		if s.users == 0 {
			c.remove(s)
		}
	}
}

func (c *Cache) remove(s *slot) {
	delete(c.slots, s.block)
	c.byUse.Remove(s.place)
}

func (c *Cache) unpacking(block int) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	s := c.slots[block]
	return s != nil && s.users > 0 && !s.ready.Load()
}

// take returns a block's slot, and waits if all are in use. A goroutine holds one at most, so one will be freed.
func (c *Cache) take(block int) *slot {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for c.slots[block] == nil {
		if memory, ok := c.makeRoom(); ok {
			s := &slot{block: block, rows: memory}
			s.place, c.slots[block] = c.byUse.PushBack(s), s
		} else {
			c.freed.Wait()
		}
	}
	s := c.slots[block]
	s.users++
	c.byUse.MoveToBack(s.place)
	return s
}

// makeRoom returns the memory of the block that it put out, if it had to.
func (c *Cache) makeRoom() (memory []byte, ok bool) {
	if len(c.slots) < c.capacity {
		return nil, true
	}
	for place := c.byUse.Front(); place != nil; place = place.Next() {
		if s := place.Value.(*slot); s.users == 0 {
			c.remove(s)
			return s.rows, true
		}
	}
	return nil, false
}

func (c *Cache) release(s *slot) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if s.users--; s.users == 0 {
		c.freed.Broadcast()
	}
}

// fill returns the block's rows, which the first caller unpacks. A failure is not kept, as it may be that caller's alone.
func (s *slot) fill(size int, unpack func(rows []byte) error) ([]byte, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.ready.Load() {
		if cap(s.rows) < size {
			s.rows = make([]byte, size)
		}
		if err := unpack(s.rows[:size]); err != nil {
			return nil, err
		}
		s.ready.Store(true)
	}
	return s.rows[:size], nil
}
