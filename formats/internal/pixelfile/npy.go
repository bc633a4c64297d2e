package pixelfile

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
)

// NPYMagic starts a .npy file.
const NPYMagic = "\x93NUMPY"

// The header is a Python dictionary. Dimensions of 1 may lead the shape, and then one of planes.
var (
	npyType    = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)([biuf])([1248])['"]`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\((?:\s*1L?\s*,)*(?:\s*(\d+)L?\s*,)?\s*(\d+)L?\s*,\s*(\d+)L?\s*,?\s*\)`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*True`)
)

// An NPY is the array in a .npy file.
type NPY struct {
	Name string
	input.Element
	Planes, Height, Width int

	// Fortran is set if the values run through the planes, and then down the columns.
	Fortran bool

	file      io.ReaderAt
	start     int64
	bigEndian bool
}

// ParseNPY reads the header of a file, and checks that the values are all there.
func ParseNPY(name string, file io.ReaderAt, size int64) (*NPY, error) {
	a := &NPY{Name: name, file: file}
	if err := a.parse(size); err != nil {
		return nil, a.refuse(err)
	}
	return a, nil
}

func (a *NPY) refuse(cause error) error { return fmt.Errorf("not usable: %s: %w", a.Name, cause) }

func (a *NPY) parse(size int64) error {
	const maxValues = 1 << 48
	header, start, err := npyHeader(a.file)
	if err != nil {
		return err
	}
	kind, shape := npyType.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if kind == nil || shape == nil || kind[2]+kind[3] == "f1" {
		return fmt.Errorf("two or three dimensions of numbers or booleans are needed, and it holds %.120q", header)
	}
	a.Element = input.Element{Bytes: int(kind[3][0] - '0'), Signed: kind[2] == "i", Float: kind[2] == "f"}
	a.start, a.bigEndian, a.Fortran = start, kind[1] == ">", npyFortran.MatchString(header)
	a.Planes, _ = strconv.Atoi(cmp.Or(shape[1], "1")) // the greatest int, if it is too large
	a.Height, _ = strconv.Atoi(shape[2])
	a.Width, _ = strconv.Atoi(shape[3])
	if min(a.Width, a.Height, a.Planes) < 1 || a.Width > frame.MaxPixels/a.Height || a.Planes > maxValues/(a.Width*a.Height) {
		return fmt.Errorf("its shape is %s, and an image must have 1 to %d pixels", shape[0][strings.Index(shape[0], "("):], frame.MaxPixels)
	}
	if want := start + int64(a.Planes*a.Height*a.Width*a.Bytes); size < want {
		return fmt.Errorf("it is cut short, at %d of %d bytes", size, want)
	}
	return nil
}

// Scan passes on the values, little-endian and in the file's order, many at a time with the number of the first.
func (a *NPY) Scan(use func(first int, values []byte)) error {
	const step = 1 << 16
	count := a.Planes * a.Height * a.Width
	buffer := make([]byte, min(step, count)*a.Bytes)
	for first := 0; first < count; first += step {
		values := buffer[:min(step, count-first)*a.Bytes]
		if n, err := a.file.ReadAt(values, a.start+int64(first*a.Bytes)); n < len(values) {
			return a.refuse(err)
		}
		if a.bigEndian {
			a.Swap(values)
		}
		use(first, values)
	}
	return nil
}

func npyHeader(file io.ReaderAt) (header string, end int64, err error) {
	const maxHeader = 1 << 16
	var lead [12]byte
	_, _ = file.ReadAt(lead[:], 0) // if that fails, so does the next read
	start, size := int64(10), int64(binary.LittleEndian.Uint16(lead[8:]))
	if major := lead[6]; major >= 2 {
		start, size = 12, int64(binary.LittleEndian.Uint32(lead[8:]))
	}
	text := make([]byte, min(size, maxHeader))
	if n, _ := file.ReadAt(text, start); int64(n) < size || size == 0 {
		return "", 0, errors.New("its header is broken")
	}
	return string(text), start + size, nil
}
