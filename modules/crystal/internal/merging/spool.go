package merging

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

const (
	// A record is a slot, an intensity, and the upper halves of the noise and the gain.
	recordBytes = 12

	blockRecords = 8192
)

// A block is some crystals whose records are read at once. Blocks are the same whatever the number of threads.
type block struct {
	start    int64
	records  int
	crystals []crystal
}

// A spool keeps the observations in a file that has no name, so that no end of the process leaves it behind.
type spool struct {
	folder  string
	file    *os.File
	blocks  []*block
	records int64

	// pending holds the last block until it is full.
	pending []byte
}

func newSpool(folder string) (*spool, error) {
	s := &spool{folder: folder}
	file, err := os.CreateTemp(folder, ".baton-*.spool")
	if err != nil {
		return nil, s.failed(err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(s.failed(err), file.Close())
	}
	s.file = file
	return s, nil
}

func (s *spool) failed(err error) error {
	if pathErr, ok := errors.AsType[*os.PathError](err); ok {
		err = pathErr.Err // the file's name would only confuse
	}
	return fmt.Errorf("cannot keep the observations for merging in the folder %q: %w", s.folder, err)
}

// add leaves the spool as it was if it fails.
func (s *spool) add(c crystal, points []point) error {
	if len(s.pending) >= blockRecords*recordBytes {
		last := s.blocks[len(s.blocks)-1]
		if _, err := s.file.WriteAt(s.pending, last.start); err != nil {
			return s.failed(err)
		}
		last.crystals, s.pending = slices.Clone(last.crystals), s.pending[:0]
	}
	if len(s.pending) == 0 {
		s.blocks = append(s.blocks, &block{start: s.records * recordBytes})
	}
	upper := func(x float64) uint16 { return uint16((math.Float32bits(float32(x)) + 1<<15) >> 16) }
	start := len(s.pending)
	s.pending = append(s.pending, make([]byte, len(points)*recordBytes)...)
	for i := range points {
		p, record := &points[i], s.pending[start+i*recordBytes:][:recordBytes]
		binary.LittleEndian.PutUint32(record, p.slot)
		binary.LittleEndian.PutUint32(record[4:], math.Float32bits(float32(p.intensity)))
		binary.LittleEndian.PutUint16(record[8:], upper(p.noise))
		binary.LittleEndian.PutUint16(record[10:], upper(p.gain))
	}
	last := s.blocks[len(s.blocks)-1]
	c.points = int32(len(points))
	last.crystals, last.records = append(last.crystals, c), last.records+len(points)
	s.records += int64(len(points))
	return nil
}

// crystals yields all, in their order.
func (s *spool) crystals(yield func(*crystal) bool) {
	for _, b := range s.blocks {
		for i := range b.crystals {
			if !yield(&b.crystals[i]) {
				return
			}
		}
	}
}

// sample returns blocks from all over the spool, with about so many records.
func (s *spool) sample(records int64) (blocks []*block) {
	stride := int(max(s.records/records, 1))
	for i := 0; i < len(s.blocks); i += stride {
		blocks = append(blocks, s.blocks[i])
	}
	return blocks
}

// A reader has one goroutine's buffers.
type reader struct {
	spool   *spool
	table   *table
	bytes   []byte
	points  []point
	indices []symmetry.Miller
}

// each lends visit the points of every crystal of a block.
func (r *reader) each(b *block, visit func(*crystal, []point)) error {
	s := r.spool
	bytes := s.pending
	if b != s.blocks[len(s.blocks)-1] {
		r.bytes = resized(r.bytes, b.records*recordBytes)
		if _, err := s.file.ReadAt(r.bytes, b.start); err != nil {
			return s.failed(err)
		}
		bytes = r.bytes
	}
	upper := func(b []byte) float64 {
		return float64(math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16))
	}
	for i := range b.crystals {
		c := &b.crystals[i]
		r.points, r.indices = resized(r.points, int(c.points)), resized(r.indices, int(c.points))
		for j := range r.points {
			p := &r.points[j]
			p.slot, p.intensity = binary.LittleEndian.Uint32(bytes), float64(math.Float32frombits(binary.LittleEndian.Uint32(bytes[4:])))
			p.noise, p.gain, bytes = upper(bytes[8:]), upper(bytes[10:]), bytes[recordBytes:]
			r.indices[j] = r.table.indices[p.slot] // here, so that the misses of the cache overlap
		}
		for j, hkl := range r.indices {
			c.place(&r.points[j], hkl)
		}
		visit(c, r.points)
	}
	return nil
}

func resized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }

// inOrder gives the blocks to the workers in turn, all working at once, and folds what they made in the
// order of the blocks. So sums round alike, however many workers there are, and stay in one core's cache.
func inOrder[W any](ctx context.Context, blocks []*block, workers []W, work func(W, *block) error, fold func(W)) error {
	var working sync.WaitGroup
	defer working.Wait()
	done := make([]chan error, len(blocks))
	start := func(i int) {
		if i < len(blocks) {
			done[i] = make(chan error, 1)
			working.Go(func() { done[i] <- work(workers[i%len(workers)], blocks[i]) })
		}
	}
	for i := range workers {
		start(i)
	}
	for i := range blocks {
		if err := cmp.Or(<-done[i], ctx.Err()); err != nil {
			return err
		}
		fold(workers[i%len(workers)])
		start(i + len(workers))
	}
	return nil
}
