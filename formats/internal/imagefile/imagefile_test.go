package imagefile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/pixelbaton/baton/internal/testkit/filetest"
	"github.com/pixelbaton/baton/kernels"
	"github.com/pixelbaton/baton/messages"
)

func recorded(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// edit replaces each old text, which must be there, with the new one after it.
func edit(t testing.TB, content []byte, changes ...string) []byte {
	t.Helper()
	for change := range slices.Chunk(changes, 2) {
		if !bytes.Contains(content, []byte(change[0])) {
			t.Fatalf("the file has no %q", change[0])
		}
		content = bytes.Replace(content, []byte(change[0]), []byte(change[1]), 1)
	}
	return content
}

func gzipped(t testing.TB, content []byte) []byte {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	if _, err := packer.Write(content); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// A loaded is what a page gave.
type loaded struct {
	Header
	pixels []byte
	err    error
}

func (l loaded) String() string {
	if l.err != nil {
		return l.err.Error()
	}
	kind := "uint"
	if l.Float {
		kind = "float"
	} else if l.Signed {
		kind = "int"
	}
	return fmt.Sprintf("%s%d (%d, %d) %08x", kind, 8*l.Bytes, l.Height, l.Width, crc32.ChecksumIEEE(l.pixels))
}

// loadAll reads every page of a file with the given name and content.
func loadAll(t testing.TB, name string, content []byte) (pages []loaded) {
	name = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(name, "")
	if err != nil {
		return []loaded{{err: err}}
	}
	defer file.Close()
	for page := range file.Pages(Page{}) {
		image, err := file.Image(page)
		if err != nil {
			pages = append(pages, loaded{err: err})
			continue
		}
		pixels := bytes.Repeat([]byte{0xA5}, image.Size())
		pages = append(pages, loaded{image.Header, pixels, file.Decode(pixels, image)})
	}
	return pages
}

// load reads the first.
func load(t testing.TB, content []byte) loaded { return loadAll(t, "frame.cbf", content)[0] }

func readJSON(t *testing.T, name string, into any) {
	if err := json.Unmarshal(recorded(t, name), into); err != nil {
		t.Fatal(err)
	}
}

func TestImagesEqualWhatTheirWritersWereGiven(t *testing.T) {
	var images map[string]string
	readJSON(t, "want.json", &images)
	readJSON(t, "want_floats.json", &images)
	for name, want := range images {
		if got := load(t, recorded(t, name)).String(); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestEDFAndSMVEqualFabio(t *testing.T) {
	var files map[string][]string
	readJSON(t, "want_keyed.json", &files)
	for name, want := range files {
		if got := loadAll(t, "by content", recorded(t, name)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestUncompressedCBF(t *testing.T) {
	content := edit(t, recorded(t, "axes.cbf"), `conversions="x-CBF_BYTE_OFFSET"`, "", "signed 32", "unsigned 8",
		"X-Binary-Size-Fastest-Dimension: 7\n", "", "X-Binary-Size-Second-Dimension: 5\n", "")
	if got := load(t, content); got.err != nil || got.Width != 7 || !bytes.Equal(got.pixels, bytes.Repeat([]byte{1}, 35)) {
		t.Errorf("got %v: %v", got, got.pixels)
	}
}

// The differences are 127, -128, -32768 and 2³¹, each too large for the width before.
func TestDifferencesOfEachWidth(t *testing.T) {
	stored := []byte("\x7f" + "\x80\x80\xff" + "\x80\x00\x80\x00\x80\xff\xff" + "\x80\x00\x80\x00\x00\x00\x80\x00\x00\x00\x80\x00\x00\x00\x00")
	got := make([]uint32, 4)
	image := Image{Header: Header{Width: 4, Height: 1}, section: section{size: int64(len(stored)), byteOffsets: true}}
	image.Bytes = 4
	err := image.decodeSection(kernels.AsBytes(got), bytes.NewReader(stored))
	if err != nil || !slices.Equal(got, []uint32{127, 1<<32 - 1, 1<<32 - 32769, 1<<31 - 32769}) {
		t.Errorf("got %v and %v", got, err)
	}
}

// withTag changes a tag that holds one number, in a little-endian TIFF file.
func withTag(content []byte, tag uint16, value uint32) []byte {
	content = slices.Clone(content)
	entry := content[binary.LittleEndian.Uint32(content[4:])+2:]
	for binary.LittleEndian.Uint16(entry) != tag {
		entry = entry[12:]
	}
	binary.LittleEndian.PutUint32(entry[8:], value)
	return content
}

func TestBadFilesSayWhy(t *testing.T) {
	cbf, tiff, edf, smv := recorded(t, "int32.cbf"), recorded(t, "pilatus.tif"), recorded(t, "cube.edf"), recorded(t, "adsc.img")
	flipped := func(content []byte, at int) []byte {
		content = slices.Clone(content)
		content[(at+len(content))%len(content)] ^= 1
		return content
	}
	blocks := recorded(t, "compressed.edf")
	for cause, content := range map[string][]byte{
		"no CBF, TIFF, EDF or SMV": []byte("<html>404 Not Found</html>"),
		"starts with zeros":        make([]byte, 1000),
		"MD5":                      flipped(cbf, bytes.Index(cbf, []byte(binaryStart))+50),
		"1 to 268435456 pixels":    edit(t, cbf, "Fastest-Dimension: 21", "Fastest-Dimension: 2100000000"),
		"399 pixels in 19 rows":    edit(t, cbf, "Fastest-Dimension: 21", "Fastest-Dimension: 20"),
		"X-Binary-Size":            edit(t, cbf, "X-Binary-Size:", "Size:"),
		"gzip: invalid checksum":   flipped(recorded(t, "int32.cbf.gz"), -6),
		"invalid checksum":         flipped(blocks, 512+bytes.Index(blocks[512:], []byte("{\nByte"))-6),
		"bzip2":                    flipped(recorded(t, "int32.cbf.bz2"), 10),
		"zlib: invalid checksum":   flipped(recorded(t, "deflate_tiles.tif"), -1),
		"in 1596 bytes":            withTag(tiff, tagWidth, 10_000_000),
		"never written":            withTag(tiff, tagStripOffsets, 0),
		"no number for Dim_1":      edit(t, edf, "Dim_1 = 7", "Dim_1 = -7"),
		"no ByteOrder":             edit(t, edf, "LowByteFirst", "Middle"),
		"200 bytes for pixels":     edit(t, edf, "210", "200"),
		"does not end":             slices.Concat(edf[:100], make([]byte, maxHeader)),
		"no number for SIZE2":      edit(t, smv, "SIZE2", "SIZE"),
		"longer than the 12 bytes": edit(t, smv, "512", "12"),
	} {
		err := load(t, content).err
		if filetest.Mentions(t, err, "/frame.cbf: ", cause); !errors.Is(err, messages.ErrDamaged) {
			t.Errorf("%v is not damage", err)
		}
	}
}

func TestWhatIsNotReadIsNamed(t *testing.T) {
	cbf, tiff, edf, smv := recorded(t, "axes.cbf"), recorded(t, "pilatus.tif"), recorded(t, "cube.edf"), recorded(t, "adsc.img")
	starting := func(text string) []byte { return []byte(text + strings.Repeat("\x01\x02", 300)) }
	check := func(name, cause string, content []byte) {
		t.Helper()
		for _, content := range [][]byte{content, gzipped(t, content)} {
			err := loadAll(t, name, content)[0].err
			if filetest.Mentions(t, err, "unsupported: ", name, cause); !errors.Is(err, errors.ErrUnsupported) || errors.Is(err, messages.ErrDamaged) {
				t.Errorf("%v is of another kind", err)
			}
		}
	}
	for cause, content := range map[string][]byte{
		"packed_v2 compression": edit(t, cbf, "BYTE_OFFSET", "PACKED_V2", "Size: 35", "Size: 3", "X-Binary-Size-Fastest", "X"),
		"canonical":             edit(t, cbf, "BYTE_OFFSET", "CANONICAL"),
		"BASE64":                edit(t, cbf, ": BINARY", ": BASE64", binaryStart, ""),
		"64-bit floats":         edit(t, cbf, "32-bit integer", "64-bit real IEEE"),
		"three dimensions":      edit(t, cbf, "X-Binary-ID", "X-Binary-Size-Third-Dimension: 2\nX-Binary-ID"),
		"several arrays":        slices.Concat(cbf, cbf[bytes.Index(cbf, []byte(";\n"+binarySection)):]),
		"RGB":                   recorded(t, "rgb.tif"),
		"compression 7 (JPEG)":  withTag(tiff, tagCompression, 7),
		"12 bits":               withTag(tiff, tagBits, 12),
		"BYTE_OFFSET":           edit(t, edf, "Size", "Compression = BYTE_OFFSET; Size"),
		"another file, a.raw":   edit(t, edf, "Size", "EDF_BinaryFileName = a.raw; Size"),
		"FloatVAX32":            edit(t, edf, "Unsigned16", "FloatVAX32"),
		"R-AXIS compression":    edit(t, smv, "DIM", "RAXIS_COMPRESSION_RATIO=8;\nDIM"),
		"MAR345":                starting("\xd2\x04\x00\x00"),
		"Bruker":                starting("FORMAT :100"),
		"Rigaku R-AXIS":         starting("R-AXIS4"),
		"Oxford":                starting("OD SAPPHIRE  3.0"),
		"MRC":                   starting(strings.Repeat("\x07", 208) + "MAP "),
		"DigitalMicrograph":     starting("\x00\x00\x00\x04"),
		"PNG":                   []byte("\x89PNG\r\n\x1a\n"),
		"JPEG":                  starting("\xff\xd8\xff\xe0"),
		".npy":                  recorded(t, "mask.npy"),
		"HDF5":                  starting("\x89HDF\r\n\x1a\n"),
		"no format":             starting(`{"json": "a=b"}`),
	} {
		check("frame.img", cause, content)
	}
	check("frame.tif", "PNG", starting("\x89PNG"))
	check("frame.ge3", "GE", make([]byte, 9000))
}

func TestAFileCutAnywhereIsDamagedOrWhole(t *testing.T) {
	for _, name := range []string{
		"int32.cbf", "int32.cbf.gz", "int32.cbf.bz2", "strips.tif", "lzw.tif", "frames.edf", "frames.edf.gz", "compressed.edf", "general.edf", "adsc.img", "fit2d.msk",
	} {
		content := recorded(t, name)
		want := loadAll(t, name, content)
		for size := 0; size < len(content); size += 37 {
			for i, got := range loadAll(t, name, content[:size]) {
				if !errors.Is(got.err, messages.ErrDamaged) && (got.err != nil || !bytes.Equal(got.pixels, want[i].pixels)) {
					t.Errorf("%s, cut at %d: page %d has other pixels, or %v", name, size, i, got.err)
				}
			}
		}
	}
}

func TestABadFrameHidesNoneAfterIt(t *testing.T) {
	content := recorded(t, "frames.edf")
	want, got := loadAll(t, "a.edf", content), loadAll(t, "a.edf", edit(t, content, "UnsignedByte", "Quaternion16"))
	if len(got) != 4 || got[1].err == nil || fmt.Sprint(got[2:]) != fmt.Sprint(want[2:]) {
		t.Errorf("got %v", got)
	}
	if got := loadAll(t, "a.edf", append(content, "{\nDim_1 ="...)); len(got) != 5 || !errors.Is(got[4].err, messages.ErrDamaged) {
		t.Errorf("a header that is cut short gave %v", got)
	}
}

// fuzz checks that an image which decodes writes every pixel, and that a detector which is placed can be.
func fuzz(f *testing.F, pattern string) {
	names, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, name := range names {
		// Without its checksum, changed pixels reach the decoder.
		f.Add(bytes.Replace(recorded(f, filepath.Base(name)), []byte("Content-MD5"), []byte("Unchecked"), 1))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, pages := &File{content: bytes.NewReader(content), stamp: Stamp{Size: int64(len(content))}}, 0
		for page := range file.Pages(Page{}) {
			image, err := file.Image(page)
			if pages++; pages > 8 {
				break
			}
			if err != nil || image.Size() > 1<<20 {
				continue
			}
			if setup := image.Series.Setup; setup != nil && setup.Panels != nil && setup.Check(image.Width, image.Height) != nil {
				t.Errorf("the detector %+v cannot be", setup)
			}
			if again, _ := file.Image(page); !reflect.DeepEqual(image.Header, again.Header) {
				t.Errorf("the header %+v does not equal itself", image.Header)
			}
			first, second := make([]byte, image.Size()), bytes.Repeat([]byte{0xFF}, image.Size())
			if file.Decode(first, image) == nil && (file.Decode(second, image) != nil || !bytes.Equal(first, second)) {
				t.Error("the pixels depend on what the buffer held")
			}
		}
	})
}

func FuzzCBF(f *testing.F)   { fuzz(f, "*.cbf") }
func FuzzEDF(f *testing.F)   { fuzz(f, "*.edf") }
func FuzzSMV(f *testing.F)   { fuzz(f, "*.img") }
func FuzzFit2D(f *testing.F) { fuzz(f, "*.msk") }

func FuzzTIFF(f *testing.F) {
	f.Add(append(stackHeader("ImageJ=1.54\nimages=3\n", 2, 2, 0), make([]byte, 24)...))
	fuzz(f, "*.tif")
}

func BenchmarkHeader(b *testing.B) {
	for _, name := range []string{"int32.cbf", "axes.cbf", "pilatus.tif", "frames.edf", "adsc.img"} {
		content := bytes.NewReader(recorded(b, name))
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := parse(content, Page{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
