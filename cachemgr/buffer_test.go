package cachemgr

import (
	"testing"

	"github.com/pixelbaton/baton/messages"
)

// A rig is a ledger whose one device and whose callers answer at once.
type rig struct {
	ledger *Ledger
	queue  []any
	runs   int
	frees  int
}

func (r *rig) Send(_ messages.Address, message any) {
	switch m := message.(type) {
	case *messages.Alloc:
		r.queue = append(r.queue, &messages.Allocated{Buffer: m.Buffer, Memory: messages.Memory{Size: m.Bytes}})
	case *messages.Free:
		r.frees++
		r.queue = append(r.queue, &messages.Freed{Buffer: m.Buffer})
	case *messages.Granted:
		r.queue = append(r.queue, &messages.EndRun{Run: m.Run})
	}
}

// use makes so many runs, one after another, each with scratch of the given sizes.
func (r *rig) use(runs int, sizes ...int64) {
	for range runs {
		r.runs++
		acquire := &messages.Acquire{Run: messages.NewRunID(1, r.runs)}
		for _, size := range sizes {
			acquire.Needs = append(acquire.Needs, messages.Need{Kind: messages.NeedScratch, Bytes: size})
		}
		for r.queue = []any{acquire}; len(r.queue) > 0; r.queue = r.queue[1:] {
			r.ledger.Handle(r.queue[0], r)
		}
	}
}

func TestThePoolDropsOnlySizesThatAreOutOfUse(t *testing.T) {
	const small, medium, large = 1 << 12, 1 << 16, 1 << 20
	r := &rig{ledger: New([]Device{{Name: "cpu", Budget: 1 << 30}})}
	r.use(1, small, small, small)
	r.use(1000, small)
	if r.use(1000, medium); r.frees != 0 {
		t.Errorf("%d buffers of a size in use were freed", r.frees)
	}
	if r.use(1, large); r.frees != 3 {
		t.Errorf("%d buffers were freed, want the 3 small ones", r.frees)
	}
}
