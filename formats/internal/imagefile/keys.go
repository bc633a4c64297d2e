package imagefile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// keys are the named values of a header, with the names in lower case.
type keys map[string]string

// readKeys reads the "name = value;" items of EDF and SMV. Of two with one name, the last counts.
func readKeys(text string) keys {
	found := keys{}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ';' || r == '\n' || r == '\r' }) {
		if name, value, ok := strings.Cut(item, "="); ok {
			found[strings.ToLower(strings.Trim(name, "{ \t\x00"))] = strings.Trim(value, " \t\x00")
		}
	}
	return found
}

// counts returns the whole numbers that some keys must have.
func (k keys) counts(names ...string) (values []uint64, first error) {
	values = make([]uint64, len(names))
	for i, name := range names {
		var err error
		if values[i], err = strconv.ParseUint(k[strings.ToLower(name)], 10, 60); err != nil {
			first = cmp.Or(first, fmt.Errorf("its header has no number for %s", name))
		}
	}
	return values, first
}

// word returns one of the words of a value, or "".
func (k keys) word(name string, index int) string {
	for word := range strings.FieldsSeq(k[name]) {
		if index--; index < 0 {
			return word
		}
	}
	return ""
}

// A pixelType is a size in bytes and a kind: u for unsigned, i for signed or f for float.
type pixelType struct {
	bytes int
	kind  byte
}

// setType looks up the name of a type, in any case.
func (h *Header) setType(name string, types map[string]pixelType) error {
	t, known := types[strings.ToLower(name)]
	if !known {
		return input.Limitation("the pixels are of type %.40q, and only %s can be processed", name, input.Samples)
	}
	h.Bytes, h.Signed, h.Float = t.bytes, t.kind == 'i', t.kind == 'f'
	return nil
}
