package stream

import (
	"context"
	"fmt"
	"image"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/internal/pause"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

// messageOverhead is charged for each message on top of its bytes, since a small one keeps alive
// the whole buffer into which libzmq read it.
const messageOverhead = 16 << 10

// A budget counts the bytes of the messages that analysis has yet to finish with.
type budget struct {
	limit    int64
	least    int64 // messages that fit whatever their size
	held     atomic.Int64
	messages atomic.Int64
	freed    chan struct{} // of capacity 1
}

// full leaves out so many messages that wait for others, since analysis cannot free those.
func (b *budget) full(waiting int) bool {
	return b.held.Load() >= b.limit && b.messages.Load()-int64(waiting) >= max(b.least, 1)
}

// hold charges for a message until each of its users has released it.
func (b *budget) hold(bytes int, free func()) *parcel {
	p := &parcel{budget: b, free: free}
	p.users.Store(1)
	p.keepers.Store(1)
	p.charge(int64(bytes) + messageOverhead)
	b.messages.Add(1)
	return p
}

// A parcel keeps a message alive for the frames in it, of which there is one a channel.
type parcel struct {
	budget *budget
	cost   atomic.Int64
	free   func()

	// The budget counts the message while it has users. It lives while it has keepers, of which all users together are one.
	users, keepers atomic.Int32
}

func (p *parcel) share() *parcel {
	p.users.Add(1)
	return p
}

// charge adds what was decoded from the message. The caller is one of its users.
func (p *parcel) charge(bytes int64) {
	p.cost.Add(bytes)
	p.budget.held.Add(bytes)
}

func (p *parcel) release() {
	if p.users.Add(-1) == 0 {
		p.leave()
		p.budget.held.Add(-p.cost.Load())
		p.budget.messages.Add(-1)
		wake(p.budget.freed)
	}
}

// leave is a keeper's release.
func (p *parcel) leave() {
	if p.keepers.Add(-1) == 0 {
		p.free()
	}
}

func wake(sleeper chan struct{}) {
	select {
	case sleeper <- struct{}{}:
	default:
	}
}

// A delivery is one frame of one channel.
type delivery struct {
	array
	series  *frame.Series
	number  int
	shot    frame.Shot
	arrived time.Time
	parcel  *parcel
	skipped bool
}

// A gap is a run of frames that have no pixels to analyse. However long, it takes no room.
type gap struct {
	channels   []*frame.Series
	size       image.Point
	first, end int
	cause      error
	arrived    time.Time

	given int // how many channels of the first frame have been announced
}

// An entry is a gap, the pause after a series, or else a delivery. The gap of a damaged frame has the
// data and the parcel of one, so that a budget counts its remains.
type entry struct {
	delivery
	gap   *gap
	pause bool
}

// A queue passes frames, in order, from the receiver to the pipeline.
type queue struct {
	mutex   sync.Mutex
	entries []entry
	err     error         // what follows the last entry, once known
	changed chan struct{} // of capacity 1

	// pauses gives them also to a reader that has not asked.
	pauses bool

	// stopped spares the entries analysis.
	stopped bool

	lent lent
}

func (q *queue) push(e entry) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if last := len(q.entries) - 1; last < 0 || !q.entries[last].absorbs(e) {
		q.entries = append(q.entries, e)
	}
	wake(q.changed)
}

// absorbs keeps what no budget counts from filling the queue.
func (e *entry) absorbs(next entry) bool {
	return e.pause && next.pause || e.gap.extend(next.gap)
}

func (g *gap) extend(next *gap) bool {
	if g == nil || next == nil || g.end != next.first || g.cause != next.cause || //nolint:errorlint // the very same cause
		len(g.channels) != len(next.channels) || g.channels[0] != next.channels[0] {
		return false
	}
	g.end = next.end
	return true
}

func (q *queue) finish(err error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.err = err
	wake(q.changed)
}

func (q *queue) stop() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.stopped = true
}

// discard frees the frames that nobody took.
func (q *queue) discard() {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for _, e := range q.entries {
		if e.parcel != nil {
			e.parcel.release()
		}
	}
	q.entries = nil
}

