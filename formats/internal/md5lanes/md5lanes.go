// Package md5lanes computes the MD5 sums that goroutines want at the same time in the lanes of one
// core's vectors. One sum is a chain that cannot be made faster, but eight take little longer than one.
package md5lanes

import (
	"crypto/md5"
	"encoding"
	"encoding/binary"
	"hash"
	"slices"
	"sync"

	"github.com/pixelbaton/baton/internal/isa"
)

//go:generate go run -C ../../../kernels/internal/avogen ./md5lanes -pkg md5lanes -out ../../../formats/internal/md5lanes/generated_amd64.s -stubs ../../../formats/internal/md5lanes/generated_amd64.go

const (
	lanes = 8

	// turnBytes is how much of each stream is hashed before others may join.
	turnBytes = 32 << 10

	// leastBytes is the size below which a sum is not worth handing to another goroutine.
	leastBytes = 4 * turnBytes
)

var shared = pool{set: isa.Best()}

// Shares reports whether sums of so many bytes gain from being under way at once.
func Shares(bytes int64) bool { return shared.shares(bytes) }

// Sum is [md5.Sum]. It joins the sums that are under way, and never waits for others to come.
func Sum(data []byte) [md5.Size]byte { return shared.sum(data) }

// A pool has a goroutine for each group of streams, which ends with its last.
type pool struct {
	set    isa.Set
	mutex  sync.Mutex // guards groups, and their streams
	groups []*group
}

type group struct{ streams []*stream }

// A stream is a sum of which so many bytes, in whole blocks, are done.
type stream struct {
	data  []byte
	done  int
	state [4]uint32
	ended chan struct{}
}

func (p *pool) shares(bytes int64) bool { return p.set != isa.Portable && bytes >= leastBytes }

func (p *pool) sum(data []byte) [md5.Size]byte {
	if !p.shares(int64(len(data))) {
		return md5.Sum(data)
	}
	s := newStream(data)
	p.add(s)
	return s.wait()
}

func (p *pool) add(s *stream) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	at := slices.IndexFunc(p.groups, func(g *group) bool { return len(g.streams) < lanes })
	if at < 0 {
		at, p.groups = len(p.groups), append(p.groups, new(group))
		go p.run(p.groups[at])
	}
	p.groups[at].streams = append(p.groups[at].streams, s)
}

func (p *pool) run(g *group) {
	for streams := p.next(g); len(streams) > 0; streams = p.next(g) {
		bytes := turnBytes
		for _, s := range streams {
			bytes = min(bytes, s.left())
		}
		if len(streams) == 1 { // scalar instructions have the shorter chain
			streams[0].advanceAlone(bytes)
		} else {
			advance(p.set, streams, bytes)
		}
	}
}

// next returns the streams of a group's next turn. It ends those with no whole block left, and an empty group.
func (p *pool) next(g *group) []*stream {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	g.streams = slices.DeleteFunc(g.streams, func(s *stream) bool {
		if s.left() > 0 {
			return false
		}
		close(s.ended)
		return true
	})
	if len(g.streams) == 0 {
		p.groups = slices.DeleteFunc(p.groups, func(other *group) bool { return other == g })
	}
	return g.streams
}

func newStream(data []byte) *stream {
	return &stream{data: data, state: [4]uint32{0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476}, ended: make(chan struct{})}
}

func (s *stream) wait() [md5.Size]byte {
	<-s.ended
	return [md5.Size]byte(s.through(len(s.data)).Sum(nil))
}

func (s *stream) left() int { return (len(s.data) - s.done) &^ (md5.BlockSize - 1) }

// savedPrefix starts the saved form of crypto/md5, which every later release of Go reads. The state, an
// unfinished block and the length follow.
const savedPrefix = "md5\x01"

// through returns a hash that has gone on from the stream's state up to an offset.
func (s *stream) through(end int) hash.Hash {
	saved := append(make([]byte, 0, 2*md5.BlockSize), savedPrefix...)
	for _, word := range s.state {
		saved = binary.BigEndian.AppendUint32(saved, word)
	}
	saved = binary.BigEndian.AppendUint64(saved[:len(saved)+md5.BlockSize], uint64(s.done))
	h := md5.New()
	if err := h.(encoding.BinaryUnmarshaler).UnmarshalBinary(saved); err != nil {
		panic(err)
	}
	h.Write(s.data[s.done:end])
	return h
}

func (s *stream) advanceAlone(bytes int) {
	saved, _ := s.through(s.done + bytes).(encoding.BinaryMarshaler).MarshalBinary() // it cannot fail
	for i := range s.state {
		s.state[i] = binary.BigEndian.Uint32(saved[len(savedPrefix)+4*i:])
	}
	s.done += bytes
}
