package preprocess_test

import (
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/internal/isa"
	"github.com/pixelbaton/baton/kernels/preprocess"
	"github.com/pixelbaton/baton/kernels/preprocess/internal/preprocesstest"
)

// BenchmarkHost times one core on each workload in the folder that BATON_FRAMES names. A workload
// is NAME.bslz4, a chunk; NAME.mask, a byte a pixel; and NAME.json, its shape and right result.
func BenchmarkHost(b *testing.B) {
	folder := os.Getenv("BATON_FRAMES")
	if folder == "" {
		b.Skip("BATON_FRAMES does not name a folder of workloads")
	}
	paths, err := filepath.Glob(filepath.Join(folder, "*.bslz4"))
	if err != nil || len(paths) == 0 {
		b.Fatalf("no workloads in %s: %v", folder, err)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(path, ".bslz4")
		b.Run(filepath.Base(name), func(b *testing.B) {
			frame := readHostWorkload(b, name)
			for _, mode := range []string{"pixels", "statistics", "plain"} {
				for _, set := range isa.Available() {
					b.Run(mode+"/"+set.String(), func(b *testing.B) { timeHost(b, frame, mode, set) })
				}
			}
		})
	}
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
		figures
		Width, Height int
		Type          string
		Saturation    int32
		CRC32         uint32
	}
	if err := json.Unmarshal(readWhole(b, name+".json"), &facts); err != nil {
		b.Fatal(err)
	}
	frame := &knownFrame{
		Rule:   preprocesstest.Rule{Type: typeNamed(b, facts.Type), Limit: facts.Saturation},
		pixels: facts.Width * facts.Height, chunk: readWhole(b, name+".bslz4"), want: facts.figures, crc32: facts.CRC32,
	}
	for _, masked := range readWhole(b, name+".mask") {
		frame.Masked = append(frame.Masked, masked != 0)
	}
	return frame
}

// figures are a frame's statistics as other programs wrote them down.
type figures struct {
	Masked, Error, Saturated uint32
	Min, Max                 int32
	Sum                      int64
}

// A knownFrame is a chunk whose right result comes from another program.
type knownFrame struct {
	preprocesstest.Rule
	pixels int
	chunk  []byte
	want   figures
	crc32  uint32
}

func (f *knownFrame) index(t testing.TB, index *preprocess.Index) {
	index.Reset(1, f.pixels, f.Type.Bytes)
	if err := index.SetChunk(0, 0, f.chunk); err != nil {
		t.Fatal(err)
	}
}

// call returns a launch on the chunk, or on its decoded pixels.
func (f *knownFrame) call(t testing.TB, plain bool) kernels.Call {
	index, data := new(preprocess.Index), f.chunk
	f.index(t, index)
	if plain {
		data = make([]byte, f.pixels*f.Type.Bytes)
		if err := bitshuffle.Decode(data, f.chunk, f.Type.Bytes, bitshuffle.LZ4, 0); err != nil {
			t.Fatal(err)
		}
		index.SetPlain(0, 0)
	}
	return kernels.Call{
		Params: &preprocess.Params{Index: index, Stride: (f.pixels + 63) &^ 63, Signed: f.Type.Signed, Limit: f.Limit},
		Buffers: [][]byte{
			preprocess.BufferData:    data,
			preprocess.BufferIndex:   index.Bytes(),
			preprocess.BufferMask:    preprocesstest.PackMask(f.Masked, f.pixels),
			preprocess.BufferPixels:  make([]byte, 4*f.pixels),
			preprocess.BufferRecords: kernels.BytesOf(new(preprocess.Record)),
		},
		Parallel: kernels.Serial,
	}
}

func (f *knownFrame) check(t testing.TB, buffers [][]byte) {
	t.Helper()
	record := kernels.View[preprocess.Record](buffers[preprocess.BufferRecords])[0]
	least, greatest, _ := record.Range()
	if got := (figures{record.Masked, record.Error, record.Saturated, least, greatest, record.Sum}); got != f.want || record.BadBlock != 0 {
		t.Errorf("got %+v with BadBlock %d, want %+v", got, record.BadBlock, f.want)
	}
	if pixels := buffers[preprocess.BufferPixels]; pixels != nil && crc32.ChecksumIEEE(pixels) != f.crc32 {
		t.Errorf("the pixels have CRC-32 %08x, want %08x", crc32.ChecksumIEEE(pixels), f.crc32)
	}
}

func typeNamed(t testing.TB, name string) preprocesstest.Type {
	i := slices.IndexFunc(preprocesstest.Types, func(kind preprocesstest.Type) bool { return kind.String() == name })
	if i < 0 {
		t.Fatalf("pixel type %q is unknown", name)
	}
	return preprocesstest.Types[i]
}

func readWhole(t testing.TB, path string) []byte {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}
