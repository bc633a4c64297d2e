package pinning

import (
	"runtime"

	"github.com/pixelbaton/baton/devices/internal/transfer"
	"github.com/pixelbaton/baton/messages"
)

const (
	// areaBytes takes some tens of microseconds to fill.
	areaBytes = 512 << 10

	// alignment keeps staged transfers on the boundaries that copy engines like.
	alignment = 256
)

// An Area is one queue's staging area. It serves one work at a time.
type Area struct {
	pins    *Pins
	memory  []byte
	used    int64
	unstage []messages.Transfer // to the readbacks' destinations
	pinner  runtime.Pinner
}

// Area returns the staging area of a queue. It is called once for each.
func (ps *Pins) Area(queue int) *Area {
	return &Area{pins: ps, memory: ps.staging[queue*areaBytes:][:areaBytes]}
}

// Quick reports whether every transfer of the work will be from or to pinned memory, with no table
// to compute first.
func (a *Area) Quick(work *messages.Work) bool {
	var need int64
	for _, transfers := range [...][]messages.Transfer{work.Uploads, work.Readbacks} {
		for _, t := range transfers {
			switch {
			case transfer.Empty(t):
			case t.From.Table != nil:
				return false
			case a.unpinned(t) != nil:
				need += stagedSize(t)
			}
		}
	}
	return need <= areaBytes
}

// Route returns the transfer that the device is to make in place of one that is not empty. What is
// neither pinned nor fits the area stays as it is, and Go keeps it in place until Reset.
func (a *Area) Route(t messages.Transfer) messages.Transfer {
	switch host := a.unpinned(t); {
	case host == nil:
	case a.used+stagedSize(t) <= areaBytes:
		t = a.stage(t)
	default:
		a.pinner.Pin(&host[0])
	}
	return transfer.Flatten(t)
}

// Deliver completes the staged readbacks, once the device has done its half.
func (a *Area) Deliver() {
	for _, t := range a.unstage {
		transfer.Copy(t)
	}
}

// Reset makes the area ready for the next work, once the device has drained.
func (a *Area) Reset() {
	a.pinner.Unpin()
	clear(a.unstage)
	a.used, a.unstage = 0, a.unstage[:0]
}

func (a *Area) stage(t messages.Transfer) messages.Transfer {
	in, out := transfer.Via(t, a.memory[a.used:])
	a.used += stagedSize(t)
	if t.From.OnHost() {
		transfer.Copy(in)
		return out
	}
	a.unstage = append(a.unstage, out)
	return in
}

func stagedSize(t messages.Transfer) int64 {
	return (t.Rows*t.RowBytes + alignment - 1) &^ (alignment - 1)
}

// unpinned returns the host's side of a transfer, or nil if it has none or that is pinned.
func (a *Area) unpinned(t messages.Transfer) []byte {
	var host []byte
	switch {
	case t.From.OnHost():
		host = transfer.Source(t)
	case t.To.OnHost():
		host = transfer.Destination(t)
	}
	if host == nil || a.pins.cover(host) {
		return nil
	}
	return host
}
