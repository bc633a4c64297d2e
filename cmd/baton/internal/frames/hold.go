package frames

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/pixelbaton/baton"
	"github.com/pixelbaton/baton/cmd/baton/internal/settings"
	"github.com/pixelbaton/baton/cmd/baton/internal/spell"
	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/messages"
	"github.com/pixelbaton/baton/modules"
	"github.com/pixelbaton/baton/modules/crystal"
)

// holdLimits say when frames stop waiting for a cell: once they take so many bytes, or when no other has
// come for a while, which is shorter after the end of a series.
type holdLimits struct {
	bytes              int64
	quiet, afterSeries time.Duration
}

var usualHold = holdLimits{bytes: 1 << 30, quiet: 10 * time.Second, afterSeries: time.Second}

// fewestHits may settle the cell before the input has ended. A wrong one would spoil the whole run.
const fewestHits = crystal.CellHits / 4

// A holder is a source that keeps frames back, from the first hit on, until a cell has been settled. A
// pipeline of its own finds the hits. The holder gives what must go without a cell, then io.EOF if it has
// settled one, and then the other frames.
type holder struct {
	settling *Settling
	settings *settings.Live
	source   formats.Source
	limits   holdLimits

	// finder has the settings of that pipeline, which follow the run's up to a version.
	finder        *settings.Live
	finderVersion int

	// The finder's goroutines send these until over is closed. It closes arrivals when it has ended.
	arrivals  chan arrival
	sightings chan sighting
	over      chan struct{}
	finderErr error

	// Of the queue, so many at the head are free to go, and so many have been seen by the finder.
	queue      []arrival
	free, seen int
	hits       int // among those that wait

	bytes     int64
	deadline  time.Time
	searching chan search // nil unless a search is under way

	drained, concluded, told bool

	// cut says that the last io.EOF was not the input's. given counts the batches before it, and
	// midSeries says that no pause followed the last.
	cut       atomic.Bool
	given     int
	midSeries bool
}

// An arrival is what the source's Next gave.
type arrival struct {
	batch *messages.Batch
	err   error
}

// A sighting is a frame that the finder has seen. It has a pattern if it is a hit.
type sighting struct {
	pattern   *crystal.Pattern
	endsBatch bool
}

func newHolder(settling *Settling, live *settings.Live) *holder {
	return &holder{
		settling: settling, settings: live, limits: settling.limits,
		arrivals: make(chan arrival), sightings: make(chan sighting), over: make(chan struct{}),
	}
}

// A sourceFunc is a source with no state of its own.
type sourceFunc func(ctx context.Context, pixels int) (*messages.Batch, error)

func (f sourceFunc) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	return f(ctx, pixels)
}

func (h *holder) isOver() bool {
	select {
	case <-h.over:
		return true
	default:
		return false
	}
}

// copying gives the source's batches in memory of their own, while any may be held. So they
// take none of a stream's backlog, and two pipelines can use them.
func (h *holder) copying(source formats.Source) formats.Source {
	return sourceFunc(func(ctx context.Context, pixels int) (*messages.Batch, error) {
		batch, err := source.Next(ctx, pixels)
		if err != nil || h.isOver() {
			return batch, err
		}
		own := *batch
		if own.Done, own.FillContext = nil, nil; batch.Filler() != nil {
			data := make([]byte, batch.Image.Packed)
			faults := batch.Filler()(ctx, data)
			own.Fill = func(buffer []byte) []error {
				copy(buffer, data)
				return faults
			}
		}
		if batch.Done != nil {
			batch.Done()
		}
		return &own, nil
	})
}

// results joins those of two streams of the holder: without the cell, and with it.
func (h *holder) results(stream iter.Seq2[*baton.Result, error]) iter.Seq2[*baton.Result, error] {
	return func(yield func(*baton.Result, error) bool) {
		batches := 0
		for result, err := range stream {
			if err == nil && result.EndsSeries && h.cut.Load() && h.midSeries && batches == h.given {
				continue // the series goes on
			} else if err == nil && !result.EndsSeries && endsBatch(result) {
				batches++
			}
			if !yield(result, err) || err != nil {
				return
			}
		}
		if h.cut.Load() {
			stream(yield)
		}
	}
}

func endsBatch(r *baton.Result) bool { return r.Reduced > 0 || r.Index+1 >= r.Input.Frames }

func giveBack(batch *messages.Batch) {
	if batch != nil && batch.Done != nil {
		batch.Done()
	}
}

func (h *holder) abandon() {
	frames := 0
	for _, a := range h.queue {
		if giveBack(a.batch); a.batch != nil {
			frames += a.batch.Image.Frames
		}
	}
	if frames > 0 {
		h.settling.notify(fmt.Sprintf("the run ended while frames waited for a cell: %s with no line", spell.Count(frames, "frame")))
	}
}

