package raw_test

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pixelbaton/baton/formats/exif"
	"github.com/pixelbaton/baton/formats/raw"
	"github.com/pixelbaton/baton/internal/testkit/dngtest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func load(t *testing.T, path string) (*messages.Batch, *raw.Meta) {
	t.Helper()
	batch, err := raw.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return batch, batch.Image.Meta.(*raw.Meta)
}

func write(t *testing.T, dng dngtest.DNG) string {
	t.Helper()
	return dng.Write(t, filepath.Join(t.TempDir(), "photo.dng"))
}

// edited returns the path of a changed copy of a file.
func edited(t *testing.T, path string, edit func(data []byte) []byte) string {
	t.Helper()
	data, err := os.ReadFile(path)
	path = filepath.Join(t.TempDir(), filepath.Base(path))
	if err != nil || os.WriteFile(path, edit(data), 0o600) != nil {
		t.Fatal("cannot copy", path, err)
	}
	return path
}

func zero64kB(data []byte) []byte {
	clear(data[len(data)/2:][:64<<10])
	return data
}

func TestSamplesPatternAndBlackAreThoseWritten(t *testing.T) {
	for name, dng := range map[string]dngtest.DNG{
		"plain":           {Pattern: "RGGB"},
		"border":          {Pattern: "GRBG", Left: 10, Top: 4, Black: []int{500, 510, 520, 530}},
		"black of 4×4":    {Pattern: "BGGR", Black: []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}},
		"X-Trans":         {Pattern: dngtest.XTrans, Black: []int{256}},
		"X-Trans, border": {Pattern: dngtest.XTrans, Left: 12, Top: 6},
		"linear":          {Black: []int{100, 200, 300}, Left: 4, Top: 2},
	} {
		dng.Width, dng.Height = 120, 90
		batch, meta := load(t, write(t, dng))
		channels, period := dng.Channels(), meta.Pattern.Width
		if image := batch.Image; image.Width != 120 || image.Height != 90 || image.Channels != channels || period*period != len(dng.Pattern) {
			t.Fatalf("%s: image %v, pattern %v", name, image, meta.Pattern)
		}
		for i, sample := range kernels.View[uint16](batch.Data) {
			x, y, c := i/channels%120, i/channels/120, i%channels
			if sample != dng.Sample(x, y, c) || meta.Black.At(x, y, c) != float32(dng.BlackAt(x, y, c)) ||
				period > 0 && "RGB"[meta.Pattern.At(x, y)] != dng.Pattern[y%period*period+x%period] {
				t.Fatalf("%s: at %d,%d,%d: sample %d, black %v, pattern %v", name, x, y, c, sample, meta.Black, meta.Pattern)
			}
		}
		// A linear DNG's neutral is a share of each channel's own range.
		span := func(c int) float64 { return float64(dngtest.White - dng.BlackAt(0, 0, c)) }
		white := float32(dngtest.White)
		if channels == 3 {
			white += float32(slices.Min(dng.Black))
		}
		if b := meta.CameraBalance; meta.White != white || math.Abs(float64(b[0])-2*span(1)/span(0))+math.Abs(float64(b[2])-1.6*span(1)/span(2)) > 1e-5 {
			t.Errorf("%s: white %v, balance %v", name, meta.White, b)
		}
	}
}

func TestFactsAndOrientationAreThoseWritten(t *testing.T) {
	want := exif.Facts{
		Make: "Testing", Model: "Model 1", Lens: "Prime 35", Artist: "An Artist", Taken: time.Date(2021, 7, 4, 13, 14, 15, 0, time.UTC),
		ISO: 400, ExposureTime: float64(float32(0.004)), FNumber: float64(float32(2.8)), FocalLength: 35,
	}
	for orientation := 1; orientation <= 8; orientation++ {
		_, meta := load(t, write(t, dngtest.DNG{Width: 40, Height: 30, Pattern: "RGGB", Orientation: orientation}))
		if meta.Orientation != orientation || meta.Facts != want {
			t.Errorf("orientation %d: got %d and %+v", orientation, meta.Orientation, meta.Facts)
		}
	}
}

