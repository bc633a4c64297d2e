package picture_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/messages"
)

var little = binary.LittleEndian

func load(name string) []byte { return must(os.ReadFile(fixture(name))) }

func store(t testing.TB, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// firstEntries returns the entries of a little-endian TIFF file's first directory, and the link to the next.
func firstEntries(file []byte) (entries, link []byte) {
	directory := file[little.Uint32(file[4:]):]
	size := 12 * int(little.Uint16(directory))
	return directory[2:][:size], directory[2+size:][:4]
}

// withTags gives some tags of the first page one value each.
func withTags(file []byte, tags map[uint16]uint32) []byte {
	const long = 4
	entries, _ := firstEntries(file)
	for entry := range slices.Chunk(entries, 12) {
		if value, ok := tags[little.Uint16(entry)]; ok {
			little.PutUint16(entry[2:], long)
			little.PutUint64(entry[4:], uint64(value)<<32|1)
		}
	}
	return file
}

func pngOfSize(side uint32, padding int) []byte {
	file := load("shallow4.png")
	binary.BigEndian.PutUint64(file[16:], uint64(side)<<32|uint64(side))
	binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
	return append(file, make([]byte, padding)...)
}

func npyOfShape(shape string) []byte {
	header := fmt.Sprintf("{'descr': '<u2', 'fortran_order': False, 'shape': %s}", shape)
	return append(little.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header+"12345678"...)
}

func TestAbsurdHeadersAreRefusedWithoutAllocating(t *testing.T) {
	const width, height, stripRows, tileWidth = 256, 257, 278, 322
	jpeg := load("grey.jpg")
	copy(jpeg[bytes.Index(jpeg, []byte{0xff, 0xc0})+5:], "\x7f\xff\x7f\xff")
	for _, c := range []struct {
		content []byte
		kind    error
		words   string
	}{
		{pngOfSize(1<<21, 0), messages.ErrDamaged, "a side must have 1 to 1048576"},
		{pngOfSize(20000, 0), messages.ErrDamaged, "claims 20000 rows"},
		{pngOfSize(24000, 3<<20), errors.ErrUnsupported, "limit of 2 GiB"},
		{jpeg, messages.ErrDamaged, "claims 32767 rows"},
		{withTags(load("white.tif"), map[uint16]uint32{width: 1 << 31}), messages.ErrDamaged, "a side must"},
		{withTags(load("white.tif"), map[uint16]uint32{width: 1 << 20}), messages.ErrDamaged, "in 798 bytes"},
		{withTags(load("palette.tif"), map[uint16]uint32{width: 1 << 20, height: 1 << 20, stripRows: 1 << 20}), messages.ErrDamaged, "claims 1048576 rows"},
		{withTags(load("rgb_tiles.tif"), map[uint16]uint32{tileWidth: 1 << 30}), messages.ErrDamaged, "claims tiles"},
		{npyOfShape("(1000000, 1000000)"), messages.ErrDamaged, "cut short"},
		{npyOfShape("(99999999999999999999999, 2)"), messages.ErrDamaged, "a side must"},
		{npyOfShape("(0, 5, 5)"), messages.ErrDamaged, "holds nothing"},
	} {
		path := store(t, c.content)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := picture.Read(path)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.words) || allocated > 1<<20 {
			t.Errorf("want %q: got %v, after allocating %d bytes", c.words, err, allocated)
		}
	}
}

func TestABadFileIsNamedAndTheNextIsRead(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe.png")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	flipped := load("planar_deflate_tiles.tif")
	flipped[len(flipped)-20] ^= 1
	cases := map[string]error{
		"none.tif": messages.ErrMissing, t.TempDir(): messages.ErrMissing, pipe: messages.ErrMissing,
		store(t, nil): messages.ErrDamaged, fixture("want.json"): messages.ErrDamaged, store(t, flipped): messages.ErrDamaged,
	}
	for _, name := range []string{"deep3.png", "rgb.jpg", "rgb_strips.tif", "zstd.tif", "rgb.npy", "fortran_stack.npy"} {
		cases[store(t, load(name)[:len(load(name))*3/4])] = messages.ErrDamaged
	}
	for _, path := range must(filepath.Glob(fixture("refused_*"))) {
		cases[path] = errors.ErrUnsupported
	}
	for path, kind := range cases {
		batches := batchesOf(t, path, fixture("grey.npy"))
		if _, err := fill(t.Context(), batches[0]); !errors.Is(err, kind) || !strings.Contains(err.Error(), path) || len(batches) != 2 || batches[1].Err != nil {
			t.Errorf("%s: want %v: got %v, and %d batches", path, kind, err, len(batches))
		}
	}
}

func TestStacksGoOnPastABadPageAndEndWhereTheFileDoes(t *testing.T) {
	const width = 256
	looped := load("white.tif")
	_, link := firstEntries(looped)
	copy(link, looped[4:8])
	imageJ := bytes.Replace(load("imagej.tif"), []byte("images=3\nslices=3"), []byte("images=999999999\n"), 1)
	for want, content := range map[string][]byte{
		"0 ok ok":                     withTags(load("pages.tif"), map[uint16]uint32{width: 0}),
		"ok":                          looped,
		"ok ok ok 3 and any after it": imageJ,
		"ok 1 and any after it":       npyOfShape("(999999999999, 2, 2, 1)"),
	} {
		var got []string
		for _, batch := range batchesOf(t, store(t, content)) {
			fate := "ok"
			if _, err := fill(t.Context(), batch); err != nil {
				_, page, _ := strings.Cut(err.Error(), "input, page ")
				fate, _, _ = strings.Cut(page, ":")
			}
			got = append(got, fate)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestAFileThatChangesIsDamaged(t *testing.T) {
	path := store(t, load("grey.npy"))
	batch := batchesOf(t, path)[0]
	if err := os.WriteFile(path, load("int64.npy"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := fill(t.Context(), batch); !errors.Is(err, messages.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

// fuzz holds that no content panics, and that a region of a page is that part of the whole.
func fuzz(f *testing.F, extension string) {
	for _, path := range must(filepath.Glob(fixture("*" + extension))) {
		f.Add(must(os.ReadFile(path)))
	}
	path := filepath.Join(f.TempDir(), "input")
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, batch := range batchesOf(t, path) {
			m := batch.Image
			if m.Bytes() > 1<<22 {
				continue
			}
			whole, err := fill(t.Context(), batch)
			if err != nil || batch.FillRegion == nil {
				continue
			}
			region := image.Rect(m.Width/3, m.Height/2, m.Width, m.Height)
			want := cut(m, whole, region)
			got := make([]byte, len(want))
			if err := batch.FillRegion(t.Context(), region, got); err != nil || !bytes.Equal(got, want) {
				t.Errorf("the region differs, with error %v", err)
			}
		}
	})
}

func FuzzTIFF(f *testing.F) { fuzz(f, ".tif") }
func FuzzNPY(f *testing.F)  { fuzz(f, ".npy") }
func FuzzPNG(f *testing.F)  { fuzz(f, ".png") }
func FuzzJPEG(f *testing.F) { fuzz(f, ".jpg") }
