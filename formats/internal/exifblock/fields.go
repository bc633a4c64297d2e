package exifblock

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/tiff"
	"github.com/pixelbaton/baton/internal/ifd"
)

// mostValues bounds a field that is copied. A JPEG file could hold no more.
const mostValues = math.MaxUint16

// having gives the directories that have a tag. A field that could not be read does not spoil the next.
func (s source) having(tag uint16) iter.Seq[*tiff.Directory] {
	return func(yield func(*tiff.Directory) bool) {
		for _, directory := range s {
			if directory.Err = nil; directory.Count(uint64(tag)) > 0 && !yield(directory) {
				return
			}
		}
	}
}

// text returns a field's string. Cameras fill those that are not set with blanks.
func (s source) text(tag uint16) string {
	for directory := range s.having(tag) {
		value, rest, _ := strings.Cut(directory.Text(uint64(tag)), "\x00")
		value = strings.TrimSpace(value)
		// The editor's copyright may follow the photographer's, and then ends the field.
		if rest = strings.TrimSpace(rest); tag == TagCopyright && rest != "" && !strings.Contains(rest, "\x00") {
			value = strings.TrimPrefix(value+"; "+rest, "; ")
		}
		if value != "" {
			return value
		}
	}
	return ""
}

// number returns a field's first value if that is positive, or else 0.
func (s source) number(tag uint16) float64 {
	for directory := range s.having(tag) {
		if directory.Count(uint64(tag)) > mostValues || !directory.Numeric(uint64(tag)) {
			continue
		}
		if values := directory.Floats(uint64(tag)); len(values) > 0 && values[0] > 0 && values[0] < math.MaxInt32 {
			return values[0]
		}
	}
	return 0
}

// fields returns those of a table that are sound.
func (s source) fields(forms map[uint16]form) ifd.Directory {
	fields := ifd.Directory{}
	for tag, form := range forms {
		field, ok := s.field(tag, form)
		if older, has := olderTags[tag]; has && !ok {
			field, ok = s.field(older, form)
		}
		if ok {
			fields[tag] = field
		}
	}
	return fields
}

func (s source) field(tag uint16, f form) (ifd.Field, bool) {
	for directory := range s.having(tag) {
		if count := directory.Count(uint64(tag)); count > mostValues || f.count > 0 && count != uint64(f.count) {
			continue
		}
		if field, ok := convert(directory, tag, f.kind); ok && directory.Err == nil {
			return field, true
		}
	}
	return ifd.Field{}, false
}

// convert gives a field the type that the standard asks for, which not every writer uses.
func convert(directory *tiff.Directory, tag uint16, to kind) (ifd.Field, bool) {
	switch to {
	case short, long:
		field, ok := integers(directory.Floats(uint64(tag)), to)
		return field, ok && directory.Numeric(uint64(tag))
	case fraction, signedFraction:
		field, ok := fractions(directory, uint64(tag), to == signedFraction)
		return field, ok && directory.Numeric(uint64(tag))
	}
	data := directory.Bytes(uint64(tag))
	if uint64(len(data)) != directory.Count(uint64(tag)) {
		return ifd.Field{}, false
	}
	switch to {
	case text:
		value := source{directory}.text(tag)
		return ifd.Text(value), strings.Trim(value, ": ") != "" // an unknown date keeps its colons
	case bytesKind:
		return ifd.Bytes(data...), true
	case comment:
		return commentOf(data, directory.Order())
	}
	return ifd.Blob(data), true
}

func integers(values []float64, to kind) (ifd.Field, bool) {
	var whole []int
	for _, value := range values {
		if value != math.Round(value) || value < 0 || value > math.MaxUint32 || to == short && value > math.MaxUint16 {
			return ifd.Field{}, false
		}
		whole = append(whole, int(value))
	}
	if to == long && len(whole) == 1 {
		return ifd.Long(whole[0]), true
	}
	return ifd.Shorts(whole...), to == short
}

func fractions(directory *tiff.Directory, tag uint64, signed bool) (ifd.Field, bool) {
	pairs := directory.Fractions(tag)
	if pairs == nil {
		for _, value := range directory.Floats(tag) {
			if !(math.Abs(value) < math.MaxInt32) {
				return ifd.Field{}, false
			}
			pairs = append(pairs, ifd.Fraction(value))
		}
	}
	for _, pair := range pairs {
		if signed && max(pair[0], pair[1]) > math.MaxInt32 || !signed && min(pair[0], pair[1]) < 0 {
			return ifd.Field{}, false
		}
	}
	return ifd.Fractions(signed, pairs...), true
}

// commentOf leaves out a blank comment, and turns UTF-16 to the byte order in which it is written.
func commentOf(data []byte, order binary.ByteOrder) (ifd.Field, bool) {
	const unicode = "UNICODE\x00"
	if data = slices.Clone(data); order == big && bytes.HasPrefix(data, []byte(unicode)) {
		for pair := range slices.Chunk(data[len(unicode):], 2) {
			slices.Reverse(pair)
		}
	}
	return ifd.Blob(data), len(data) > len(unicode) && len(bytes.Trim(data[len(unicode):], "\x00 ")) > 0
}
