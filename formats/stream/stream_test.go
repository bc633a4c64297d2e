package stream

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pierrec/lz4/v4"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/internal/sys/zmq"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
)

func TestSeriesOfEachWidthReachOneReceiver(t *testing.T) {
	b := newBench(t, Options{Series: 3})
	for _, pixelBytes := range []int{1, 2, 4} {
		b.send(startOf(pixelBytes, 1), imageWith(pixelBytes, 0, fields{"a": shuffled(7, pixelBytes)}), endOf(pixelBytes))
	}
	b.expect("1/a/0 uint8 7", "2/a/0 uint16 7", "4/a/0 uint32 7")
}

func bareBlock(pixels []byte) []byte {
	block := make([]byte, lz4.CompressBlockBound(len(pixels)))
	n, _ := lz4.CompressBlock(pixels, block, nil)
	return block[:n]
}

func everyEncodingV2() (all [][][]byte) {
	pixels := ramp(9, 2)
	framed := binary.BigEndian.AppendUint64(nil, uint64(len(pixels)))
	framed = binary.BigEndian.AppendUint32(framed, uint32(len(pixels)))
	framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(bareBlock(pixels)))), bareBlock(pixels)...)
	for number, content := range []any{
		pixels,
		compressed("bslz4", 2, bitshuffle.Encode(pixels, 2, bitshuffle.LZ4, 512)),
		compressed("bszstd", 2, bitshuffle.Encode(pixels, 2, bitshuffle.Zstd, 0)),
		compressed("lz4", 0, framed),
	} {
		all = append(all, imageWith(1, number, fields{"a": grid(69, content)}))
	}
	return all
}

func TestEveryEncodingOfV2GivesTheSamePixels(t *testing.T) {
	b := newBench(t, Options{Series: 1})
	b.send(startOf(1, 4))
	b.send(everyEncodingV2()...)
	b.send(endOf(1))
	b.expect("1/a/0 uint16 9", "1/a/1 uint16 9", "1/a/2 uint16 9", "1/a/3 uint16 9")
}

// maskFlags rejects one pixel by the user bit, and labels pixel 0 as virtual, which rejects nothing.
func maskFlags(pixel int) []byte {
	flags := make([]byte, 4*width*height)
	flags[3], flags[4*pixel+1] = 0x80, 1
	return flags
}

func masksOnly(mask *frame.Mask, pixel int) bool {
	flags := make([]bool, width*height)
	flags[pixel] = true
	return mask != nil && bytes.Equal(mask.Table().Bytes(), frame.NewMask(width, height, flags).Table().Bytes())
}

func seriesV1() [][][]byte {
	const shape = `"shape":[101,43]`
	all := [][][]byte{texts(`{"htype":"dheader-1.0","series":5,"header_detail":"all"}`,
		`{"nimages":2,"ntrigger":2,"countrate_correction_count_cutoff":12440,"detector_distance":0.25,"wavelength":0.98,
		  "x_pixel_size":7.5e-5,"y_pixel_size":7.6e-5,"beam_center_x":50.5,"beam_center_y":20}`,
		`{"htype":"dflatfield-1.0","type":"float32",`+shape+`}`, "....",
		`{"htype":"dpixelmask-1.0","type":"uint32",`+shape+`}`, string(maskFlags(200)), "an appendix")}
	pixels := ramp(3, 2)
	for number, form := range [][2]string{
		{"<", string(pixels)}, {"lz4<", string(bareBlock(pixels))}, {"bs16-lz4<", string(bitshuffle.Encode(pixels, 2, bitshuffle.LZ4, 0))},
	} {
		all = append(all, texts(fmt.Sprintf(`{"htype":"dimage-1.0","series":5,"frame":%d}`, number),
			`{"htype":"dimage_d-1.0","type":"uint16","encoding":"`+form[0]+`",`+shape+`}`, form[1], `{"htype":"dconfig-1.0"}`))
	}
	return append(all, texts(`{"htype":"dseries_end-1.0","series":5}`))
}

func TestV1(t *testing.T) {
	b := newBench(t, Options{Series: 1})
	b.send(seriesV1()...)
	b.expect("5/default/0 uint16 3", "5/default/1 uint16 3", "5/default/2 uint16 3", "5/default/3 missing")
	want := frame.Geometry{Wavelength: 0.98, Distance: 0.25, PixelX: 7.5e-5, PixelY: 7.6e-5, BeamX: 50.5, BeamY: 20}
	if got := b.series[0]; got.Limit != 12440 || got.Geometry != want || !masksOnly(got.Mask, 200) {
		t.Errorf("the series is %+v", got)
	}
}

