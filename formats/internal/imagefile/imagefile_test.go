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
	"slices"
	"testing"

	"github.com/klauspost/compress/gzip"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/filetest"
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

// load reads the first image of a file with the given content.
func load(t *testing.T, content []byte) (Header, []byte, error) {
	name := filepath.Join(t.TempDir(), "frame")
	if err := os.WriteFile(name, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := Open(name, "")
	if err != nil {
		return Header{}, nil, err
	}
	defer file.Close()
	image, err := file.Image(0)
	if err != nil {
		return Header{}, nil, err
	}
	pixels := bytes.Repeat([]byte{0xA5}, image.Size())
	return image.Header, pixels, file.Decode(pixels, image)
}

func TestImagesEqualWhatTheirWritersWereGiven(t *testing.T) {
	var images map[string]string
	if err := json.Unmarshal(recorded(t, "want.json"), &images); err != nil || len(images) == 0 {
		t.Fatal(err)
	}
	for name, want := range images {
		h, pixels, err := load(t, recorded(t, name))
		kind := "uint"
		if h.Float {
			kind = "float"
		} else if h.Signed {
			kind = "int"
		}
		if got := fmt.Sprintf("%s%d (%d, %d) %08x", kind, 8*h.Bytes, h.Height, h.Width, crc32.ChecksumIEEE(pixels)); err != nil || got != want {
			t.Errorf("%s: got %s and %v, want %s", name, got, err, want)
		}
	}
}

func TestDetectorHeaders(t *testing.T) {
	pilatus := frame.Geometry{Wavelength: 1.542, Distance: 0.04, PixelX: 172e-6, PixelY: 172e-6, BeamX: 244, BeamY: 308.5}
	unplaced := pilatus
	unplaced.Distance = 0
	for _, c := range []struct {
		file, old, new string
		want           frame.Geometry
	}{
		{"int32.cbf", "", "", pilatus},
		{"pilatus.tif", "", "", pilatus},
		{"int32.cbf", "###CBF", "\uFEFF###CBF", pilatus},
		{"int32.cbf", "distance 0.04000 m", "distance: -40 mm", pilatus},
		{"int32.cbf", "# Count", "# Detector_2theta 0.0000 deg.\r\n# Count", pilatus},
		{"int32.cbf", "# Count", "# Detector_2theta -20.0000 deg.\r\n# Count", unplaced},
		{"int32.cbf", "0.04000 m", "NaN m", unplaced},
	} {
		h, _, err := load(t, bytes.Replace(recorded(t, c.file), []byte(c.old), []byte(c.new), 1))
		if err != nil || h.Geometry != c.want || h.Limit != 1302749 || !h.Detector {
			t.Errorf("%s with %q: got %+v and %v", c.file, c.new, h, err)
		}
	}
	if h, _, _ := load(t, recorded(t, "big_endian.tif")); h.Detector {
		t.Error("a plain TIFF file's negative pixels would be masked")
	}
}

// The differences are 127, -128, -32768 and 2³¹, each too large for the width before.
func TestDifferencesOfEachWidth(t *testing.T) {
	stored := []byte("\x7f" + "\x80\x80\xff" + "\x80\x00\x80\x00\x80\xff\xff" + "\x80\x00\x80\x00\x00\x00\x80\x00\x00\x00\x80\x00\x00\x00\x00")
	got := make([]uint32, 4)
	if err := addDifferences(got, stored); err != nil || !slices.Equal(got, []uint32{127, 1<<32 - 1, 1<<32 - 32769, 1<<31 - 32769}) {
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
	cbf, tiff := recorded(t, "int32.cbf"), recorded(t, "pilatus.tif")
	edited := func(old, new string) []byte { return bytes.Replace(cbf, []byte(old), []byte(new), 1) }
	flipped := func(content []byte, at int) []byte {
		content = slices.Clone(content)
		content[(at+len(content))%len(content)] ^= 1
		return content
	}
	var packedPages bytes.Buffer
	packer := gzip.NewWriter(&packedPages)
	if _, err := packer.Write(recorded(t, "pages.tif")); err != nil || packer.Close() != nil {
		t.Fatal(err)
	}
	for cause, content := range map[string][]byte{
		"neither a CBF nor a TIFF": []byte("<html>404 Not Found</html>"),
		"MD5":                      flipped(cbf, bytes.Index(cbf, []byte(binaryStart))+50),
		"1 to 268435456 pixels":    edited("Fastest-Dimension: 21", "Fastest-Dimension: 2100000000"),
		"399 pixels in 19 rows":    edited("Fastest-Dimension: 21", "Fastest-Dimension: 20"),
		"X-Binary-Size":            edited("X-Binary-Size:", "Size:"),
		"x-CBF_BYTE_OFFSET":        edited("x-CBF_BYTE_OFFSET", "x-CBF_PACKED"),
		"real":                     edited("signed 32-bit integer", "signed 32-bit real IEEE"),
		"gzip: invalid checksum":   flipped(recorded(t, "int32.cbf.gz"), -6),
		"bzip2":                    flipped(recorded(t, "int32.cbf.bz2"), 10),
		"zlib: invalid checksum":   flipped(recorded(t, "deflate_tiles.tif"), -1),
		"RGB":                      recorded(t, "rgb.tif"),
		"compression 7":            withTag(tiff, tagCompression, 7),
		"12 bits":                  withTag(tiff, tagBits, 12),
		"in 1596 bytes":            withTag(tiff, tagWidth, 10_000_000),
		"never written":            withTag(tiff, tagStripOffsets, 0),
		"unpack it first":          packedPages.Bytes(),
	} {
		_, _, err := load(t, content)
		if filetest.Mentions(t, err, "/frame: ", cause); !errors.Is(err, messages.ErrDamaged) {
			t.Errorf("%v is not damage", err)
		}
	}
}

func TestAFileCutAnywhereIsDamagedOrWhole(t *testing.T) {
	for _, name := range []string{"int32.cbf", "int32.cbf.gz", "int32.cbf.bz2", "strips.tif", "lzw.tif"} {
		content := recorded(t, name)
		_, want, _ := load(t, content)
		for size := 0; size < len(content); size += 37 {
			if _, got, err := load(t, content[:size]); !errors.Is(err, messages.ErrDamaged) && (err != nil || !bytes.Equal(got, want)) {
				t.Errorf("%s, cut at %d: got other pixels, or %v", name, size, err)
			}
		}
	}
}

// fuzz checks that an image which decodes writes every pixel.
func fuzz(f *testing.F, pattern string) {
	names, _ := filepath.Glob(filepath.Join("testdata", pattern))
	for _, name := range names {
		// Without its checksum, changed pixels reach the decoder.
		f.Add(bytes.Replace(recorded(f, filepath.Base(name)), []byte("Content-MD5"), []byte("Unchecked"), 1))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		image, err := parse(bytes.NewReader(content), 0)
		if err != nil || image.Size() > 1<<20 || image.end > int64(len(content)) {
			return
		}
		first, second := make([]byte, image.Size()), bytes.Repeat([]byte{0xFF}, image.Size())
		if image.decode(first, bytes.NewReader(content)) == nil && (image.decode(second, bytes.NewReader(content)) != nil || !bytes.Equal(first, second)) {
			t.Error("the pixels depend on what the buffer held")
		}
	})
}

func FuzzCBF(f *testing.F)  { fuzz(f, "*.cbf") }
func FuzzTIFF(f *testing.F) { fuzz(f, "*.tif") }
