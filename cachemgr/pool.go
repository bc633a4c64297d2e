package cachemgr

import (
	"slices"
)

// A size that so many of a device's grants have passed by is freed from the pool when another is needed. Each run
// under way adds to that, since runs that move in step leave each size idle in turn.
const poolPatience, patiencePerRun = 128, 16

// A pool holds a device's idle buffers, by size.
type pool struct {
	sizes []sameSize
	added int
}

type sameSize struct {
	size    int64
	buffers []*buffer // longest idle first
}

func (p *pool) of(size int64) *sameSize {
	for i := range p.sizes {
		if p.sizes[i].size == size {
			return &p.sizes[i]
		}
	}
	return nil
}

func (p *pool) add(b *buffer) {
	same := p.of(b.size)
	if same == nil {
		p.sizes = append(p.sizes, sameSize{size: b.size})
		same = &p.sizes[len(p.sizes)-1]
	}
	p.added++
	b.pooledAs, same.buffers = p.added, append(same.buffers, b)
}

func (p *pool) remove(b *buffer) {
	same := p.of(b.size)
	if last := len(same.buffers) - 1; same.buffers[last] == b {
		same.buffers = same.buffers[:last]
	} else {
		same.buffers = without(same.buffers, b)
	}
}

// find returns the buffer that best serves a need, other than those taken, or nil.
func (p *pool) find(size int64, pin bool, taken []*buffer) (found *buffer) {
	same := p.of(size)
	for i := 0; same != nil && i < len(same.buffers); i++ {
		if b := same.buffers[len(same.buffers)-1-i]; !slices.Contains(taken, b) {
			if found = b; b.wantsPin == pin {
				break
			}
		}
	}
	return found
}

// all returns the buffers, longest idle first.
func (p *pool) all() (buffers []*buffer) {
	for _, same := range p.sizes {
		buffers = append(buffers, same.buffers...)
	}
	slices.SortFunc(buffers, func(a, b *buffer) int { return a.pooledAs - b.pooledAs })
	return buffers
}

// trim frees the pooled buffers of sizes that have gone out of use.
func (l *Ledger) trim(p *place) {
	p.pool.sizes = slices.DeleteFunc(p.pool.sizes, func(same sameSize) bool {
		if last := len(same.buffers) - 1; last >= 0 && p.grants-same.buffers[last].idleFrom <= poolPatience+patiencePerRun*len(l.runs) {
			return false
		}
		for _, b := range same.buffers {
			l.free(b)
		}
		return true
	})
}