func TestPublicPhotosMatchTheirManifest(t *testing.T) {
	for name, want := range map[string][4]int{
		"canon-550d-colorchart.dng": {1734, 1156, 2056, 15000},
		"canon-g2.crw":              {2312, 1720, 32, 1023},
		"gopro-hero6-crop.dng":      {1800, 1200, 0, 16383},
	} {
		path := dngtest.Corpus(t, name)
		batch, meta := load(t, path)
		if got := [4]int{batch.Image.Width, batch.Image.Height, int(slices.Min(meta.Black.Values)), int(meta.White)}; got != want {
			t.Errorf("%s: width, height, black and white are %v, want %v", name, got, want)
		}
		if _, err := raw.Load(edited(t, path, zero64kB)); !errors.Is(err, messages.ErrDamaged) {
			t.Errorf("%s with 64 kB zeroed: %v", name, err)
		}
	}
}

func TestSourceNamesEachBadFileAndGoesOn(t *testing.T) {
	good := write(t, dngtest.DNG{Width: 600, Height: 400, Pattern: "RGGB", Black: []int{512}})
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	cases := []struct {
		path, says string
		is         error
	}{
		{edited(t, good, func(data []byte) []byte { clear(data[len(data)/2:]); return data }), "to 399 hold only zeros", messages.ErrDamaged},
		{edited(t, good, zero64kB), "only zeros", messages.ErrDamaged},
		{edited(t, good, func(data []byte) []byte { return data[:len(data)-100] }), "cut short", messages.ErrDamaged},
		{edited(t, good, func([]byte) []byte { return nil }), "empty", messages.ErrDamaged},
		{edited(t, good, func([]byte) []byte { return []byte(strings.Repeat("text ", 1000)) }), "not a raw", errors.ErrUnsupported},
		{good + ".absent", "no such file", messages.ErrMissing},
		{t.TempDir(), "folder", nil},
		{pipe, "not a regular file", nil},
		{good, "", nil},
	}
	var paths []string
	for _, c := range cases {
		paths = append(paths, c.path)
	}
	source, err := raw.Open(paths...)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		batch, err := source.Next(t.Context(), 0)
		if err != nil || batch.First != i || (batch.Err == nil) != (c.says == "") {
			t.Fatalf("file %d: %v, %+v", i, err, batch)
		}
		if err := batch.Err; err != nil {
			cause, named := strings.CutPrefix(err.Error(), c.path+": ")
			if !named || !strings.Contains(cause, c.says) || c.is != nil && !errors.Is(err, c.is) {
				t.Errorf("file %d: got %q, want %q and %v", i, err, c.says, c.is)
			}
		}
	}
	if _, err := source.Next(t.Context(), 0); !errors.Is(err, io.EOF) {
		t.Errorf("after the last file: %v", err)
	}
}

func TestABlackBandIsNoDamage(t *testing.T) {
	const rowBytes = 600 * 2
	load(t, edited(t, write(t, dngtest.DNG{Width: 600, Height: 400, Pattern: "RGGB"}), func(data []byte) []byte {
		clear(data[len(data)-200*rowBytes:][:50*rowBytes])
		return data
	}))
}

func TestSequenceChangesOnlyWithTheFile(t *testing.T) {
	path := write(t, dngtest.DNG{Width: 40, Height: 30, Pattern: "RGGB"})
	first, _ := load(t, path)
	again, _ := load(t, path)
	if err := os.Rename(write(t, dngtest.DNG{Width: 40, Height: 30, Pattern: "BGGR"}), path); err != nil {
		t.Fatal(err)
	}
	changed, _ := load(t, path)
	if first.Name != changed.Name || first.Sequence != again.Sequence || first.Sequence == changed.Sequence {
		t.Errorf("sequences %d, %d and, after a change, %d", first.Sequence, again.Sequence, changed.Sequence)
	}
}