func TestEachChannelHasItsPixelsAndMask(t *testing.T) {
	b := newBench(t, Options{Series: 1})
	masks := fields{"a": grid(70, maskFlags(10)), "b": grid(70, compressed("bslz4", 4, bitshuffle.Encode(maskFlags(20), 4, bitshuffle.LZ4, 0)))}
	b.send(startOf(1, 4, fields{"channels": []string{"a", "b"}, "pixel_mask": masks}),
		imageWith(1, 0, fields{"a": shuffled(1, 2), "b": shuffled(2, 2)}), imageWith(1, 1, fields{"b": shuffled(3, 2)}), endOf(1))
	b.expect("1/a/0 uint16 1", "1/b/0 uint16 2", "1/a/1 missing", "1/b/1 uint16 3",
		"1/a/2 missing", "1/b/2 missing", "1/a/3 missing", "1/b/3 missing")
	if !masksOnly(b.series[0].Mask, 10) || !masksOnly(b.series[1].Mask, 20) {
		t.Error("the channels do not have their own masks")
	}
}

func TestALateImageIsCountedAndTheNextSeriesIsWhole(t *testing.T) {
	b := newBench(t, Options{Series: 2})
	b.send(startOf(1, 2), frameOf(1, 0), endOf(1), frameOf(1, 1), startOf(2, 2), frameOf(2, 0), frameOf(1, 1), frameOf(2, 1), endOf(2))
	b.expect("1/a/0 uint16 0", "1/a/1 missing", "2/a/0 uint16 0", "2/a/1 uint16 1")
	b.expectSkipped(Skipped{Strays: 2})
}

func TestAMaskThatCannotBeReadIsAWarning(t *testing.T) {
	for name, change := range map[string]fields{
		"placeholder": {"pixel_mask": fields{"a": []byte{0, 0, 0, 0}}},
		"no map":      {"pixel_mask": 7},
		"cut short":   {"pixel_mask": fields{"a": grid(70, maskFlags(1)[8:])}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, Options{Series: 1})
			b.send(startOf(1, 1, change, fields{"detector_translation": []float64{0.1, 0.1, -0.2}}), frameOf(1, 0), endOf(1))
			b.expect("1/a/0 uint16 0")
			if got := b.series[0]; got.Mask != nil || got.Geometry.Distance != 0.2 || !b.noticed("runs with no mask") {
				t.Errorf("series %+v, notices %q", got, b.notices)
			}
		})
	}
}

func TestSeriesJoinedInTheMiddleOrLeftOpen(t *testing.T) {
	b := newBench(t, Options{Series: 2, Timeout: time.Second})
	b.send(frameOf(1, 8), frameOf(1, 9), endOf(1), startOf(2, 2), frameOf(2, 0), startOf(3, 2), frameOf(3, 0))
	b.expect("2/a/0 uint16 0", "2/a/1 missing", "3/a/0 uint16 0", "3/a/1 missing")
	b.expectSkipped(Skipped{Strays: 3})
	if !b.noticed("closed by the start of series 3") || !b.noticed("closed after 1s of silence") {
		t.Errorf("notices %q", b.notices)
	}
}

func TestFramesComeOutInOrderAndAGapDoesNotHoldThemUp(t *testing.T) {
	b := newBench(t, Options{Series: 1})
	b.send(startOf(1, 5), frameOf(1, 1), frameOf(1, 1), frameOf(1, 0), frameOf(1, 3), imageWith(1, 1<<40, nil))
	want := []string{"1/a/0 uint16 0", "1/a/1 uint16 1", "1/a/2 missing", "1/a/3 uint16 3"}
	if got := b.read(4); !slices.Equal(got, want) {
		t.Errorf("before the end: %q", got)
	}
	b.send(frameOf(1, 2), frameOf(1, 4), endOf(1))
	b.expect("1/a/4 uint16 4")
	b.expectSkipped(Skipped{Strays: 3})
}

func TestBadMessagesAreSkippedAndBadFramesAreDamaged(t *testing.T) {
	b := newBench(t, Options{Series: 1, MaxMessage: 20000})
	chunk := bitshuffle.Encode(ramp(0, 2), 2, bitshuffle.LZ4, 0)
	b.send(startOf(1, 5), texts(""), texts("{"), texts("a", "b"), [][]byte{frameOf(1, 0)[0][:50]}, [][]byte{make([]byte, 30000)},
		v2("calibration", 1),
		imageWith(1, 0, fields{"a": grid(69, compressed("bslz4", 2, chunk[:len(chunk)/2]))}),
		imageWith(1, 1, fields{"a": grid(81, ramp(0, 4))}),
		imageWith(1, 2, fields{"a": grid(69, compressed("zip", 2, chunk))}),
		imageWith(1, 3, fields{"a": grid(69, ramp(0, 1))}),
		frameOf(1, 4), endOf(1))
	b.expect("1/a/0 damaged", "1/a/1 damaged", "1/a/2 damaged", "1/a/3 damaged", "1/a/4 uint16 4")
	b.expectSkipped(Skipped{Malformed: 4, Oversized: 1})
}

