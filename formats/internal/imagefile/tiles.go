package imagefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zlib"
	"golang.org/x/image/tiff/lzw"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// The TIFF compressions.
const (
	uncompressed = 1
	lzwCoded     = 5
	deflated     = 8
	packBits     = 32773
	deflatedOld  = 32946
)

var compressions = []uint64{uncompressed, lzwCoded, deflated, packBits, deflatedOld}

// otherCompressions names those that are not read.
var otherCompressions = map[uint64]string{
	2: "CCITT", 3: "CCITT fax", 4: "CCITT fax", 6: "JPEG", 7: "JPEG", 33003: "JPEG 2000", 33005: "JPEG 2000", 34712: "JPEG 2000",
	34887: "LERC", 34892: "JPEG", 34925: "LZMA", 34926: "zstd", 50000: "zstd", 50001: "WebP", 50002: "JPEG XL", 52546: "JPEG XL",
	65000: "EER", 65001: "EER", 65002: "EER",
}

// A tiling is how a TIFF page stores its pixels.
type tiling struct {
	*Header
	width, height, bits int
	offsets, sizes      []uint64
	compression         uint64
	swap, differenced   bool

	// byPlanes is set for the predictor of floats.
	byPlanes bool
}

func (t *tiling) across() int { return (t.Width + t.width - 1) / t.width }

func (t *tiling) decode(dst []byte, content io.ReaderAt) error {
	for i, offset := range t.offsets {
		if offset == 0 || t.sizes[i] == 0 {
			return fmt.Errorf("tile or strip %d was never written", i)
		}
		x, y := i%t.across()*t.width, i/t.across()*t.height
		stored := io.NewSectionReader(content, int64(offset), int64(t.sizes[i]))
		if err := t.decodeTile(dst[(y*t.Width+x)*t.Bytes:], stored, min(t.width, t.Width-x), min(t.height, t.Height-y)); err != nil {
			return err
		}
	}
	return nil
}

// decodeTile writes the columns and rows of a tile that lie in the image.
func (t *tiling) decodeTile(window []byte, stored io.Reader, columns, rows int) error {
	storedPitch, pitch := (t.width*t.bits+7)/8, t.Width*t.Bytes
	inPlace := t.width == t.Width && t.bits > 1 && !t.byPlanes
	var tile []byte
	if inPlace {
		tile = window[:rows*pitch]
	} else {
		buffer := input.Borrow(rows * storedPitch)
		defer input.Recycle(buffer)
		tile = *buffer
	}
	if err := t.decompress(tile, stored); err != nil {
		return err
	}
	for row := range rows {
		from, to := tile[row*storedPitch:], window[row*pitch:][:columns*t.Bytes]
		if t.byPlanes {
			t.joinPlanes(to, from[:storedPitch])
			continue
		}
		if t.bits == 1 {
			for i := range to {
				to[i] = from[i/8] >> (7 - i%8) & 1
			}
		} else if !inPlace {
			copy(to, from)
		}
		t.finishRow(to)
	}
	return nil
}

// joinPlanes undoes the predictor of floats. In either byte order, a stored row is the differences between the
// bytes of a list: the highest byte of each pixel, then the next of each, and so on.
func (t *tiling) joinPlanes(row, stored []byte) {
	for i := 1; i < len(stored); i++ {
		stored[i] += stored[i-1]
	}
	for plane := range t.Bytes {
		for x, b := range stored[plane*t.width:][:len(row)/t.Bytes] {
			row[(x+1)*t.Bytes-1-plane] = b
		}
	}
}

func (t *tiling) finishRow(row []byte) {
	if t.swap {
		swapBytes(row, t.Bytes)
	}
	for at := t.Bytes; t.differenced && at < len(row); at += t.Bytes {
		carry := 0
		for i := at; i < at+t.Bytes; i++ {
			carry += int(row[i]) + int(row[i-t.Bytes])
			row[i], carry = byte(carry), carry>>8
		}
	}
}

func (t *tiling) decompress(dst []byte, stored io.Reader) (err error) {
	switch t.compression {
	case packBits:
		return unpackBits(dst, bufio.NewReader(stored))
	case lzwCoded:
		stored = lzw.NewReader(stored, lzw.MSB, 8)
	case deflated, deflatedOld:
		if stored, err = zlib.NewReader(stored); err != nil {
			return err
		}
		defer func() { // read on through any rows outside the image, to the checksum
			if err == nil {
				_, err = io.Copy(io.Discard, io.LimitReader(stored, int64(t.width*t.height*t.Bytes)))
			}
		}()
	}
	_, err = io.ReadFull(stored, dst)
	return err
}

// unpackBits reads runs, each led by a signed byte n: n+1 literal bytes, or one byte 1-n times.
func unpackBits(dst []byte, src *bufio.Reader) error {
	for len(dst) > 0 {
		lead, err := src.ReadByte()
		if err != nil {
			return err
		}
		n := int(int8(lead))
		if n == -128 {
			continue
		}
		length := max(n, -n) + 1
		if length > len(dst) {
			return errors.New("a PackBits run is longer than its strip")
		}
		given := length
		if n < 0 {
			given = 1
		}
		if _, err := io.ReadFull(src, dst[:given]); err != nil {
			return err
		}
		for i := given; i < length; i++ {
			dst[i] = dst[0]
		}
		dst = dst[length:]
	}
	return nil
}
