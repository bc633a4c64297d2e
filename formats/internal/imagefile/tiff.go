package imagefile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// TIFF is read here because x/image/tiff has no 32-bit or signed pixels, which detectors write.

// The tags of TIFF 6.0 that matter to an image of one channel.
const (
	tagWidth        = 256
	tagHeight       = 257
	tagBits         = 258
	tagCompression  = 259
	tagDescription  = 270
	tagStripOffsets = 273
	tagChannels     = 277
	tagStripRows    = 278
	tagStripSizes   = 279
	tagPredictor    = 317
	tagTileWidth    = 322
	tagTileHeight   = 323
	tagTileOffsets  = 324
	tagTileSizes    = 325
	tagFormat       = 339

	tagNoData = 42113 // GDAL's
)

const maxTagBytes = 1 << 24

func isTIFF(head []byte) bool {
	return len(head) >= 16 && slices.Contains([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, string(head[:4]))
}

// A directory is the tags of one page. After a failure its methods return defaults, and err is set.
type directory struct {
	content io.ReaderAt
	order   binary.ByteOrder
	word    int // the size of an offset: 4, or 8 in BigTIFF
	entries map[uint64][]byte
	at      int64
	next    int64
	err     error
}

func (d *directory) uint(field []byte) (value uint64) {
	for i, b := range field {
		if d.order == binary.BigEndian {
			i = len(field) - 1 - i
		}
		value |= uint64(b) << (8 * i)
	}
	return value
}

func (d *directory) read(offset, size uint64) []byte {
	if d.err == nil && (size > maxTagBytes || offset > math.MaxInt64/2) {
		d.err = fmt.Errorf("its tags claim %d bytes at %d", size, offset)
	}
	if d.err != nil {
		return nil
	}
	data := make([]byte, size)
	if n, err := d.content.ReadAt(data, int64(offset)); n < len(data) {
		d.err = err
		return nil
	}
	return data
}

func readDirectory(content io.ReaderAt, head []byte, page int64) *directory {
	d := &directory{content: content, order: binary.LittleEndian, word: 4, entries: map[uint64][]byte{}}
	if head[0] == 'M' {
		d.order = binary.BigEndian
	}
	countBytes := uint64(2)
	if d.uint(head[2:4]) == '+' {
		d.word, countBytes = 8, 8
	}
	at, entryBytes := cmp.Or(uint64(page), d.uint(head[d.word:2*d.word])), uint64(4+2*d.word)
	d.at = int64(at)
	count := min(d.uint(d.read(at, countBytes)), maxTagBytes)
	for entry := range slices.Chunk(d.read(at+countBytes, count*entryBytes), int(entryBytes)) {
		d.entries[d.uint(entry[:2])] = entry[2:]
	}
	d.next = int64(d.uint(d.read(at+countBytes+count*entryBytes, uint64(d.word))))
	return d
}

// value returns the bytes of a tag, and the size of one of its elements.
func (d *directory) value(tag uint64) (data []byte, elementBytes int) {
	const short, long, long8 = 3, 4, 16
	entry := d.entries[tag]
	if entry == nil {
		return nil, 1
	}
	switch elementBytes = 1; d.uint(entry[:2]) {
	case short:
		elementBytes = 2
	case long:
		elementBytes = 4
	case long8:
		elementBytes = 8
	}
	size, inline := min(d.uint(entry[2:2+d.word]), maxTagBytes+1)*uint64(elementBytes), entry[2+d.word:]
	if size <= uint64(d.word) {
		return inline[:size], elementBytes
	}
	return d.read(d.uint(inline), size), elementBytes
}

func (d *directory) numbers(tag uint64) (values []uint64) {
	for field := range slices.Chunk(d.value(tag)) {
		values = append(values, d.uint(field))
	}
	return values
}

func (d *directory) number(tag, otherwise uint64) uint64 {
	if values := d.numbers(tag); len(values) > 0 {
		return values[0]
	}
	return otherwise
}

func (d *directory) text(tag uint64) string {
	data, _ := d.value(tag)
	return string(bytes.TrimRight(data, "\x00"))
}

// texts returns every tag of text, since areaDetector has private ones.
func (d *directory) texts() (texts []string) {
	const ascii = 2
	scratch, left := *d, uint64(maxTagBytes) // a broken tag that is not needed spoils nothing
	for _, tag := range slices.Sorted(maps.Keys(d.entries)) {
		entry := d.entries[tag]
		if size := d.uint(entry[2 : 2+d.word]); d.uint(entry[:2]) == ascii && size <= left {
			scratch.err, left = nil, left-size
			texts = append(texts, scratch.text(tag))
		}
	}
	return texts
}

func (image *Image) parseTIFF(content io.ReaderAt, head []byte, page Page) error {
	const signed, float = 2, 3
	d := readDirectory(content, head, page.Offset)
	image.TIFF, image.next, image.texts = true, d.next, d.texts()
	image.Series.MaskNegative = image.readPilatus(d.text(tagDescription)).dectris() || slices.ContainsFunc(image.texts, input.HeaderMarksGapsNegative)
	if image.first == nil {
		image.first = &firstPage{maskNegative: image.Series.MaskNegative}
	}
	image.Series.MaskNegative = image.Series.MaskNegative || image.first.maskNegative
	width, height, bits, format := d.number(tagWidth, 0), d.number(tagHeight, 0), d.number(tagBits, 1), d.number(tagFormat, 1)
	if err := cmp.Or(d.err, image.setShape(width, height)); err != nil {
		return err
	}
	if channels := d.number(tagChannels, 1); channels != 1 {
		return unsupported("it is an RGB or other TIFF picture of %d channels, and only one count a pixel can be processed", channels)
	}
	if format > 4 {
		return unsupported("it is a TIFF file of complex pixels")
	}
	if !slices.Contains([]uint64{1, 8, 16, 32, 64}, bits) {
		return unsupported("it is a TIFF file whose pixels have %d bits", bits)
	}
	image.Bytes, image.Signed, image.Float = int(bits+7)/8, format == signed, format == float
	if image.Float && bits < 16 {
		return unsupported("it is a TIFF file whose floats have %d bits", bits)
	}
	if image.Float || image.Shot.Exposure == 0 {
		k := image.allKeys() // fabio and areaDetector write headers as text
		image.takeExposure(k)
		image.setFloatDummy(cmp.Or(input.SAXSDummy(k["dummy"], k["ddummy"]), input.ExactDummy(strings.TrimSpace(d.text(tagNoData)))))
	}
	t, err := d.tiling(&image.Header, int(bits))
	if err = cmp.Or(d.err, err); err != nil {
		return err
	}
	for i, offset := range t.offsets {
		image.end = max(image.end, int64(offset+t.sizes[i]))
	}
	if image.decode = t.decode; page.Offset != 0 {
		return nil
	}
	return image.asImageJStack(content, d, t, page.Index)
}

// tiling reads where the pixels lie. A strip is a tile as wide as the image.
func (d *directory) tiling(h *Header, bits int) (*tiling, error) {
	const horizontal, floating = 2, 3
	t := &tiling{Header: h, bits: bits, compression: d.number(tagCompression, uncompressed), swap: d.order == binary.BigEndian}
	width, height := uint64(h.Width), min(d.number(tagStripRows, math.MaxUint32), uint64(h.Height))
	t.offsets, t.sizes = d.numbers(tagStripOffsets), d.numbers(tagStripSizes)
	if d.entries[tagTileOffsets] != nil {
		width, height = d.number(tagTileWidth, 0), d.number(tagTileHeight, 0)
		t.offsets, t.sizes = d.numbers(tagTileOffsets), d.numbers(tagTileSizes)
	}
	if checkShape(width, height) != nil || width*height > 16*uint64(h.Width*h.Height)+1<<24 {
		return nil, fmt.Errorf("it claims tiles or strips of %d rows of %d pixels", height, width)
	}
	t.width, t.height = int(width), int(height)
	if !slices.Contains(compressions, t.compression) {
		return nil, unsupported("it is a TIFF file with compression %d (%s); deflate, LZW, PackBits and none can be read",
			t.compression, cmp.Or(otherCompressions[t.compression], "unknown"))
	}
	predictor := d.number(tagPredictor, 1)
	if t.differenced, t.byPlanes = predictor == horizontal, predictor == floating; predictor > floating || t.byPlanes && !h.Float {
		return nil, unsupported("it is a TIFF file of %v with predictor %d", h.Element, predictor)
	}
	count := t.across() * ((h.Height + t.height - 1) / t.height)
	if len(t.offsets) < count || len(t.sizes) < count {
		return nil, fmt.Errorf("it lists %d of its %d tiles or strips", min(len(t.offsets), len(t.sizes)), count)
	}
	if t.offsets = t.offsets[:count]; max(slices.Max(t.offsets), slices.Max(t.sizes)) > math.MaxInt64/2 {
		return nil, errors.New("its tiles or strips lie outside any file")
	}
	var stored uint64
	for _, size := range t.sizes[:count] {
		stored += min(size, math.MaxUint32)
	}
	if t.compression == uncompressed && stored < uint64(h.Width*h.Height*bits/8) {
		return nil, fmt.Errorf("it claims %d rows of %d pixels in %d bytes", h.Height, h.Width, stored)
	}
	return t, nil
}