func TestTheStreamGoesOnAfterLibzmqHangsUp(t *testing.T) {
	b := newBench(t, Options{Series: 1, MaxMessage: 20000})
	b.send(startOf(1, 2), frameOf(1, 0), [][]byte{make([]byte, 50000)})
	b.await("the count", func() bool { return b.source.Skipped().Oversized == 1 })
	b.send(frameOf(1, 1), endOf(1))
	b.expect("1/a/0 uint16 0", "1/a/1 uint16 1")
}

func TestARestartedDetectorIsNoFault(t *testing.T) {
	overOneAndSeveral(t, func(t *testing.T, connections int) {
		b := newBench(t, Options{Connections: connections, Series: 2})
		b.send(startOf(1, 1), frameOf(1, 0), endOf(1))
		b.read(1)
		address := b.detector.Address()
		err := b.detector.Close(10 * time.Second)
		time.Sleep(2 * retryWait)
		if err == nil {
			b.detector, err = zmq.Listen(zmq.Push, address, zmq.Options{Wait: 20 * time.Second})
		}
		if err != nil {
			t.Fatal(err)
		}
		b.send(startOf(1, 1), frameOf(1, 0), endOf(1))
		b.expect("1/a/0 uint16 0")
		b.expectSkipped(Skipped{})
	})
}

func longSeries(frames int) (all [][][]byte, lines []string) {
	all = append(all, startOf(1, frames))
	for number := range frames {
		all = append(all, frameOf(1, number))
		lines = append(lines, fmt.Sprintf("1/a/%d uint16 %d", number, number))
	}
	return append(all, endOf(1)), lines
}

func TestSlowAnalysisLosesNothingAndMemoryStaysBounded(t *testing.T) {
	overOneAndSeveral(t, func(t *testing.T, connections int) {
		const backlog = 5 * messageOverhead
		b := newBench(t, Options{Connections: connections, Series: 1, Backlog: backlog})
		all, lines := longSeries(100)
		b.send(all...)
		room := &b.source.receiver.budget
		b.await("a full backlog", func() bool { return room.full(0) })
		time.Sleep(4 * heartbeat)
		if held := room.held.Load(); held > backlog+2*messageOverhead {
			t.Errorf("%d bytes are held", held)
		}
		b.expect(lines...)
	})
}

func TestForwardingNeverWaitsForAnalysis(t *testing.T) {
	b := newBench(t, Options{Series: 1, Backlog: 5 * messageOverhead, Forward: "0"})
	writer, err := zmq.Open(zmq.Pull, zmq.Options{Wait: 20 * time.Second})
	if err := errors.Join(err, writer.Connect(b.source.ForwardAddress())); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close(0) }()
	all, lines := longSeries(100)
	all = slices.Insert(all, 50, texts("not", "understood"))
	b.send(all...)
	for i, parts := range all {
		message, err := writer.Receive()
		if err != nil || !slices.EqualFunc(bytesOf(message), parts, bytes.Equal) {
			t.Fatalf("message %d was not passed on unchanged: %v", i, err)
		}
		message.Close()
	}
	for number := 5; number < len(lines); number++ {
		lines[number] = fmt.Sprintf("1/a/%d not analysed", number)
	}
	b.expect(lines...)
}

func TestClosingFreesWhatNobodyTook(t *testing.T) {
	b := newBench(t, Options{})
	b.send(startOf(1, 9), frameOf(1, 0), frameOf(1, 5), texts(""))
	b.await("the frames", func() bool { return b.source.Skipped().Malformed == 1 })
}

func TestEveryFrameHasItsSeriesIDAndLength(t *testing.T) {
	b := newBench(t, Options{Series: 4})
	departs := fields{"image_id": 2, "data": fields{"a": shuffled(2, 2)}, keyMask: nil}
	b.send(startOf(1, 4, fields{"series_unique_id": "x"}), frameOf(1, 0), v2("image", 1, departs), endOf(1))
	b.send(v2("start", 2, fields{"series_unique_id": "y", "number_of_images": 1}), endOf(2))
	b.send(startOf(3, 0, fields{"series_unique_id": strings.Repeat("z", 257)}), frameOf(3, 0), endOf(3))
	b.send(texts(`{"htype":"dheader-1.0","series":4}`, `{"nimages":2,"ntrigger":3}`), texts(`{"htype":"dseries_end-1.0","series":4}`))
	b.read(100)
	var got []string
	for _, series := range b.series {
		got = append(got, fmt.Sprintf("%s %q %d", series.Name, series.UniqueID, series.Announced))
	}
	if want := []string{`1 "x" 4`, `1 "x" 4`, `1 "x" 4`, `2 "y" 1`, `3 "" 0`, `4 "" 6`}; !slices.Equal(got, want) || !b.noticed("series_unique_id has more") {
		t.Errorf("got %q, and the notices %q", got, b.notices)
	}
}
