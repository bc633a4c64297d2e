package nxmx_test

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/nxmx"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/messages"
)

//go:embed testdata/layouts.py
var layouts string

func open(t *testing.T, name string, options nxmx.Options) *nxmx.Dataset {
	t.Helper()
	dataset, err := nxmx.Open(t.Context(), name, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dataset.Close() })
	return dataset
}

func rangeOf(t *testing.T, whole *nxmx.Dataset, first, end int) *nxmx.Dataset {
	t.Helper()
	part, err := whole.Range(first, end)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = part.Close() })
	return part
}

// read checks the status of each frame of a file, and the pixels of those that are there.
func read(t *testing.T, name, statuses string) []filetest.Frame {
	t.Helper()
	dataset := open(t, name, nxmx.Options{})
	frames := filetest.Drain(t, dataset, 1<<20)
	if got := filetest.Statuses(frames); got != statuses || dataset.Total() != len(frames) {
		t.Fatalf("%s: got %s of %d frames, want %s; the last error is %v", name, got, dataset.Total(), statuses, frames[len(frames)-1].Err)
	}
	filetest.Compare(t, frames, 0, name)
	return frames
}

func TestLayoutsEqualH5py(t *testing.T) {
	filetest.Fixtures(t, layouts)
	names, _ := filepath.Glob("*.h5")
	if len(names) < 120 {
		t.Fatalf("the script wrote only %d files", len(names))
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			want, _ := os.Stat(name + ".raw")
			for _, pixels := range []int{1, 4000, 1 << 24} {
				frames := fillAtOnce(t, open(t, name, nxmx.Options{}), pixels)
				for _, f := range frames {
					if f.Err != nil || strings.HasPrefix(name, "chunk_") && !f.Chunk {
						t.Fatalf("frame %d: compressed %v, error %v", f.Number, f.Chunk, f.Err)
					}
				}
				if got := len(frames) * len(frames[0].Pixels); int64(got) != want.Size() {
					t.Fatalf("got %d bytes, want %d", got, want.Size())
				}
				filetest.Compare(t, frames, 0, name)
			}
		})
	}
}

// fillAtOnce announces every batch, closes the data set, and only then fills them, all together.
func fillAtOnce(t *testing.T, dataset *nxmx.Dataset, pixels int) []filetest.Frame {
	var batches []*messages.Batch
	for count := 0; count < dataset.Total(); {
		batch, err := dataset.Next(t.Context(), pixels)
		if err != nil {
			t.Fatal(err)
		}
		batches, count = append(batches, batch), count+batch.Image.Frames
	}
	_ = dataset.Close()
	frames := make([][]filetest.Frame, len(batches))
	var group sync.WaitGroup
	for i, batch := range batches {
		group.Go(func() { frames[i] = filetest.Unpack(batch) })
	}
	group.Wait()
	return slices.Concat(frames...)
}

func TestCorpusEqualsManifest(t *testing.T) {
	text, err := os.ReadFile(filetest.Corpus(t, "manifest.json"))
	var manifest struct {
		Files []struct {
			File, Kind string
			Expected   struct {
				Dtype         string
				Rows, Columns int
				CRCs          []string `json:"raw_crc32"`
				Cases         []struct{ Limit int64 }
			}
		}
	}
	if err != nil || json.Unmarshal(text, &manifest) != nil {
		t.Fatal("cannot read the manifest: ", err)
	}
	checked := 0
	for _, entry := range manifest.Files {
		if entry.Kind != "h5data" && entry.Kind != "h5master" {
			continue
		}
		want := entry.Expected
		var crcs []string
		for _, f := range filetest.Drain(t, open(t, filetest.Corpus(t, entry.File), nxmx.Options{}), 1<<17) {
			if !f.Chunk || f.Image.Sample.String() != want.Dtype || f.Image.Width != want.Columns || f.Image.Height != want.Rows || f.Series.Limit != want.Cases[0].Limit {
				t.Errorf("%s: got %v with limit %d and error %v, want %+v", entry.File, f.Image, f.Series.Limit, f.Err, want)
			}
			crcs = append(crcs, fmt.Sprintf("%08x", crc32.ChecksumIEEE(f.Pixels)))
		}
		if checked += len(crcs); !slices.Equal(crcs, want.CRCs) {
			t.Errorf("%s: got %v, want %v", entry.File, crcs, want.CRCs)
		}
	}
	if checked != 17 {
		t.Errorf("checked %d frames, want 17", checked)
	}
}

func TestRealMasterWithoutData(t *testing.T) {
	dataset := open(t, filetest.Corpus(t, "masters_only/xrc_209_master.h5"), nxmx.Options{})
	frames := filetest.Drain(t, dataset, 1<<20)
	if got := filetest.Statuses(frames); got != strings.Repeat("m", 240) {
		t.Fatalf("got %s, want 240 missing", got)
	}
	filetest.Mentions(t, frames[239].Err, "xrc_209_000001.h5")
	want := frame.Geometry{
		Wavelength: 0.9762535307519975, Distance: 0.39122841671600006, PixelX: 7.5e-05, PixelY: 7.5e-05,
		BeamX: 1005.4534100738988, BeamY: 1050.7523981426666,
	}
	if series := dataset.Channels()[0]; series.Geometry != want || series.Limit != 46051 {
		t.Errorf("got %+v", series)
	}
}
