package stream

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/messages"
)

// unpacked returns the frames that some messages give.
func unpacked(sent ...[][]byte) (frames []filetest.Frame) {
	f := newFeeder(Options{Backlog: DefaultBacklog})
	f.send(sent...)
	f.finish(io.EOF)
	for _, batch := range f.batches(len(sent) - 1) {
		frames = append(frames, filetest.Unpack(batch)...)
	}
	return frames
}

func TestFloatsOfBothVersionsArriveAsFloat32(t *testing.T) {
	wide, narrow := make([]float64, width*height), make([]float32, width*height)
	for i := range wide {
		wide[i], narrow[i] = float64(i)/8-100, float32(i)/8-100
	}
	wide[5], narrow[5] = 1e300, float32(math.Inf(1))
	want := kernels.AsBytes(narrow)
	for tag, pixels := range map[uint64][]byte{85: want, 86: kernels.AsBytes(wide)} {
		size := len(pixels) / len(wide)
		chunk := bitshuffle.Encode(pixels, size, bitshuffle.LZ4, 0)
		v1 := func(number int, encoding string, data []byte) [][]byte {
			return texts(fmt.Sprintf(`{"htype":"dimage-1.0","series":5,"frame":%d}`, number),
				fmt.Sprintf(`{"type":"float%d","encoding":"%s","shape":[101,43]}`, 8*size, encoding), string(data))
		}
		for _, frames := range [][]filetest.Frame{
			unpacked(startOf(1, 2), imageWith(1, 0, fields{"a": grid(tag, pixels)}), imageWith(1, 1, fields{"a": grid(tag, compressed("bslz4", size, chunk))})),
			unpacked(texts(`{"htype":"dheader-1.0","series":5}`), v1(0, "lz4<", bareBlock(pixels)), v1(1, fmt.Sprintf("bs%d-lz4<", 8*size), chunk)),
		} {
			if len(frames) != 2 {
				t.Fatalf("%d frames of %d-byte floats", len(frames), size)
			}
			for _, f := range frames {
				if f.Err != nil || f.Image.Sample != messages.Float32 || !bytes.Equal(f.Pixels, want) || f.Chunk != (size == 4 && f.Number == 1) {
					t.Errorf("frame %d of %d-byte floats is of %v, compressed: %t: %v", f.Number, size, f.Image.Sample, f.Chunk, f.Err)
				}
			}
		}
	}
}

func TestFloatsFromMemoryAreSentWithTheirDummy(t *testing.T) {
	dummy := frame.Dummy{Set: true, Value: -1, Tolerance: 0.1}
	format := frame.Format{Width: width, Height: height, Sample: messages.Float32, Series: frame.Series{Dummy: dummy}}
	sent := play(t, Outgoing{Channel: "a"}, nil, format.Series)[:1]
	batch := format.Batch(0, ramp(0, 4))
	buffer := make([]byte, batch.Image.Bytes())
	batch.Fill(buffer)
	message, err := Outgoing{Channel: "a"}.Image(0, batch.Image, buffer, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer message.Discard()
	if f := unpacked(sent[0], [][]byte{bytes.Clone(message.part.Bytes())})[0]; f.Image.Sample != messages.Float32 || !bytes.Equal(f.Pixels, ramp(0, 4)) || f.Series.Dummy != dummy {
		t.Errorf("got %v with the dummy %v: %v", f.Image.Sample, f.Series.Dummy, f.Err)
	}
}
