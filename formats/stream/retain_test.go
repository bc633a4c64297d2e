package stream

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/internal/gather"
	"github.com/pixelbaton/baton/messages"
)

func (b *bench) next(source formats.Source, frames int) *messages.Batch {
	b.Helper()
	batch, err := source.Next(b.Context(), frames*width*height)
	if err != nil {
		b.Fatal(err)
	}
	return batch
}

func (b *bench) expectRetained(kept []*messages.Batch, want ...string) {
	b.Helper()
	var got []string
	for _, batch := range kept {
		got = append(got, describe(batch)...)
	}
	if !slices.Equal(got, want) {
		b.Errorf("kept %q, want %q", got, want)
	}
}

func TestRetainedFramesTakeNoBacklogAndOutliveTheSource(t *testing.T) {
	b := newBench(t, Options{Series: 1, Backlog: 1})
	all, lines := longSeries(40)
	b.send(all...)
	var kept []*messages.Batch
	for number := range lines {
		batch := b.next(b.source, 1)
		own, bytes := b.source.Retain(batch, 0, 1)
		if want := int64(len(all[number+1][0])) + messageOverhead; bytes != want {
			t.Errorf("frame %d keeps %d bytes, want %d", number, bytes, want)
		}
		batch.Done()
		kept = append(kept, own...)
	}
	if err := b.source.Close(); err != nil {
		t.Fatal(err)
	}
	b.expectRetained(kept, lines...)
}

func TestRetainTakesSomeFramesOfABatchThatIsLent(t *testing.T) {
	b, other := newBench(t, Options{Series: 1}), newBench(t, Options{})
	b.send(startOf(1, 5), frameOf(1, 0), frameOf(1, 1), frameOf(1, 2), frameOf(1, 3), endOf(1))
	b.await("the end", b.ended)
	batch, missing := b.next(b.source, 4), b.next(b.source, 4)
	kept, _ := b.source.Retain(batch, 1, 2)
	refused := func(what string, source *Source, batch *messages.Batch, first, count int) {
		if kept, bytes := source.Retain(batch, first, count); kept != nil || bytes != 0 {
			t.Errorf("%s gave %d batches of %d bytes", what, len(kept), bytes)
		}
	}
	refused("no batch", b.source, nil, 0, 1)
	refused("a missing frame", b.source, missing, 0, 1)
	refused("another source", other.source, batch, 0, 1)
	refused("a retained batch", b.source, kept[0], 0, 1)
	for _, span := range [][2]int{{-1, 1}, {0, 0}, {3, 2}, {4, 1}} {
		refused(fmt.Sprint(span), b.source, batch, span[0], span[1])
	}
	if kept[0].Name != batch.Name || kept[0].Sequence == batch.Sequence {
		t.Errorf("other content is named %s %d, like %s %d", kept[0].Name, kept[0].Sequence, batch.Name, batch.Sequence)
	}
	var fills sync.WaitGroup
	for range 3 {
		fills.Go(func() {
			if faults := kept[0].Fill(make([]byte, kept[0].Image.Bytes())); faults != nil {
				t.Error(faults)
			}
		})
	}
	batch.Done()
	fills.Wait()
	refused("a batch that is done", b.source, batch, 0, 1)
	b.expectRetained(kept, "1/a/1 uint16 1", "1/a/2 uint16 2")
}

func TestRetainTakesAGroupWholeOrNotAtAll(t *testing.T) {
	b := newBench(t, Options{Series: 1, Group: 3})
	b.send(startOf(1, 6), frameOf(1, 0), frameOf(1, 1), frameOf(1, 2), frameOf(1, 3), frameOf(1, 5), endOf(1))
	groups := gather.New(b.source, 3)
	whole, broken := b.next(groups, 1), b.next(groups, 1)
	kept, _ := b.source.Retain(whole, 0, 3)
	none, _ := b.source.Retain(broken, 0, 3)
	last, _ := b.source.Retain(broken, 2, 1)
	whole.Done()
	broken.Done()
	b.expectRetained(slices.Concat(kept, none, last), "1/a/0 uint16 0", "1/a/1 uint16 1", "1/a/2 uint16 2", "1/a/5 uint16 5")
}

func TestAMessageIsFreedOnceByTheLastThatKeepsIt(t *testing.T) {
	source, freed := &Source{receiver: &receiver{assembler: newAssembler(Options{Backlog: DefaultBacklog, MaxMessage: DefaultMaxMessage})}}, 0
	b := &bench{T: t}
	source.receiver.accept(source.receiver.read(startOf(1, 1), func() {}, time.Time{}))
	source.receiver.accept(source.receiver.read(frameOf(1, 0), func() { freed++ }, time.Time{}))
	batch := b.next(source, 1)
	first, _ := source.Retain(batch, 0, 1)
	second, _ := source.Retain(batch, 0, 1)
	_, _ = source.Retain(batch, 0, 2)
	var got []int
	for _, done := range []func(){first[0].Done, first[0].Done, batch.Done, second[0].Done} {
		done()
		got = append(got, freed)
	}
	if !slices.Equal(got, []int{0, 0, 0, 1}) || len(source.receiver.queue.lent.frames) > 0 {
		t.Errorf("the message had been freed %v times", got)
	}
	if errors.Join(second[0].Fill(make([]byte, batch.Image.Bytes()))...) == nil {
		t.Error("a batch was filled after its Done")
	}
}
