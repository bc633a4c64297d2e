package tiff

import (
	"bytes"
	"image"
	"sync"
	"sync/atomic"
	"testing"
)

type countingReader struct {
	*bytes.Reader
	reads atomic.Int64
}

func (c *countingReader) ReadAt(dst []byte, offset int64) (int, error) {
	c.reads.Add(1)
	return c.Reader.ReadAt(dst, offset)
}

// numberedTiles returns a page of 4 by 8 tiles, each a PackBits run of its number, which takes one read.
func numberedTiles() (*Layout, *countingReader) {
	l := &Layout{Grid: Grid{Width: 32, Height: 64, Channels: 1, Bits: 8}, blockWidth: 8, blockHeight: 8, planes: 1, compression: packBits}
	l.Bytes = 1
	file := []byte{0}
	for i := range byte(32) {
		l.offsets, l.sizes = append(l.offsets, uint64(len(file))), append(l.sizes, 2)
		file = append(file, 257-64, i)
	}
	return l, &countingReader{Reader: bytes.NewReader(file)}
}

func sweep(t *testing.T, l *Layout, file *countingReader, cache *Cache) {
	for top := 0; top+5 <= l.Height; top += 3 {
		got := make([]byte, 5*l.Width)
		err := l.Read(got, file, image.Rect(0, top, l.Width, top+5), cache)
		for i, value := range got {
			if err != nil || int(value) != (top+i/l.Width)/8*4+i%l.Width/8 {
				t.Errorf("the strip at %d has %d at %d, with error %v", top, value, i, err)
				return
			}
		}
	}
}

func TestABlockIsUnpackedOnceWhileItFits(t *testing.T) {
	for _, c := range []struct {
		capacity, readers int
		once              bool
	}{{32, 8, true}, {8, 1, true}, {2, 8, false}} {
		l, file := numberedTiles()
		cache := l.NewCache()
		cache.capacity = c.capacity
		var readers sync.WaitGroup
		for range c.readers {
			readers.Go(func() { sweep(t, l, file, cache) })
		}
		readers.Wait()
		if reads := file.reads.Load(); reads == 32 != c.once || len(cache.slots) > c.capacity {
			t.Errorf("%+v: got %d reads and %d slots", c, reads, len(cache.slots))
		}
		if cache.Drop(); len(cache.slots)+cache.byUse.Len() > 0 {
			t.Error("blocks are left")
		}
	}
}

func TestAHugeBlockHasNoCache(t *testing.T) {
	l, _ := numberedTiles()
	l.Width, l.Height, l.blockWidth, l.blockHeight = 10000, 10000, 10000, 10000
	if l.NewCache() != nil {
		t.Error("it has one")
	}
}
