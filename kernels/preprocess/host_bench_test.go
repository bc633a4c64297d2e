package preprocess_test

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/internal/testkit/preprocesstest"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

// BenchmarkHost times one core: from a chunk to pixels and statistics, from a chunk to statistics
// alone, and from a plain frame. The walk over a chunk's blocks is included.
func BenchmarkHost(b *testing.B) {
	kerneltest.EachWorkload(b, func(b *testing.B, name string) {
		frame := readHostWorkload(b, name)
		for _, mode := range []string{"pixels", "statistics", "plain"} {
			for _, set := range isa.Available() {
				b.Run(mode+"/"+set.String(), func(b *testing.B) { timeHost(b, frame, mode, set) })
			}
		}
	})
}

func timeHost(b *testing.B, frame *knownFrame, mode string, set isa.Set) {
	call := frame.call(b, mode == "plain")
	if mode == "statistics" {
		call.Buffers[preprocess.BufferPixels] = nil
	}
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		if mode != "plain" {
			frame.index(b, call.Params.(*preprocess.Params).Index)
		}
		clear(call.Buffers[preprocess.BufferRecords])
		if err := preprocess.RunOnHostWith(set, call); err != nil {
			b.Fatal(err)
		}
		times = append(times, time.Since(start))
	}
	frame.check(b, call.Buffers)
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
}

func readHostWorkload(b *testing.B, name string) *knownFrame {
	var facts struct {
		knownFigures
		Width, Height int
		Type          string
		Saturation    int32
		CRC32         uint32
	}
	if err := json.Unmarshal(kerneltest.Read(b, name+".json"), &facts); err != nil {
		b.Fatal(err)
	}
	frame := &knownFrame{
		Rule:   preprocesstest.Rule{Type: typeNamed(b, facts.Type), Limit: facts.Saturation},
		pixels: facts.Width * facts.Height, chunk: kerneltest.Read(b, name+".bslz4"), want: facts.knownFigures, crc32: facts.CRC32,
	}
	for _, masked := range kerneltest.Read(b, name+".mask") {
		frame.Masked = append(frame.Masked, masked != 0)
	}
	return frame
}
