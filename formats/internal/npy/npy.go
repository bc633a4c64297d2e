// Package npy reads and writes the headers of NumPy's .npy files.
package npy

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
)

// Magic starts a .npy file.
const Magic = "\x93NUMPY"

// The header is a Python dictionary.
var (
	typeEntry    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([biu][1248]|f[248])['"]`)
	shapeEntry   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(((?:\s*\d+L?\s*,)*(?:\s*\d+L?)?)\s*\)`)
	fortranEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`)
	number       = regexp.MustCompile(`\d+`)
)

// A Header describes an array.
type Header struct {
	// Text is the header as it is stored, and Start where the values follow it.
	Text  string
	Start int64

	// Shape is empty unless the values are numbers or booleans. A length that no int holds is the greatest one.
	Shape []int
	input.Element
	Bool, BigEndian bool

	// Fortran is set if the first index runs fastest.
	Fortran bool
}

// ReadHeader reads the header of a file.
func ReadHeader(file io.ReaderAt) (*Header, error) {
	const maxHeader = 1 << 16
	var lead [12]byte
	_, _ = file.ReadAt(lead[:], 0) // if that fails, so does the next read
	start, size := int64(10), int64(binary.LittleEndian.Uint16(lead[8:]))
	if major := lead[6]; major >= 2 {
		start, size = 12, int64(binary.LittleEndian.Uint32(lead[8:]))
	}
	text := make([]byte, min(size, maxHeader))
	if n, _ := file.ReadAt(text, start); int64(n) < size || size == 0 {
		return nil, errors.New("its header is broken")
	}
	h := &Header{Text: string(text), Start: start + size, Fortran: fortranEntry.Match(text)}
	kind, shape := typeEntry.FindStringSubmatch(h.Text), shapeEntry.FindStringSubmatch(h.Text)
	if kind == nil || shape == nil {
		return h, nil
	}
	h.Element = input.Element{Bytes: int(kind[2][1] - '0'), Signed: kind[2][0] == 'i', Float: kind[2][0] == 'f'}
	h.Bool, h.BigEndian = kind[2] == "b1", kind[1] == ">"
	for _, digits := range number.FindAllString(shape[1], -1) {
		length, _ := strconv.Atoi(digits)
		h.Shape = append(h.Shape, length)
	}
	return h, nil
}

// Tuple spells a shape of two or more dimensions as Python does.
func Tuple(shape []int) string {
	return "(" + strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ") + ")"
}

// HeaderBytes is the size of every header that is written, so that a stack may grow behind it.
const HeaderBytes = 128

// EncodeHeader returns the header of a little-endian array of two to four dimensions, whose last index runs fastest.
func EncodeHeader(e input.Element, shape []int) []byte {
	order := '<'
	if e.Bytes == 1 {
		order = '|'
	}
	text := fmt.Sprintf("{'descr': '%c%c%d', 'fortran_order': False, 'shape': %s, }", order, e.String()[0], e.Bytes, Tuple(shape))
	const textBytes = HeaderBytes - len(Magic) - 4
	return fmt.Appendf(binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(textBytes)), "%-*s\n", textBytes-1, text)
}
