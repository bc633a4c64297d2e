package stream

import (
	"bytes"
	"io"
	"slices"
	"testing"
	"time"
)

// survive sends a message before, inside and after a series, and takes all that comes of it.
func survive(t *testing.T, start, parts [][]byte) {
	if e, err := parse(parts); err == nil {
		for _, p := range e.pictures {
			if p.err == nil && p.pixels() > 1<<20 {
				t.Skip("a large frame is legal, and slow")
			}
		}
	}
	a := newAssembler(Options{Backlog: DefaultBacklog, MaxMessage: DefaultMaxMessage, Series: 9})
	unfreed := 0
	for _, message := range [][][]byte{parts, start, parts, parts} {
		unfreed++
		a.accept(a.read(message, func() { unfreed-- }, time.Time{}))
	}
	a.tick(time.Hour)
	a.queue.finish(io.EOF)
	for range 50 {
		if batch, err := a.queue.take(1<<20, false); err == nil && batch.Err == nil {
			batch.Fill(make([]byte, batch.Image.Bytes()))
			batch.Done()
		}
	}
	if a.abandon(); unfreed != 0 {
		t.Errorf("%d messages were never freed", unfreed)
	}
}

func FuzzV2(f *testing.F) {
	start := startOf(1, 4, fields{"pixel_mask": fields{"a": shuffled(0, 4)}})
	for _, message := range slices.Concat(everyEncodingV2(), [][][]byte{start, endOf(1)}, play(f, Outgoing{ID: 1, Channel: "a"}, sampleShots, oddSeries()...)) {
		f.Add(message[0])
	}
	f.Fuzz(func(t *testing.T, data []byte) { survive(t, start, [][]byte{data}) })
}

func FuzzV1(f *testing.F) {
	separator := []byte("\n--part--\n")
	start := texts(`{"htype":"dheader-1.0","series":5,"header_detail":"none"}`)
	for _, message := range append(seriesV1(), startV1(fields{"omega_increment": 1})) {
		f.Add(bytes.Join(message, separator))
	}
	f.Fuzz(func(t *testing.T, data []byte) { survive(t, start, bytes.Split(data, separator)) })
}
