package imagefile

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pixelbaton/baton/messages"
)

const (
	tagWidth, tagHeight, tagBits, tagCompression   = 256, 257, 258, 259
	tagDescription, tagStripOffsets, tagStripSizes = 270, 273, 279
)

const stackStart = 256

// stackHeader is how ImageJ starts a stack of 16-bit images: big-endian, and with one strip.
func stackHeader(description string, width, height, next uint32) []byte {
	const ascii, long, textStart = 2, 4, 128
	header := []byte("MM\x00*\x00\x00\x00\x08\x00\x06")
	for _, entry := range [][4]uint32{
		{tagWidth, long, 1, width}, {tagHeight, long, 1, height}, {tagBits, long, 1, 16}, {tagDescription, ascii, uint32(len(description) + 1), textStart},
		{tagStripOffsets, long, 1, stackStart}, {tagStripSizes, long, 1, 2 * width * height},
	} {
		header, _ = binary.Append(header, binary.BigEndian, []uint32{entry[0]<<16 | entry[1], entry[2], entry[3]})
	}
	header = append(binary.BigEndian.AppendUint32(header, next), make([]byte, stackStart)...)[:stackStart]
	copy(header[textStart:], description)
	return header
}

func TestImageJStacks(t *testing.T) {
	const three = "ImageJ=1.54f\nimages=3\nslices=3\n"
	pixels := []byte{0, 1, 0, 2, 0, 3, 0, 4, 1, 5, 1, 6}
	for _, c := range []struct {
		description string
		next        uint32
		pixels      []byte
		want        []string
	}{
		{three, 0, pixels, []string{"\x01\x00\x02\x00", "\x03\x00\x04\x00", "\x05\x01\x06\x01"}},
		{three, stackStart + 12, pixels[:11], []string{"\x01\x00\x02\x00", "\x03\x00\x04\x00", "damaged"}},
		{three, 0, pixels[:4], []string{"\x01\x00\x02\x00"}}, // one image, saved with its stack's description
		{"Fiji\nimages=3\n", 0, pixels, []string{"\x01\x00\x02\x00"}},
	} {
		var got []string
		for _, page := range loadAll(t, "a.tif", append(stackHeader(c.description, 2, 1, c.next), c.pixels...)) {
			if errors.Is(page.err, messages.ErrDamaged) {
				page.pixels = []byte("damaged")
			}
			got = append(got, string(page.pixels))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAnImageJStackPast4GiB(t *testing.T) {
	const side, images, size = 512, 8200, 2 * 512 * 512
	name := filepath.Join(t.TempDir(), "sparse.tif")
	out, err := os.Create(name)
	if err != nil {
		t.Fatal(err)
	}
	_, err = out.Write(stackHeader("ImageJ=1.54f\nimages=8200\n", side, side, 0))
	if _, other := out.WriteAt([]byte{1, 2}, stackStart+images*size-2); errors.Join(err, other, out.Close()) != nil {
		t.Fatal(err, other)
	}
	file, err := Open(name, "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	pages, pixels := slices.Collect(file.Pages(Page{})), make([]byte, size)
	last, err := file.Image(pages[len(pages)-1])
	if err != nil || file.Decode(pixels, last) != nil || len(pages) != images || binary.LittleEndian.Uint16(pixels[size-2:]) != 0x0102 {
		t.Errorf("got %d pages that end in %v, and %v", len(pages), pixels[size-2:], err)
	}
}
