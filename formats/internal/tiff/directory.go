// Package tiff reads the directories of TIFF and BigTIFF files, and the samples in their strips and tiles.
// It is here because x/image/tiff has no signed, 32-bit or float samples, and reads only whole first pages.
package tiff

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// The tags of TIFF 6.0 that matter to a reader.
const (
	TagSubfile      = 254
	TagOldSubfile   = 255
	TagWidth        = 256
	TagHeight       = 257
	TagBits         = 258
	TagCompression  = 259
	TagPhotometric  = 262
	TagFillOrder    = 266
	TagDescription  = 270
	TagStripOffsets = 273
	TagChannels     = 277
	TagStripRows    = 278
	TagStripSizes   = 279
	TagPlanar       = 284
	TagPredictor    = 317
	TagPalette      = 320
	TagTileWidth    = 322
	TagTileHeight   = 323
	TagTileOffsets  = 324
	TagTileSizes    = 325
	TagExtraSamples = 338
	TagFormat       = 339
	TagJPEGTables   = 347

	TagNoData = 42113 // GDAL's
)

// The types of field whose elements take more than a byte.
const (
	typeShort          = 3
	typeLong           = 4
	typeRational       = 5
	typeSignedShort    = 8
	typeSignedLong     = 9
	typeSignedRational = 10
	typeFloat          = 11
	typeDouble         = 12
	typeDirectory      = 13
	typeLong8          = 16
	typeDirectory8     = 18
)

const maxTagBytes = 1 << 24

// Is reports whether a file that starts so is a TIFF file.
func Is(head []byte) bool {
	return len(head) >= 16 && slices.Contains([]string{"II*\x00", "MM\x00*", "II+\x00", "MM\x00+"}, string(head[:4]))
}

// A Directory is the tags of one page. After a failure its methods return defaults, and Err is set.
type Directory struct {
	// At is where the directory lies, and Next where the following one does, or 0.
	At, Next int64
	Err      error

	content io.ReaderAt
	order   binary.ByteOrder
	word    int // the size of an offset: 4, or 8 in BigTIFF
	entries map[uint64][]byte
}

// ReadDirectory reads the directory at an offset, or for 0 the first, of the file that starts with head.
func ReadDirectory(content io.ReaderAt, head []byte, offset int64) *Directory {
	d := &Directory{content: content, order: binary.LittleEndian, word: 4, entries: map[uint64][]byte{}}
	if head[0] == 'M' {
		d.order = binary.BigEndian
	}
	countBytes := uint64(2)
	if d.uint(head[2:4]) == '+' {
		d.word, countBytes = 8, 8
	}
	at, entryBytes := cmp.Or(uint64(offset), d.uint(head[d.word:2*d.word])), uint64(4+2*d.word)
	d.At = int64(at)
	count := min(d.uint(d.read(at, countBytes)), maxTagBytes)
	for entry := range slices.Chunk(d.read(at+countBytes, count*entryBytes), int(entryBytes)) {
		d.entries[d.uint(entry[:2])] = entry[2:]
	}
	d.Next = int64(d.uint(d.read(at+countBytes+count*entryBytes, uint64(d.word))))
	return d
}

func (d *Directory) uint(field []byte) (value uint64) {
	for i, b := range field {
		if d.order == binary.BigEndian {
			i = len(field) - 1 - i
		}
		value |= uint64(b) << (8 * i)
	}
	return value
}

func (d *Directory) read(offset, size uint64) []byte {
	const trusted = 1 << 12
	if d.Err == nil && (size > maxTagBytes || offset > math.MaxInt64/2) {
		d.Err = fmt.Errorf("its tags claim %d bytes at %d", size, offset)
	}
	if d.Err == nil && size > trusted { // allocate only for what is there
		d.Err = input.ReadAt(d.content, make([]byte, 1), int64(offset+size-1))
	}
	if d.Err != nil {
		return nil
	}
	data := make([]byte, size)
	if d.Err = input.ReadAt(d.content, data, int64(offset)); d.Err != nil {
		return nil
	}
	return data
}