func (h *holder) Next(ctx context.Context, pixels int) (*messages.Batch, error) {
	for h.free == 0 {
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case h.drained && h.finderErr != nil:
			return nil, h.finderErr
		case !h.concluded:
			h.wait(ctx)
		case len(h.queue) > 0 && h.queue[0].batch != nil && !h.cut.Load() && hasCell(h.settings.Current().Graph):
			h.cut.Store(true)
			return nil, io.EOF
		case len(h.queue) > 0:
			h.free, h.seen = 1, len(h.queue)
		case h.drained && h.cut.Load():
			return h.source.Next(ctx, pixels)
		case h.drained: // a cell may yet be given
			batch, err := h.source.Next(ctx, pixels)
			h.take(arrival{batch, err})
		default:
			h.wait(ctx) // for the last that the finder reads
		}
	}
	first := h.queue[0]
	h.queue[0], h.queue, h.free, h.seen, h.bytes = arrival{}, h.queue[1:], h.free-1, h.seen-1, h.bytes-first.size()
	if !h.cut.Load() {
		if h.midSeries = first.batch != nil; h.midSeries {
			h.given++
		}
	}
	return first.batch, first.err
}

// size allows for the description of a batch, so that absent frames fill the queue too.
func (a arrival) size() int64 {
	size := int64(1 << 10)
	if a.batch != nil {
		for _, part := range a.batch.Parts {
			size += arrival{batch: part}.size()
		}
		if a.batch.Parts == nil {
			size += a.batch.Image.Packed
		}
	}
	return size
}

// wait takes one event, or else acts on those so far.
func (h *holder) wait(ctx context.Context) {
	var quiet <-chan time.Time
	arrivals, full := h.arrivals, h.bytes >= h.limits.bytes
	if h.drained || full && h.searching != nil {
		arrivals = nil
	}
	current, changed := h.settings.Watch()
	if h.settling.graph = current.Graph; !h.concluded && hasCell(current.Graph) {
		h.conclude()
		return
	}
	if !h.concluded && h.searching == nil {
		if h.decide(full) {
			return
		}
		if h.hits > 0 && h.seen == len(h.queue) {
			quiet = time.After(time.Until(h.deadline))
		}
	}
	select {
	case next, open := <-arrivals:
		if h.drained = !open; open {
			h.take(next)
		}
	case frame := <-h.sightings:
		h.see(frame)
	case outcome := <-h.searching:
		if h.searching = nil; !h.concluded && h.settling.conclude(outcome) {
			h.giveCell(outcome)
			h.conclude()
		}
	case <-changed:
	case <-quiet:
		h.hurry("no frame has come for a while")
	case <-ctx.Done():
	}
}

// decide reports whether it has done anything.
func (h *holder) decide(full bool) bool {
	switch {
	case h.settling.due() || h.drained && h.settling.fresh():
		h.search()
	case h.drained:
		h.conclude()
	case h.seen == 0:
		return false
	case h.hits == 0:
		h.free = h.seen
	case full:
		h.hurry("those that wait for it take " + humanize.IBytes(uint64(h.limits.bytes)))
	default:
		return false
	}
	return true
}

func (h *holder) take(next arrival) {
	h.queue, h.bytes, h.deadline = append(h.queue, next), h.bytes+next.size(), time.Now().Add(h.limits.quiet)
	if errors.Is(next.err, formats.ErrPause) {
		h.deadline = time.Now().Add(h.limits.afterSeries)
	}
	h.passOverPauses()
}

func (h *holder) see(frame sighting) {
	if h.concluded {
		return
	}
	if h.settling.add(frame.pattern); frame.pattern != nil {
		h.hits++
	}
	if frame.endsBatch {
		h.seen++
		h.passOverPauses()
	}
}

// passOverPauses counts them as seen. The end of the input waits for the conclusion.
func (h *holder) passOverPauses() {
	for h.seen < len(h.queue) && errors.Is(h.queue[h.seen].err, formats.ErrPause) {
		h.seen++
	}
}

// search runs beside the reading, which a detector cannot wait for.
func (h *holder) search() {
	outcome, run := make(chan search, 1), h.settling.next()
	h.searching = outcome
	go func() { outcome <- run() }()
}

// hurry searches the hits so far, or else lets the frames go with no cell.
func (h *holder) hurry(why string) {
	if h.settling.fresh() && len(h.settling.patterns) >= fewestHits {
		h.search()
		return
	}
	if !h.told {
		h.settling.notify(fmt.Sprintf("frames go on unindexed until a cell is found, since %s; --cell avoids that", why))
	}
	h.free, h.hits, h.told = h.seen, 0, true
}

// giveCell makes a cell that was found the next version of the settings, unless one has been given meanwhile.
func (h *holder) giveCell(outcome search) {
	if !outcome.found() {
		return
	}
	cell, _ := outcome.Cell.MarshalText() // which cannot fail
	patch := map[string]any{modules.NamesOf(h.settling.graph)[h.settling.at]: map[string]any{"cell": string(cell), "space_group": outcome.SpaceGroup}}
	_, err := h.settings.Change(patch, func(set settings.Set) (settings.Set, error) {
		if hasCell(set.Graph) {
			return set, errors.New("another has been given")
		}
		set.Graph = h.settling.withCell(set.Graph)
		return set, nil
	})
	if err != nil {
		h.settling.notify(fmt.Sprintf("the settled cell is not used: %v", err))
	}
}

func (h *holder) conclude() {
	h.concluded = true
	close(h.over)
}
