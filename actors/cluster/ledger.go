package cluster

import (
	"cmp"
	"slices"
)

const (
	maxWindow = 1 << 20

	// slotBytes is about what an item costs beside its result.
	slotBytes = 64
)

// A ledger knows which items have their result, and puts the results in order.
type ledger struct {
	items, memory int

	// Each counts items from the first: those that the client is done with, those that it was sent,
	// and those that were ever assigned.
	consumed, delivered, issued int

	// slots are those of the items from delivered to issued, of which so many are filled.
	slots  []slot
	filled int

	// redo is what lost workers held, earliest first.
	redo []Span

	// size follows the bytes of a result: up at once, and down slowly.
	size int
}

type slot struct {
	result []byte
	filled bool
}

// window returns how far assignments may run ahead of the client.
func (l *ledger) window() int {
	return min(max(l.memory/(l.size+slotBytes), 1), maxWindow)
}

func (l *ledger) undone() int { return l.items - l.delivered - l.filled }

func (l *ledger) awaitsClient() bool { return l.delivered == l.issued && l.consumed < l.delivered }

func (l *ledger) has(item int) bool { return item < l.delivered || l.slots[item-l.delivered].filled }

// trim drops the items at the start of a span that have their result.
func (l *ledger) trim(span Span) Span {
	for span.Len() > 0 && l.has(span.First) {
		span.First++
	}
	return span
}

// take returns up to so many items to assign, those to be redone first.
func (l *ledger) take(most int) Span {
	for len(l.redo) > 0 {
		span := l.trim(l.redo[0])
		span.End = min(span.End, span.First+most)
		if l.redo[0].First = span.End; l.redo[0].Len() == 0 {
			l.redo = l.redo[1:]
		}
		if span.Len() > 0 {
			return span
		}
	}
	// Waiting for room for a whole assignment keeps a full window from crumbling into single items.
	span := Span{l.issued, l.issued + min(most, l.items-l.issued)}
	if span.End > l.consumed+l.window() {
		return Span{}
	}
	l.issued, l.slots = span.End, append(l.slots, make([]slot, span.Len())...)
	return span
}

func (l *ledger) giveBack(span Span) {
	at, _ := slices.BinarySearchFunc(l.redo, span, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	l.redo = slices.Insert(l.redo, at, span)
}

// record keeps the results of the items that had none, and reports whether there were any.
func (l *ledger) record(first int, results [][]byte) bool {
	before, bytes := l.filled, 0
	for i, result := range results {
		if bytes += len(result); !l.has(first + i) {
			l.slots[first+i-l.delivered] = slot{result, true}
			l.filled++
		}
	}
	l.size = max(bytes/len(results), l.size-l.size/16)
	return l.filled > before
}

// takeReady returns the results that are next in order.
func (l *ledger) takeReady() [][]byte {
	count := slices.IndexFunc(l.slots, func(s slot) bool { return !s.filled })
	if count < 0 {
		count = len(l.slots)
	}
	ready := make([][]byte, count)
	for i := range ready {
		ready[i], l.slots[i] = l.slots[i].result, slot{}
	}
	l.slots, l.delivered, l.filled = l.slots[count:], l.delivered+count, l.filled-count
	return ready
}