// value returns the bytes of a tag, and the size of one of its elements.
func (d *Directory) value(tag uint64) (data []byte, elementBytes int) {
	entry := d.entries[tag]
	if entry == nil {
		return nil, 1
	}
	switch elementBytes = 1; d.uint(entry[:2]) {
	case typeShort, typeSignedShort:
		elementBytes = 2
	case typeLong, typeSignedLong, typeFloat, typeDirectory:
		elementBytes = 4
	case typeRational, typeSignedRational, typeDouble, typeLong8, typeDirectory8:
		elementBytes = 8
	}
	size, inline := min(d.uint(entry[2:2+d.word]), maxTagBytes+1)*uint64(elementBytes), entry[2+d.word:]
	if size <= uint64(d.word) {
		return inline[:size], elementBytes
	}
	return d.read(d.uint(inline), size), elementBytes
}

// Numbers returns the values of a tag.
func (d *Directory) Numbers(tag uint64) []uint64 {
	data, size := d.value(tag)
	values := make([]uint64, len(data)/size)
	for i := range values {
		values[i] = d.uint(data[i*size:][:size])
	}
	return values
}

// Number returns the first value of a tag.
func (d *Directory) Number(tag, otherwise uint64) uint64 {
	if data, size := d.value(tag); len(data) > 0 {
		return d.uint(data[:size])
	}
	return otherwise
}

// Floats returns the values of a tag of any numeric type. A fraction over zero is not finite.
func (d *Directory) Floats(tag uint64) (values []float64) {
	data, size := d.value(tag)
	for element := range slices.Chunk(data, size) {
		bits := d.uint(element)
		value := float64(bits)
		switch d.uint(d.entries[tag][:2]) {
		case typeSignedShort:
			value = float64(int16(bits))
		case typeSignedLong:
			value = float64(int32(bits))
		case typeRational:
			value = float64(d.uint(element[:4])) / float64(d.uint(element[4:]))
		case typeSignedRational:
			value = float64(int32(d.uint(element[:4]))) / float64(int32(d.uint(element[4:])))
		case typeFloat:
			value = float64(math.Float32frombits(uint32(bits)))
		case typeDouble:
			value = math.Float64frombits(bits)
		}
		values = append(values, value)
	}
	return values
}

// Numeric reports whether a tag's type is one that [Directory.Floats] knows.
func (d *Directory) Numeric(tag uint64) bool {
	const typeByte = 1
	entry := d.entries[tag]
	return entry != nil && slices.Contains([]uint64{
		typeByte, typeShort, typeLong, typeLong8, typeRational, typeSignedShort, typeSignedLong, typeSignedRational, typeFloat, typeDouble,
	}, d.uint(entry[:2]))
}

// Fractions returns the numerators and denominators of a tag, or nil if it has another type.
func (d *Directory) Fractions(tag uint64) (pairs [][2]int64) {
	entry := d.entries[tag]
	if entry == nil || d.uint(entry[:2]) != typeRational && d.uint(entry[:2]) != typeSignedRational {
		return nil
	}
	for element := range slices.Chunk(d.Bytes(tag), 8) {
		pair := [2]int64{int64(d.uint(element[:4])), int64(d.uint(element[4:]))}
		if d.uint(entry[:2]) == typeSignedRational {
			pair = [2]int64{int64(int32(pair[0])), int64(int32(pair[1]))}
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

// Count returns how many values a tag claims, without reading them.
func (d *Directory) Count(tag uint64) uint64 {
	if entry := d.entries[tag]; entry != nil {
		return d.uint(entry[2 : 2+d.word])
	}
	return 0
}

// Offset returns where the values of a tag lie, if they are too many for its entry.
func (d *Directory) Offset(tag uint64) int64 {
	if entry := d.entries[tag]; entry != nil {
		return int64(d.uint(entry[2+d.word:]))
	}
	return 0
}

// Order returns the file's byte order.
func (d *Directory) Order() binary.ByteOrder { return d.order }

// Bytes returns a tag's values as the file holds them.
func (d *Directory) Bytes(tag uint64) []byte {
	data, _ := d.value(tag)
	return data
}

// Text returns the text of a tag.
func (d *Directory) Text(tag uint64) string {
	data, _ := d.value(tag)
	return string(bytes.TrimRight(data, "\x00"))
}

// Texts returns every tag of text, since areaDetector has private ones.
func (d *Directory) Texts() (texts []string) {
	const ascii = 2
	scratch, left := *d, uint64(maxTagBytes) // a broken tag that is not needed spoils nothing
	for _, tag := range slices.Sorted(maps.Keys(d.entries)) {
		entry := d.entries[tag]
		if size := d.uint(entry[2 : 2+d.word]); d.uint(entry[:2]) == ascii && size <= left {
			scratch.Err, left = nil, left-size
			texts = append(texts, scratch.Text(tag))
		}
	}
	return texts
}
