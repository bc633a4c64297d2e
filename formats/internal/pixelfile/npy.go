package pixelfile

import (
	"fmt"
	"io"
	"slices"

	"github.com/pixelbaton/baton/formats/frame"
	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/npy"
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
	h, err := npy.ReadHeader(a.file)
	if err != nil {
		return err
	}
	// Dimensions of 1 may lead the shape, and then one of planes.
	shape := append([]int{1}, h.Shape...)
	lead := len(shape) - 3
	if lead < 0 || slices.ContainsFunc(shape[:lead], func(length int) bool { return length != 1 }) {
		return fmt.Errorf("two or three dimensions of numbers or booleans are needed, and it holds %.120q", h.Text)
	}
	a.Element, a.start, a.bigEndian, a.Fortran = h.Element, h.Start, h.BigEndian, h.Fortran
	a.Planes, a.Height, a.Width = shape[lead], shape[lead+1], shape[lead+2]
	if min(a.Width, a.Height, a.Planes) < 1 || a.Width > frame.MaxPixels/a.Height || a.Planes > maxValues/(a.Width*a.Height) {
		return fmt.Errorf("its shape is %s, and an image must have 1 to %d pixels", npy.Tuple(h.Shape), frame.MaxPixels)
	}
	if want := a.start + int64(a.Planes*a.Height*a.Width*a.Bytes); size < want {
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
		if err := input.ReadAt(a.file, values, a.start+int64(first*a.Bytes)); err != nil {
			return a.refuse(err)
		}
		if a.bigEndian {
			a.Swap(values)
		}
		use(first, values)
	}
	return nil
}
