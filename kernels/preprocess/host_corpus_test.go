package preprocess_test

import (
	"cmp"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pixelbaton/baton/internal/isa"
	"github.com/pixelbaton/baton/internal/testkit/kerneltest"
	"github.com/pixelbaton/baton/internal/testkit/preprocesstest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/kernels/bitshuffle"
	"github.com/pixelbaton/baton/kernels/preprocess"
)

func TestHostGivesTheManifestsResults(t *testing.T) {
	for _, name := range []string{"eiger4m/bitshuffle.h5", "stream1/frame_sample", "stream2/image.cbor"} {
		t.Run(name, func(t *testing.T) {
			for _, frame := range readKnownFrames(t, name) {
				for _, plain := range []bool{false, true} {
					call := frame.call(t, plain)
					kerneltest.EachSet(t, func(t *testing.T, set isa.Set) {
						clear(call.Buffers[preprocess.BufferPixels])
						clear(call.Buffers[preprocess.BufferRecords])
						if err := preprocess.RunOnHostWith(set, call); err != nil {
							t.Fatal(err)
						}
						frame.check(t, call.Buffers)
					})
				}
			}
		})
	}
}

// readKnownFrames returns the one frame in a file of the corpus, with each of the manifest's cases.
func readKnownFrames(t *testing.T, name string) (frames []*knownFrame) {
	var expected struct {
		BlockBytes    int `json:"block_bytes"`
		ChunkBytes    int `json:"last_chunk_bytes"`
		Dtype         string
		Rows, Columns int
		Cases         []struct {
			Mask   string
			Limit  int32
			Frames [1]struct {
				knownFigures
				CRC32 string
			}
		}
	}
	kerneltest.Expected(t, name, &expected)
	kind, pixels := typeNamed(t, expected.Dtype), expected.Rows*expected.Columns
	chunks := kerneltest.FindChunks(kerneltest.Corpus(t, name), pixels*kind.Bytes, expected.BlockBytes)
	if len(chunks) != 1 || len(expected.Cases) == 0 {
		t.Fatalf("found %d chunks and %d cases", len(chunks), len(expected.Cases))
	}
	for _, c := range expected.Cases {
		checksum, err := strconv.ParseUint(c.Frames[0].CRC32, 16, 32)
		if err != nil {
			t.Fatal(err)
		}
		frame := &knownFrame{
			Rule:   preprocesstest.Rule{Type: kind, Limit: cmp.Or(c.Limit, kind.NoLimit())},
			pixels: pixels, chunk: kerneltest.Guarded(t, chunks[0][:expected.ChunkBytes]),
			want: c.Frames[0].knownFigures, crc32: uint32(checksum),
		}
		if strings.Contains(c.Mask, "index % 7 == 0") {
			frame.Masked = make([]bool, pixels)
			for i := 0; i < pixels; i += 7 {
				frame.Masked[i] = true
			}
		}
		frames = append(frames, frame)
	}
	return frames
}

// knownFigures are a frame's statistics as other programs wrote them down.
type knownFigures struct {
	Masked, Error, Saturated uint32
	Min, Max                 int32
	Sum                      int64
}

func figuresOf(record preprocess.Record) knownFigures {
	least, greatest, _ := record.Range()
	return knownFigures{record.Masked, record.Error, record.Saturated, least, greatest, record.Sum}
}

// A knownFrame is a chunk whose right result comes from another program.
type knownFrame struct {
	preprocesstest.Rule
	pixels int
	chunk  []byte
	want   knownFigures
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
	if got := figuresOf(record); got != f.want || record.BadBlock != 0 {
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
