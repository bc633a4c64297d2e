package stream

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"
	"go.uber.org/goleak"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/sys/zmq"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The frames of these tests have a short last block and a verbatim tail.
const width, height = 101, 43

type fields = map[string]any

// ramp returns a frame whose pixel i is first + i%100.
func ramp(first, pixelBytes int) []byte {
	var pixels []byte
	for i := range width * height {
		pixels = append(pixels, binary.LittleEndian.AppendUint32(nil, uint32(first+i%100))[:pixelBytes]...)
	}
	return pixels
}

func grid(typeTag uint64, content any) cbor.Tag {
	return cbor.Tag{Number: 40, Content: []any{[]int{height, width}, cbor.Tag{Number: typeTag, Content: content}}}
}

func compressed(algorithm string, elementBytes int, data []byte) cbor.Tag {
	return cbor.Tag{Number: 56500, Content: []any{algorithm, elementBytes, data}}
}

func shuffled(first, pixelBytes int) cbor.Tag {
	tag := map[int]uint64{1: 64, 2: 69, 4: 70}[pixelBytes]
	return grid(tag, compressed("bslz4", pixelBytes, bitshuffle.Encode(ramp(first, pixelBytes), pixelBytes, bitshuffle.LZ4, 0)))
}

func v2(kind string, series int, all ...fields) [][]byte {
	message := fields{"type": kind, "series_id": series}
	for _, more := range all {
		maps.Copy(message, more)
	}
	data, err := cbor.Marshal(message)
	if err != nil {
		panic(err)
	}
	return [][]byte{data}
}

func startOf(series, frames int, more ...fields) [][]byte {
	usual := fields{"channels": []string{"a"}, "number_of_images": frames, "image_size_x": width, "image_size_y": height}
	return v2("start", series, append([]fields{usual}, more...)...)
}

func imageWith(series, number int, data fields) [][]byte {
	return v2("image", series, fields{"image_id": number, "data": data})
}

// frameOf returns a 16-bit image whose ramp starts at its number.
func frameOf(series, number int) [][]byte {
	return imageWith(series, number, fields{"a": shuffled(number, 2)})
}

func endOf(series int) [][]byte { return v2("end", series) }

func texts(parts ...string) (message [][]byte) {
	for _, part := range parts {
		message = append(message, []byte(part))
	}
	return message
}

// A bench is a detector and a source that is connected to it.
type bench struct {
	*testing.T
	detector *zmq.Socket
	source   *Source

	closesWith error

	series  []*frame.Series
	mutex   sync.Mutex
	notices []string
}

func newBench(t *testing.T, options Options) *bench {
	t.Helper()
	b := &bench{T: t}
	var err error
	if b.detector, err = zmq.Listen(zmq.Push, "0", zmq.Options{Queue: 10000, Wait: 20 * time.Second}); err != nil {
		t.Fatal(err)
	}
	options.Notify = func(notice string) {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		b.notices = append(b.notices, notice)
	}
	if b.source, err = Dial(b.detector.Address(), options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(b.source.Close(), b.detector.Close(0)); !errors.Is(err, b.closesWith) {
			t.Errorf("closing gave %v, want %v", err, b.closesWith)
		}
		if held := b.source.receiver.budget.held.Load(); held != 0 {
			t.Errorf("%d bytes of messages were never freed", held)
		}
	})
	return b
}

// overOneAndSeveral runs a test with each number of connections.
func overOneAndSeveral(t *testing.T, test func(t *testing.T, connections int)) {
	for _, connections := range []int{1, 5} {
		t.Run(fmt.Sprint(connections), func(t *testing.T) { test(t, connections) })
	}
}

func (b *bench) send(all ...[][]byte) {
	b.Helper()
	for _, parts := range all {
		if err := b.detector.SendBytes(parts...); err != nil {
			b.Fatal(err)
		}
	}
}

func (b *bench) await(what string, condition func() bool) {
	b.Helper()
	for deadline := time.Now().Add(20 * time.Second); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("waited in vain for %s", what)
		}
	}
}

func (b *bench) noticed(text string) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return strings.Contains(strings.Join(b.notices, "\n"), text)
}

// read describes each frame until the end of the stream, or until it has as many as asked for.
func (b *bench) read(most int) (lines []string) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), 20*time.Second)
	defer cancel()
	for len(lines) < most {
		batch, err := b.source.Next(ctx, 3*width*height)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			b.Fatalf("%v, after %q", err, lines)
		}
		if series := batch.Image.Meta.(*frame.Meta).Series; !slices.Contains(b.series, series) {
			b.series = append(b.series, series)
		}
		lines = append(lines, describe(batch)...)
	}
	return lines
}

func (b *bench) expect(want ...string) {
	b.Helper()
	if got := b.read(len(want) + 1); !slices.Equal(got, want) {
		b.Errorf("got  %q\nwant %q", got, want)
	}
}

func (b *bench) expectSkipped(want Skipped) {
	b.Helper()
	if got := b.source.Skipped(); got != want {
		b.Errorf("skipped %+v, want %+v", got, want)
	}
}

// describe gives "SERIES/CHANNEL/FRAME" and then the frame's fate, or its type and the start of its ramp.
func describe(batch *messages.Batch) (lines []string) {
	meta := batch.Image.Meta.(*frame.Meta)
	errs := slices.Repeat([]error{batch.Err}, batch.Image.Frames)
	var buffer []byte
	if batch.Err == nil {
		defer batch.Done()
		buffer = make([]byte, batch.Image.Bytes())
		copy(errs, batch.Fill(buffer))
	}
	for i, err := range errs {
		var fate string
		switch {
		case errors.Is(err, ErrNotAnalysed):
			fate = "not analysed"
		case errors.Is(err, messages.ErrMissing):
			fate = "missing"
		case errors.Is(err, messages.ErrDamaged):
			fate = "damaged"
		default:
			fate = fmt.Sprintf("%v %s", batch.Image.Sample, rampStart(&meta.Index, i, buffer))
		}
		lines = append(lines, fmt.Sprintf("%s/%s/%d %s", meta.Series.Name, meta.Series.Channel, batch.First+i, fate))
	}
	return lines
}

func rampStart(index *preprocess.Index, position int, buffer []byte) string {
	place := index.Frames()[position]
	pixels := make([]byte, index.Pixels*index.PixelBytes)
	if place.Encoding == preprocess.Plain {
		copy(pixels, buffer[place.Offset:])
	} else {
		chunk := buffer[index.Words[place.Starts]-12 : int(place.Offset)+index.Pixels%8*index.PixelBytes]
		if err := bitshuffle.Decode(pixels, chunk, index.PixelBytes, bitshuffle.LZ4, 0); err != nil {
			return err.Error()
		}
	}
	if !slices.Equal(pixels, ramp(int(pixels[0]), index.PixelBytes)) {
		return "is no ramp"
	}
	return fmt.Sprint(pixels[0])
}
