package picture

import (
	"fmt"
	"image"
	"io"
	"math"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/formats/internal/npy"
)

// An array is the pages of a .npy file.
type array struct {
	*npy.Header
	pages, height, width, channels int
}

type npyPager struct {
	array *array
	index int
}

func (p *npyPager) next(content io.ReaderAt, size int64) (d decoder, more bool, err error) {
	if p.array == nil {
		if p.array, err = parseArray(content); err != nil {
			return d, false, err
		}
	}
	a, index := p.array, p.index
	p.index++
	needed := index + 1
	if a.Fortran { // each page is spread over the whole file
		needed = a.pages
	}
	if held := (size - a.Start) / a.pageBytes(); held < int64(needed) {
		return d, false, fmt.Errorf("%w: it claims the shape %s of %v in %d bytes", input.ErrCutShort, npy.Tuple(a.Shape), a.Element, size)
	}
	return a.decoder(index), p.index < a.pages, nil
}

func parseArray(content io.ReaderAt) (*array, error) {
	h, err := npy.ReadHeader(content)
	if err != nil {
		return nil, err
	}
	var a *array
	switch s := h.Shape; {
	case len(s) == 2:
		a = &array{h, 1, s[0], s[1], 1}
	case len(s) == 3 && s[2] <= maxChannels:
		a = &array{h, 1, s[0], s[1], s[2]}
	case len(s) == 3:
		a = &array{h, s[0], s[1], s[2], 1}
	case len(s) == 4 && s[3] <= maxChannels:
		a = &array{h, s[0], s[1], s[2], s[3]}
	case !strings.Contains(h.Text, "descr") || !strings.Contains(h.Text, "shape"):
		return nil, fmt.Errorf("its header is broken: %.120q", h.Text)
	default:
		return nil, input.Limitation("numbers or booleans of the shape (H,W), (H,W,C), (N,H,W) or (N,H,W,C) are needed, with C up to %d, and it holds %.120q",
			maxChannels, strings.TrimSpace(h.Text))
	}
	if a.pages == 0 || a.channels == 0 {
		return nil, fmt.Errorf("its shape is %s, which holds nothing", npy.Tuple(h.Shape))
	}
	return a, checkSize(uint64(a.width), uint64(a.height))
}

func (a *array) pageBytes() int64 { return int64(a.height * a.width * a.channels * a.Bytes) }

func (a *array) decoder(index int) decoder {
	sample, convert := sampleOf(a.Element)
	d := decoder{image: describe(a.width, a.height, a.channels, sample), inParts: true}
	read := a.readRows
	if a.Fortran {
		read = a.readColumns
	}
	d.decode = func(buffer []byte, r request) error { return read(buffer, r.content, r.region, index) }
	if a.BigEndian {
		d.then(a.Swap)
	}
	if a.Bool {
		d.then(func(pixels []byte) {
			for i, value := range pixels {
				pixels[i] = min(value, 1) * math.MaxUint8
			}
		})
	}
	rowStep := 1
	if a.Fortran {
		rowStep = 256 // each band takes a read for every column
	}
	d.convert(convert, a.channels*a.Bytes, rowStep)
	return d
}

func (a *array) readRows(buffer []byte, content io.ReaderAt, region image.Rectangle, index int) error {
	start := a.Start + int64(index)*a.pageBytes()
	return eachRun(buffer, region, a.width, a.channels*a.Bytes, func(run []byte, offset int64) error {
		return input.ReadAt(content, run, start+offset)
	})
}

// readColumns reads values that run through the pages, then down, then across, and last through the channels.
func (a *array) readColumns(buffer []byte, content io.ReaderAt, region image.Rectangle, index int) error {
	const spanBytes, widestGap = 1 << 18, 1 << 12
	rowGap := a.pages * a.Bytes
	// One read takes in several values, or columns, if little lies between them.
	rows, columns := 1, 1
	if rowGap <= widestGap {
		rows = min(spanBytes/rowGap, region.Dy())
	}
	if columnGap := a.height * rowGap; rows == region.Dy() && columnGap-rows*rowGap <= widestGap {
		columns = max(spanBytes/columnGap, 1)
	}
	scratch := input.Borrow(spanBytes)
	defer input.Recycle(scratch)
	for c := range a.channels {
		for x := region.Min.X; x < region.Max.X; x += columns {
			for y := region.Min.Y; y < region.Max.Y; y += rows {
				across, down := min(columns, region.Max.X-x), min(rows, region.Max.Y-y)
				span := (*scratch)[:((across-1)*a.height+down-1)*rowGap+a.Bytes]
				if err := input.ReadAt(content, span, a.Start+int64(((c*a.width+x)*a.height+y)*rowGap+index*a.Bytes)); err != nil {
					return err
				}
				for i := range across {
					first := ((y-region.Min.Y)*region.Dx()+x+i-region.Min.X)*a.channels + c
					a.CopyStrided(buffer[first*a.Bytes:], region.Dx()*a.channels, span[i*a.height*rowGap:], a.pages, down)
				}
			}
		}
	}
	return nil
}
