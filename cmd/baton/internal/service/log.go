package service

import (
	"encoding/json"
	"slices"
	"sort"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A log takes at most logBytes, in blocks that are compressed once they hold blockBytes.
const logBytes, blockBytes = 256 << 20, 256 << 10

// With these options, neither can fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithEncoderCRC(false))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

// The names of events.
const (
	EventStart, EventSummary, EventEnd = "start", "summary", "end"
	EventState, EventSettings          = "state", "settings"

	eventResult, eventSkipped = "result", "skipped"
)

// A Log holds a run's latest lines and events, in order. Clients read it at their own pace, so
// adding to it never waits for one.
type Log struct {
	limit int

	mutex   sync.Mutex
	blocks  []block // of which only the last changes, and only by growing
	bytes   int
	dropped span          // of the lines that are no longer held
	changed chan struct{} // nil unless somebody waits
	closed  bool
}

type block struct {
	first  int64 // counts the entries before it
	lines  int64 // and the lines among those
	items  []item
	text   []byte
	packed bool
	events []event
	span   span
}

// An item is a line that ends at an offset of its block's text, or else the block's event of that index.
type item struct {
	series, frame, end int32
	isEvent            bool
}

const itemBytes = 16

type event struct {
	name string
	data []byte
}

// A span has the least and greatest series and frame of some lines. Series count from 1, so the zero span has none.
type span struct{ firstSeries, lastSeries, firstFrame, lastFrame int32 }

func (s *span) add(other span) {
	if s.firstSeries == 0 {
		*s = other
	} else if other.firstSeries != 0 {
		*s = span{min(s.firstSeries, other.firstSeries), max(s.lastSeries, other.lastSeries), min(s.firstFrame, other.firstFrame), max(s.lastFrame, other.lastFrame)}
	}
}

func (s span) meets(other span) bool {
	return s.firstSeries != 0 && s.firstSeries <= other.lastSeries && other.firstSeries <= s.lastSeries &&
		s.firstFrame <= other.lastFrame && other.firstFrame <= s.lastFrame
}

func (i item) span() span { return span{i.series, i.series, i.frame, i.frame} }

// NewLog returns an empty one.
func NewLog() *Log { return &Log{limit: logBytes, blocks: []block{{}}} }

// AddLine copies a JSON line. The end of a series has the frame -1, so that no range holds it.
func (l *Log) AddLine(series, frame int, line []byte) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	b := &l.blocks[len(l.blocks)-1]
	b.text = append(b.text, line...)
	added := item{series: int32(series), frame: int32(frame), end: int32(len(b.text))}
	b.span.add(added.span())
	l.add(b, added)
}

// AddEvent takes a value that has a form in JSON.
func (l *Log) AddEvent(name string, value any) {
	data, _ := json.Marshal(value)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	b := &l.blocks[len(l.blocks)-1]
	b.events = append(b.events, event{name, data})
	l.add(b, item{isEvent: true, end: int32(len(b.events) - 1)})
}

func (l *Log) add(b *block, added item) {
	const mostEvents = 64
	if b.items = append(b.items, added); len(b.text) >= blockBytes || len(b.events) >= mostEvents {
		b.text, b.packed, b.items = slices.Clone(packer().EncodeAll(b.text, nil)), true, slices.Clone(b.items)
		l.bytes += b.size()
		l.blocks = append(l.blocks, block{first: b.end(), lines: b.lines + int64(len(b.items)-len(b.events)), text: make([]byte, 0, blockBytes*9/8)})
		for ; l.bytes > l.limit; l.blocks[0], l.blocks = (block{}), l.blocks[1:] {
			l.bytes -= l.blocks[0].size()
			l.dropped.add(l.blocks[0].span)
		}
	}
	l.wake()
}

func (b *block) end() int64 { return b.first + int64(len(b.items)) }

func (b *block) size() int {
	size := len(b.text) + itemBytes*len(b.items)
	for _, e := range b.events {
		size += len(e.data)
	}
	return size
}

func (l *Log) wake() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

// Close tells readers that nothing follows.
func (l *Log) Close() {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.closed = true
	l.wake()
}

// A place counts the entries, and the lines among them, that lie before a reader.
type place struct{ entries, lines int64 }

func (b *block) past() place { return place{b.end(), b.lines + int64(len(b.items)-len(b.events))} }

// tail returns the place of the next entry.
func (l *Log) tail() place {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.blocks[len(l.blocks)-1].past()
}

// from returns the first block with an entry at or after a position. If there is none yet it returns a
// channel to wait on, which is nil if none will come.
func (l *Log) from(entry int64) (found *block, wait <-chan struct{}) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if at := sort.Search(len(l.blocks), func(i int) bool { return l.blocks[i].end() > entry }); at < len(l.blocks) && len(l.blocks[at].items) > 0 {
		return new(l.blocks[at]), nil
	}
	if l.changed == nil && !l.closed {
		l.changed = make(chan struct{})
	}
	return nil, l.changed
}

// meeting returns the blocks that may have lines in a span, and whether dropped ones may have had any.
func (l *Log) meeting(wanted span) (blocks []block, dropped bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, b := range l.blocks {
		if b.span.meets(wanted) {
			blocks = append(blocks, b)
		}
	}
	return blocks, l.dropped.meets(wanted)
}

// each gives a block's items from a position on. Lines are unpacked only if they are wanted.
func (b *block) each(from int64, lines bool, use func(i item, e event) bool) {
	text, start := b.text, int32(0)
	if b.packed && lines {
		text, _ = unpacker().DecodeAll(text, nil) // it was packed here
	}
	for n, i := range b.items {
		var e event
		if i.isEvent {
			e = b.events[i.end]
		} else if lines {
			e, start = event{eventResult, text[start:i.end]}, i.end
		}
		if e.name != "" && b.first+int64(n) >= from && !use(i, e) {
			return
		}
	}
}
