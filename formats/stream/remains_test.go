package stream

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
)

func TestADamagedFrameLeavesWhatWasSent(t *testing.T) {
	cut := bitshuffle.Encode(ramp(0, 2), 2, bitshuffle.LZ4, 0)[:100]
	bigEndian, _ := cbor.Marshal(grid(81, ramp(0, 4)))
	second := func(data any) [][][]byte {
		return [][][]byte{startOf(1, 2), frameOf(1, 0), imageWith(1, 1, fields{"a": data})}
	}
	for _, backlog := range []int64{DefaultBacklog, 1} {
		for name, c := range map[string]struct {
			sent  [][][]byte
			bytes []byte
			chunk bool
		}{
			"a chunk cut short": {second(grid(69, compressed("bslz4", 2, cut))), cut, true},
			"not LZ4":           {second(grid(69, compressed("lz4", 0, cut))), cut, false},
			"too few pixels":    {second(grid(69, cut)), cut, false},
			"big-endian":        {second(cbor.RawMessage(bigEndian)), bigEndian, false},
			"an unknown encoding": {append(seriesV1()[:2], texts(`{"htype":"dimage-1.0","series":5,"frame":1}`,
				`{"type":"uint16","encoding":"zip","shape":[101,43]}`, "zipped")), []byte("zipped"), false},
		} {
			f := newFeeder(Options{Forward: "0", Spool: t.TempDir(), Backlog: backlog})
			f.send(c.sent...)
			f.finish(io.EOF)
			var err error
			for _, batch := range f.batches(2) {
				if err = batch.Err; batch.Fill != nil {
					err = errors.Join(batch.Fill(make([]byte, batch.Image.Bytes()))...)
					batch.Done()
				}
			}
			remains, ok := errors.AsType[*frame.Remains](err)
			if !ok || !errors.Is(err, messages.ErrDamaged) || !bytes.Equal(remains.Bytes, c.bytes) || remains.Chunk != c.chunk || f.unfreed != 0 {
				t.Errorf("%s, with a backlog of %d: got %v, and %d messages are left", name, backlog, err, f.unfreed)
			}
		}
	}
}

func TestRemainsCountTowardsTheBacklog(t *testing.T) {
	f := newFeeder(Options{Spool: t.TempDir(), Backlog: 1})
	f.send(startOf(1, 1), imageWith(1, 0, fields{"a": grid(69, ramp(0, 1))}))
	before := f.full()
	if f.batches(1); !before || f.full() {
		t.Errorf("the backlog was full: %t before the frame was taken, and %t after", before, f.full())
	}
}
