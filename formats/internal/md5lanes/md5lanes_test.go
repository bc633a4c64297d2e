package md5lanes

import (
	"crypto/md5"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/pixelbaton/baton/internal/isa"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it cannot fail
	return data
}

// Streams of every length of last block join and leave groups that are under way.
func TestSumsMatchTheStandardLibrary(t *testing.T) {
	data := noise(4 * leastBytes)
	for _, set := range isa.Available() {
		for _, callers := range []int{1, 2, lanes, 3*lanes + 1} {
			p := pool{set: set}
			var all sync.WaitGroup
			for caller := range callers {
				all.Go(func() {
					random := rand.New(rand.NewPCG(1, uint64(caller)))
					for i := caller; i < 2*md5.BlockSize; i += callers {
						part := data[random.IntN(leastBytes):][:random.IntN(3*leastBytes)&^(md5.BlockSize-1)+i%md5.BlockSize]
						if got, want := p.sum(part), md5.Sum(part); got != want {
							t.Errorf("%v, %d at once, %d bytes: got %x, want %x", set, callers, len(part), got, want)
						}
					}
				})
			}
			all.Wait()
			if p.mutex.Lock(); len(p.groups) > 0 {
				t.Errorf("%v: %d groups are left", set, len(p.groups))
			}
			p.mutex.Unlock()
		}
	}
}

// The group is put together here, since how many callers meet depends on the scheduler.
func TestEveryLane(t *testing.T) {
	data := noise(2 * leastBytes)
	for _, set := range isa.Available()[1:] {
		for count := 1; count <= lanes; count++ {
			var streams []*stream
			for lane := range count {
				streams = append(streams, newStream(data[lane*1001:][:leastBytes+lane*77]))
			}
			(&pool{set: set}).run(&group{append([]*stream{}, streams...)})
			for lane, s := range streams {
				if got, want := s.wait(), md5.Sum(s.data); got != want {
					t.Errorf("%v, lane %d of %d: got %x, want %x", set, lane, count, got, want)
				}
			}
		}
	}
}

func BenchmarkSums(b *testing.B) {
	const size = 6_224_541 // a PILATUS 6M
	data := noise(lanes * size)
	for _, set := range isa.Available() {
		for _, count := range []int{1, 2, lanes} {
			b.Run(fmt.Sprint(set, "/", count), func(b *testing.B) {
				p := pool{set: set}
				b.SetBytes(int64(count * size))
				for b.Loop() {
					var all sync.WaitGroup
					for i := range count {
						all.Go(func() { p.sum(data[i*size:][:size]) })
					}
					all.Wait()
				}
			})
		}
	}
}
