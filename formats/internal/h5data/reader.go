package h5data

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/pixelbaton/baton/formats/internal/chunkindex"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/sys/hdf5"
)

// A reader keeps at least keptSources data sets open. It keeps more, up to maxSources, while they
// have served one of the last recentPlans planes, as modules and interleaved files do.
const (
	keptSources = 2
	maxSources  = 256
	recentPlans = 16
)

var errReplaced = errors.New("the file was replaced while it was being read")

// A Reader plans the reading of planes, and keeps the data sets open that it used last.
// One goroutine may use it; the plans may go to any.
type Reader struct {
	// Root, if set, is the folder that files must lie under.
	Root string

	// Sparse reads chunks that were never written as the fill value, as is right for a mask.
	Sparse bool

	// Patient says that the caller will ask again. Where a writer gives planes their room ahead, one is
	// then missing until a later one was begun. Otherwise it is enough that it is not blank.
	Patient bool

	// Watch is needed for frames. It refuses files that were overwritten.
	Watch *Watch

	sources map[sourceKey]*source
	clock   int
}

// A sourceKey names a data set by reference, or by a description that was made earlier.
type sourceKey struct {
	ref   Ref
	array *Array
}

// A source is an open data set, or the failure to open it. Each piece of a plan holds it open.
type source struct {
	*Array
	err      error
	file     *os.File
	cached   input.Cached
	size     int64
	index    *chunkindex.Index
	indexed  fs.FileInfo
	holders  atomic.Int32
	lastUsed int

	all     selection
	lacking []error // for each filter
	room    [hdf5.MaxRank]uint64

	// madeAhead is set if chunks exist before their planes are written. passed counts the planes that
	// an unsure source's writer is known to have gone past.
	madeAhead bool
	passed    uint64

	watched *watched
	sampled bool

	// slab holds the chunks at one step of the dimensions, which serve more than one piece.
	slab     map[int64]*sharedChunk
	slabStep uint64
}

// Array describes the data set at a reference, and keeps it open.
func (r *Reader) Array(ref Ref) (*Array, error) {
	s := r.source(sourceKey{ref: ref})
	return s.Array, s.err
}

func (r *Reader) source(key sourceKey) *source {
	s := r.sources[key]
	if s == nil {
		r.evict()
		s = &source{Array: key.array}
		s.holders.Store(1)
		// Checksums tell better than a watch whether a file that has changed was only added to.
		if s.err = s.open(key.ref, r.Root); s.err == nil && !s.Virtual && r.Watch != nil && s.checksums == nil {
			s.err = r.Watch.admit(s)
			s.madeAhead = s.Preallocated || r.endedBlank(s)
		}
		r.sources[key] = s
	}
	s.lastUsed = r.clock
	return s
}

func (r *Reader) evict() {
	if r.sources == nil {
		r.sources = map[sourceKey]*source{}
	}
	for len(r.sources) >= keptSources {
		var oldestKey sourceKey
		var oldest *source
		for key, s := range r.sources {
			if oldest == nil || s.lastUsed < oldest.lastUsed {
				oldestKey, oldest = key, s
			}
		}
		if len(r.sources) < maxSources && oldest.lastUsed > r.clock-recentPlans {
			return
		}
		delete(r.sources, oldestKey)
		oldest.dropSlab()
		oldest.release()
	}
}

// Close lets go of every file, which closes once no plan needs it. The reader may be used again,
// and then sees the files as they are by that time.
func (r *Reader) Close() {
	for _, s := range r.sources {
		s.dropSlab()
		s.release()
	}
	r.sources = nil
}

func (s *source) open(ref Ref, root string) (err error) {
	if s.Array == nil {
		tree := Tree{Root: root}
		defer tree.Close()
		if s.Array, err = tree.Array(ref); err != nil {
			return err
		}
	}
	if s.all = selectAll(s.Dims); s.Virtual {
		return nil
	}
	file, info, err := input.Open(s.File, root)
	if err != nil {
		return err
	}
	if s.file, s.size = file, info.Size(); !os.SameFile(info, s.info) {
		return input.Damaged(s.File, errReplaced)
	}
	if s.lacking = s.lackingFilters(); s.layout != nil {
		s.index, s.indexed = s.layout.Index(file), info
	}
	return nil
}

func (s *source) release() {
	if s.holders.Add(-1) == 0 && s.file != nil {
		_ = s.file.Close() // nothing was written
	}
}

// find returns the chunk in which an area starts, which has size 0 if it was never written, and how
// many bytes into it that is once it is decoded.
func (s *source) find(part area) (chunk chunkindex.Chunk, start int, err error) {
	position, edge := append(s.coordinates(part.plane, &s.room), part.top, part.left), false
	for i, size := range s.chunk {
		start, position[i] = start*int(size)+int(position[i]%size), position[i]/size
		edge = edge || (position[i]+1)*size > s.Dims[i]
	}
	if chunk, err = s.index.Find(position); err != nil {
		return chunk, 0, input.Damaged(s.File, err)
	}
	if edge && s.layout.PlainEdges {
		chunk.Skipped = allFilters
	}
	// No codec makes data much longer, so a larger size is not worth the memory to find out.
	if uint64(chunk.Size) > volume(s.chunkBytes()+1024, 4) {
		return chunk, 0, input.Damaged(s.File, fmt.Errorf("a chunk of %d bytes claims to be stored in %d", s.chunkBytes(), chunk.Size))
	}
	return chunk, start * s.Type.Bytes, nil
}

// reindex forgets what was read of the index if the file has changed since, and reports whether it has.
func (s *source) reindex() bool {
	now, err := s.file.Stat()
	if s.layout == nil || err != nil || sameState(now, s.indexed) {
		return false
	}
	s.index, s.indexed = s.layout.Index(s.file), now
	return true
}

// checkEnd verifies that the file, which may be growing, reaches an offset.
func (s *source) checkEnd(end int64) error {
	if end > s.size {
		if info, err := s.file.Stat(); err == nil {
			s.size = info.Size()
		}
	}
	if end > s.size && s.writing {
		return s.missing("the frame is not in the file yet")
	}
	if end > s.size {
		return input.Damaged(s.File, fmt.Errorf("the file is cut short, at %d bytes", s.size))
	}
	return nil
}
