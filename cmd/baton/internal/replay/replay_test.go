package replay

import (
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/pixelbaton/baton/formats"
	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/stream"
	"github.com/pixelbaton/baton/internal/sys/zmq"
	"github.com/pixelbaton/baton/messages"
)

var noon = time.Date(2024, 5, 6, 12, 0, 0, 0, time.UTC)

// scan has three frames 2 s apart. The first is lost, and the last has another limit.
func scan() (source, error) {
	var batches []*messages.Batch
	for number, limit := range []int64{0, 100, 200} {
		format := frame.Format{Width: 2, Height: 1, Sample: messages.Uint8, Series: frame.Series{Limit: limit}}
		batch := format.Batch(number, []byte{1, 2})
		batch.Image.Meta.(*frame.Meta).Shots = []frame.Shot{{Start: noon.Add(time.Duration(number) * 2 * time.Second)}}
		batches = append(batches, batch)
	}
	batches[0].Err = messages.ErrMissing
	return struct {
		formats.Source
		io.Closer
	}{formats.Batches(batches...), io.NopCloser(nil)}, nil
}

func TestALoopedScanKeepsItsPaceAndIsReadOnceIfItFits(t *testing.T) {
	for room, want := range map[int64]int{0: 2, 2 * keptOverhead: 2, loopBytes: 1} {
		readings := -1 // the start message takes one
		playLooped(t, func() (source, error) { readings++; return scan() }, room)
		if readings != want {
			t.Errorf("with room for %d bytes it was read %d times, want %d", room, readings, want)
		}
	}
}

func playLooped(t *testing.T, open func() (source, error), room int64) {
	sender, err := stream.Listen("0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = sender.Close(0) }()
	reader, err := zmq.Open(zmq.Pull, zmq.Options{Wait: 20 * time.Second})
	if err := errors.Join(err, reader.Connect(sender.Address())); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = reader.Close(0) }()
	var differing []int
	outcome, err := play(t.Context(), sender, 1, open, room, Options{Frames: 6, Differs: func(frame int) { differing = append(differing, frame) }})
	if err != nil || outcome.Sent != 4 || !slices.Equal(differing, []int{2}) {
		t.Fatalf("played %+v, of which %v differ: %v", outcome, differing, err)
	}
	var got struct {
		Armed     time.Time `cbor:"arm_date"`
		Limit     int       `cbor:"saturation_value"`
		FrameTime float64   `cbor:"frame_time"`
		Start     [2]int64  `cbor:"start_time"`
	}
	var starts []int64
	for range 5 {
		message, err := reader.Receive()
		if err != nil {
			t.Fatal(err)
		}
		if err := cbor.Unmarshal(message[0].Bytes(), &got); err != nil {
			t.Error(err)
		}
		if message.Close(); got.Start[1] != 0 {
			starts = append(starts, got.Start[0]/got.Start[1])
		}
	}
	if !got.Armed.Equal(noon) || got.Limit != 100 || got.FrameTime != 2 || !slices.Equal(starts, []int64{2, 4, 8, 10}) {
		t.Errorf("got %+v, and frames at %v s", got, starts)
	}
}