func (q *queue) next(ctx context.Context, pixels int) (*messages.Batch, error) {
	for ctx.Err() == nil {
		if batch, err := q.take(pixels, q.pauses || pause.Asked(ctx)); batch != nil || err != nil {
			return batch, err
		}
		select {
		case <-q.changed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func (q *queue) take(pixels int, pauses bool) (*messages.Batch, error) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for len(q.entries) > 0 && q.entries[0].pause {
		if q.drop(1); pauses {
			return nil, formats.ErrPause
		}
	}
	if len(q.entries) == 0 {
		return nil, q.err
	}
	if g := q.entries[0].gap; g != nil {
		batch := g.take()
		if e := q.entries[0]; e.parcel != nil {
			batch.Err = &frame.Remains{Err: batch.Err, Bytes: slices.Clone(e.data)}
			e.parcel.release()
		}
		if g.first == g.end {
			q.drop(1)
		}
		return batch, nil
	}
	frames := q.ready(pixels)
	q.drop(len(frames))
	batch := q.lent.batchOf(frames)
	if frames[0].skipped {
		batch.Err = ErrNotAnalysed
	} else if q.stopped {
		batch.Err = ErrStopped
	}
	return batch, nil
}

func (q *queue) drop(count int) {
	clear(q.entries[:count])
	q.entries = q.entries[count:]
}

// ready returns the frames at the head of the queue that can travel together.
func (q *queue) ready(pixels int) []delivery {
	first := q.entries[0].delivery
	frames, bytes := []delivery{first}, first.storedBytes()
	for _, e := range q.entries[1:min(len(q.entries), frame.MaxBatchFrames, max(pixels/first.pixels(), 1))] {
		bytes = aligned(bytes) + e.storedBytes()
		if e.gap != nil || e.pause || e.series != first.series || e.number != first.number+len(frames) ||
			e.size != first.size || e.sample != first.sample || e.skipped != first.skipped || bytes >= frame.MaxBatchBytes {
			break
		}
		frames = append(frames, e.delivery)
	}
	return frames
}

func aligned(offset int) int {
	return (offset + messages.FrameAlignment - 1) / messages.FrameAlignment * messages.FrameAlignment
}

// take announces the next frames of the gap. Channels take turns, as they do in frames that came.
func (g *gap) take() *messages.Batch {
	count := 1
	if len(g.channels) == 1 {
		count = min(g.end-g.first, frame.MaxBatchFrames)
	}
	meta := &frame.Meta{Series: g.channels[g.given], Arrived: g.arrived}
	batch := &messages.Batch{First: g.first, Image: imageOf(g.size, messages.Uint32, count, meta), Err: g.cause}
	if g.given++; g.given == len(g.channels) {
		g.given, g.first = 0, g.first+count
	}
	return batch
}

func imageOf(size image.Point, sample messages.Sample, frames int, meta *frame.Meta) messages.Image {
	return messages.Image{
		Sample: sample, Channels: 1, Width: size.X, Height: size.Y, Region: image.Rectangle{Max: size},
		Frames: frames, Meta: meta,
	}
}

// batchOf calls release once the batch is done, and is filled no more.
func batchOf(frames []delivery, release func(*frame.Meta)) *messages.Batch {
	first := frames[0]
	meta := &frame.Meta{Series: first.series, Arrived: first.arrived}
	batch := &messages.Batch{First: first.number, Image: imageOf(first.size, first.sample, len(frames), meta)}
	offsets := make([]int, len(frames))
	for i, f := range frames {
		offsets[i] = aligned(int(batch.Image.Packed))
		batch.Image.Packed = int64(offsets[i] + f.storedBytes())
		meta.InputBytes += int64(len(f.data))
		if input.KnownShot(f.shot) {
			if meta.Shots == nil {
				meta.Shots = make([]frame.Shot, len(frames))
			}
			meta.Shots[i] = f.shot
		}
	}
	fill := func(buffer []byte) (errs []error) {
		var index preprocess.Index
		index.Reset(len(frames), first.pixels(), first.sample.Bytes())
		for i, f := range frames {
			if err := f.store(buffer, offsets[i], &index, i); err != nil {
				if errs == nil {
					errs = make([]error, len(frames))
				}
				errs[i] = &frame.Remains{Err: fmt.Errorf("%w: %w", messages.ErrDamaged, err), Bytes: slices.Clone(f.data), Chunk: f.staysChunk()}
			}
		}
		meta.SetIndex(index)
		return errs
	}
	input.Lend(batch, fill, func() { release(meta) })
	return batch
}
