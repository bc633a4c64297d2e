package picture_test

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/pixelbaton/baton/formats/picture"
	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func noise(width, height, channels int, sample messages.Sample) *picture.Picture {
	m := messages.Image{Sample: sample, Channels: channels, Width: width, Height: height, Region: image.Rect(0, 0, width, height), Frames: 1}
	p := &picture.Picture{Image: m, Pixels: make([]byte, m.Bytes()), Untagged: true}
	_, _ = rand.NewChaCha8([32]byte{byte(width), byte(channels), byte(sample)}).Read(p.Pixels)
	return p
}

func tileOf(p *picture.Picture, region image.Rectangle) *picture.Picture {
	tile := *p
	tile.Image.Region = region.Intersect(p.Image.Bounds())
	tile.Pixels = cut(p.Image, p.Pixels, tile.Image.Region)
	return &tile
}

func check(t testing.TB, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// writeInTiles puts tiles that overlap, from the last to the first, after a larger page that is dropped.
func writeInTiles(t *testing.T, name string, pages ...*picture.Picture) string {
	t.Helper()
	const side = 40
	path := filepath.Join(t.TempDir(), name)
	w := must(picture.Create(path, picture.Options{}))
	defer w.Abort()
	check(t, w.Put(noise(300, 200, 3, messages.Uint8)))
	w.DropPage()
	for _, p := range pages {
		for y := (p.Image.Height - 1) / side * side; y >= 0; y -= side {
			for x := (p.Image.Width - 1) / side * side; x >= 0; x -= side {
				check(t, w.Put(tileOf(p, image.Rect(x, y, x+side, y+side).Inset(-2))))
			}
		}
		check(t, w.EndPage())
	}
	check(t, w.Close(t.Context()))
	return path
}

func TestTilesMakeTheFileThatTheWholeDoes(t *testing.T) {
	p, _ := noisyRamp(96, 50, messages.Uint16)
	for _, format := range []picture.Format{picture.TIFF, picture.NPY, picture.PNG, picture.JPEG, picture.PPM} {
		if !bytes.Equal(must(os.ReadFile(writeInTiles(t, "a."+string(format), p))), encode(t, p, format).Bytes()) {
			t.Errorf("%s differs", format)
		}
	}
}

func TestGoReadsGreyAndAlpha(t *testing.T) {
	for channels := 1; channels <= 4; channels++ {
		for _, sample := range []messages.Sample{messages.Uint8, messages.Uint16} {
			p := noise(701, 800, channels, sample)
			want := must(p.ToImage())
			checkDecodes(t, png.Decode, encode(t, p, picture.PNG), want)
			if channels != 2 { // which x/image does not read
				checkDecodes(t, tiff.Decode, encode(t, p, picture.TIFF), want)
			}
		}
	}
	for _, size := range append(sizes, image.Pt(65535, 33)) {
		p := noise(size.X, size.Y, 1, messages.Uint8)
		var whole bytes.Buffer
		check(t, jpeg.Encode(&whole, &image.Gray{Pix: p.Pixels, Stride: size.X, Rect: p.Image.Region}, &jpeg.Options{Quality: 92}))
		checkDecodes(t, jpeg.Decode, encode(t, p, picture.JPEG), must(jpeg.Decode(&whole)))
	}
}

func TestNPYIsWhatNumPyWrites(t *testing.T) {
	for _, name := range []string{"grey.npy", "rgb.npy"} {
		if !bytes.Equal(encode(t, must(picture.Read(fixture(name))), picture.NPY).Bytes(), load(name)) {
			t.Errorf("%s differs", name)
		}
	}
}

func TestPythonReadsEveryKindOfStack(t *testing.T) {
	const script = `
import sys, zlib, numpy, tifffile
for name in sys.argv[1:]:
    for page in numpy.load(name) if name.endswith("npy") else [p.asarray() for p in tifffile.TiffFile(name).pages]:
        height, width, channels = numpy.atleast_3d(page).shape
        print(f"{width}x{height}x{channels} {page.dtype} {zlib.crc32(page.tobytes()):08x}")`
	var all []*picture.Picture
	var paths []string
	var want, ours strings.Builder
	add := func(name string, pages ...*picture.Picture) {
		paths = append(paths, writeInTiles(t, name, pages...))
		for _, p := range pages {
			fmt.Fprintf(&want, "%v %08x\n", p.Image, crc32.ChecksumIEEE(p.Pixels))
		}
	}
	for sample := messages.Uint8; sample <= messages.Float32; sample++ {
		for channels := 1; channels <= 4; channels++ {
			p := noise(3*int(sample), 45, channels, sample)
			p.Untagged = channels == 4
			all = append(all, p)
			add("a.npy", p, p, p)
		}
	}
	add("a.tif", all...)
	for _, batch := range batchesOf(t, paths...) {
		fmt.Fprintf(&ours, "%v %08x\n", batch.Image, crc32.ChecksumIEEE(must(fill(t.Context(), batch))))
	}
	if ours.String() != want.String() {
		t.Errorf("Open gives\n%s\nwant\n%s", &ours, &want)
	}
	if got := filetest.Python(t, ".", fmt.Sprintf("import sys\nsys.argv[1:] = %q.split('\\n')\n%s", strings.Join(paths, "\n"), script)); got != want.String() {
		t.Errorf("Python gives\n%s\nwant\n%s", got, &want)
	}
}

// The first page is sparse, as all its tiles go to one place.
func TestAFilePast4GiBIsBigTIFF(t *testing.T) {
	const side = 1 << 16
	path, tile, last := filepath.Join(t.TempDir(), "a.tif"), noise(side, 16, 1, messages.Uint8), noise(9, 7, 3, messages.Uint16)
	tile.Image.Height, last.Untagged = side, false
	w := must(picture.Create(path, picture.Options{}))
	for range side / 16 {
		check(t, w.Put(tile))
	}
	check(t, w.EndPage(), w.Put(last), w.Close(t.Context()))
	file, head := must(os.Open(path)), make([]byte, 4)
	_, err := io.ReadFull(file, head)
	check(t, err, file.Close())
	if batches := batchesOf(t, path); string(head) != "II+\x00" || len(batches) != 2 || !bytes.Equal(must(fill(t.Context(), batches[1])), last.Pixels) {
		t.Errorf("got %q and %d pages", head, len(batches))
	}
}

func TestTagsFollowTheKindOfPicture(t *testing.T) {
	for format, profile := range map[picture.Format]string{picture.PNG: "iCCP", picture.JPEG: "acsp", picture.TIFF: "acsp"} {
		for _, c := range []struct {
			channels                int
			untagged, profile, exif bool
		}{{3, false, true, true}, {3, true, false, false}, {1, false, false, true}} {
			p := noise(4, 4, c.channels, messages.Uint8)
			p.Untagged = c.untagged
			if file := encode(t, p, format).String(); strings.Contains(file, profile) != c.profile || strings.Contains(file, "Baton") != c.exif {
				t.Errorf("%s: want %+v", format, c)
			}
		}
	}
}

func TestLabelsThatFitBecomeADeepPNG(t *testing.T) {
	p := noise(2, 1, 1, messages.Int32)
	p.Pixels = kernels.AsBytes([]int32{258, 65535})
	checkDecodes(t, png.Decode, encode(t, p, picture.PNG), &image.Gray16{Pix: []byte{1, 2, 255, 255}, Stride: 4, Rect: p.Image.Region})
}

func TestWhatAFormatCannotHoldIsRefusedAtOnce(t *testing.T) {
	grey := noise(5, 5, 1, messages.Uint8)
	corner := func(side int) *picture.Picture {
		tile := *grey
		tile.Image.Width, tile.Image.Height = side, side
		return &tile
	}
	for _, c := range []struct {
		name, words string
		pages       []*picture.Picture
	}{
		{"a.png", "not grey of float32; write .tif or .npy", []*picture.Picture{noise(5, 5, 1, messages.Float32)}},
		{"a.png", "does not fit uint16; write .tif or .npy", []*picture.Picture{noise(5, 5, 1, messages.Int16)}},
		{"a.jpg", "not RGBA of uint8; write .png", []*picture.Picture{noise(5, 5, 4, messages.Uint8)}},
		{"a.jpg", "not RGB of uint16", []*picture.Picture{noise(5, 5, 3, messages.Uint16)}},
		{"a.ppm", "not grey of uint8", []*picture.Picture{grey}},
		{"a.png", "one page; write .tif or .npy", []*picture.Picture{grey, grey}},
		{"a.png", "2 GiB; write .tif or .npy", []*picture.Picture{corner(50000)}},
		{"a.tif", "limit of 1048576", []*picture.Picture{corner(1 << 40)}},
		{"a.tif", "outside its page", []*picture.Picture{corner(4)}},
		{"a.tif", "1 to 4 channels", []*picture.Picture{noise(5, 5, 5, messages.Uint8)}},
		{"a.npy", "must be alike", []*picture.Picture{grey, noise(6, 5, 1, messages.Uint8)}},
	} {
		folder := t.TempDir()
		w := must(picture.Create(filepath.Join(folder, c.name), picture.Options{}))
		var err error
		for _, page := range c.pages {
			check(t, err, w.EndPage())
			err = w.Put(page)
		}
		if w.Abort(); err == nil || !strings.Contains(err.Error(), c.words) || len(must(os.ReadDir(folder))) > 0 {
			t.Errorf("want %q and no file: got %v", c.words, err)
		}
	}
}

func TestCloseLeavesNothingButAWholeFile(t *testing.T) {
	folder, p := t.TempDir(), noise(5, 5, 1, messages.Uint8)
	path := filepath.Join(folder, "a.tif")
	create := func() *picture.Writer { return must(picture.Create(path, picture.Options{})) }
	empty, partial := create(), create()
	check(t, empty.Close(t.Context()), partial.Put(tileOf(p, image.Rect(0, 0, 5, 4))))
	if err := partial.Close(t.Context()); err == nil || len(must(os.ReadDir(folder))) > 0 {
		t.Errorf("a page with a gap gave %v, or a file", err)
	}
	first, second := create(), create()
	check(t, first.Put(p), second.Put(p), first.Close(t.Context()))
	first.Abort()
	_, early := picture.Create(path, picture.Options{})
	if late := second.Close(t.Context()); !errors.Is(early, fs.ErrExist) || !errors.Is(late, fs.ErrExist) || len(must(os.ReadDir(folder))) != 1 {
		t.Errorf("a file in the way gave %v and %v", early, late)
	}
	if err := first.Put(p); !errors.Is(err, fs.ErrClosed) {
		t.Errorf("Put after Close gave %v", err)
	}
	if _, err := picture.Create(filepath.Join(folder, "none", "a.tif"), picture.Options{}); !errors.Is(err, syscall.ENOENT) || strings.Contains(err.Error(), ".part") {
		t.Errorf("a missing folder gave %v", err)
	}
}

func BenchmarkCopyInStrips(b *testing.B) {
	const side, rows = 4000, 32
	from, to := filepath.Join(b.TempDir(), "from.tif"), filepath.Join(b.TempDir(), "to.tif")
	check(b, noise(side, side, 3, messages.Uint8).Save(b.Context(), from, picture.Options{}))
	batch := batchesOf(b, from)[0]
	strip := &picture.Picture{Image: batch.Image, Pixels: make([]byte, 3*side*rows), Untagged: true}
	b.SetBytes(batch.Image.Bytes())
	b.ReportAllocs()
	for b.Loop() {
		w := must(picture.Create(to, picture.Options{Replace: true}))
		for y := 0; y < side; y += rows {
			strip.Image.Region = image.Rect(0, y, side, y+rows)
			check(b, batch.FillRegion(b.Context(), strip.Image.Region, strip.Pixels), w.Put(strip))
		}
		check(b, w.Close(b.Context()))
	}
}
