package mtz

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"github.com/pixelbaton/baton/formats/internal/input"
	"github.com/pixelbaton/baton/kernels/symmetry"
)

// maxRecords is many times the header of a file of a thousand columns.
const maxRecords = 1 << 16

// ReadFile reads a merged file of up to 1 GiB, in either byte order. Its errors name the file.
// Of several data sets, it gives all the columns, the common cell and the first wavelength.
func ReadFile(path string) (*File, error) {
	file, info, err := input.Open(path, "")
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // nothing was written
	f, err := read(file, info.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func read(r io.ReaderAt, size int64) (*File, error) {
	preamble := make([]byte, preambleSize)
	if _, err := r.ReadAt(preamble, 0); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	order := map[byte]binary.ByteOrder{bigEndian: binary.BigEndian, littleEndian: binary.LittleEndian}[preamble[8]>>4]
	switch {
	case !strings.HasPrefix(string(preamble), magic):
		return nil, errors.New(`not an MTZ file: it does not begin with "MTZ "`)
	case size > maxSize:
		return nil, fmt.Errorf("it is larger than %d GiB", maxSize>>30)
	case order == nil:
		return nil, errors.New("its numbers are not marked as IEEE floats")
	}
	start := (int64(order.Uint32(preamble[4:])) - 1) * wordSize
	if start < preambleSize || start >= size {
		return nil, errCut
	}
	h, err := readHeader(io.NewSectionReader(r, start, maxRecords*recordSize))
	if err != nil {
		return nil, err
	}
	if h.rows < 0 || h.rows > (start-preambleSize)/wordSize/int64(h.width) {
		return nil, fmt.Errorf("its header promises %d reflections, which it does not hold", h.rows)
	}
	data := make([]byte, h.rows*int64(h.width)*wordSize)
	if _, err := r.ReadAt(data, preambleSize); err != nil {
		return nil, err
	}
	return h.fill(data, order)
}

var errCut = errors.New("it is cut short or damaged: the header at its end is not whole")

// A header is a File with no values yet, whose Columns still begin with H, K and L.
type header struct {
	File
	width, batches int
	rows           int64
	symbol         string
	missing        float32
}

func readHeader(r io.Reader) (*header, error) {
	h, buffer := &header{missing: float32(math.NaN())}, make([]byte, recordSize)
	for {
		if _, err := io.ReadFull(r, buffer); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, errCut
		} else if err != nil {
			return nil, err
		}
		record := strings.Trim(string(buffer), " \x00")
		key, rest, _ := strings.Cut(record, " ")
		if key == "END" {
			return h, h.check()
		}
		if err := h.take(key, strings.TrimSpace(rest)); err != nil {
			return nil, fmt.Errorf("its header has the record %q: %w", record, err)
		}
	}
}

// symmetryRecord has the symbol, in quotes if it has spaces, after two counts, the centring and the number.
var symmetryRecord = regexp.MustCompile(`^(?:\S+\s+){4}('[^']*'|"[^"]*"|\S+)`)

// take reads one record. Only the first four letters of a key count.
func (h *header) take(key, rest string) (err error) {
	switch key[:min(len(key), 4)] {
	case "TITL":
		h.Title = rest
	case "NCOL":
		_, err = fmt.Sscan(rest+" 0", &h.width, &h.rows, &h.batches) // old files leave out the batches
	case "CELL":
		c := &h.Cell
		_, err = fmt.Sscan(rest, &c.A, &c.B, &c.C, &c.Alpha, &c.Beta, &c.Gamma)
	case "SYMI":
		if parts := symmetryRecord.FindStringSubmatch(rest); parts != nil {
			h.symbol = strings.Trim(parts[1], `'" `)
		}
	case "VALM":
		_, err = fmt.Sscan(rest, &h.missing)
	case "COLU":
		var label, kind string
		if _, err = fmt.Sscan(rest, &label, &kind); err == nil {
			h.Columns = append(h.Columns, Column{Label: label, Type: kind[0]})
		}
	case "DWAV":
		if words := strings.Fields(rest); len(words) == 2 {
			wavelength, _ := input.ParseNumber(words[1])
			h.Wavelength = cmp.Or(h.Wavelength, max(wavelength, 0))
		}
	}
	return err
}

func (h *header) check() (err error) {
	switch {
	case h.batches > 0:
		return errors.New("its reflections are unmerged: want a merged file")
	case h.width != len(h.Columns):
		return fmt.Errorf("its header describes %d of %d columns", len(h.Columns), h.width)
	case h.width < 3 || h.Columns[0].Type != 'H' || h.Columns[1].Type != 'H' || h.Columns[2].Type != 'H':
		return errors.New("its first columns are not H, K and L")
	case h.symbol == "":
		return errors.New("it names no space group")
	case strings.HasPrefix(h.symbol, "No."): // as cctbx writes it
		return fmt.Errorf("its space group, %s, is in a setting that CCP4 has no symbol for: reindex it to the standard one", h.symbol)
	case h.Cell == symmetry.Cell{}:
		return errors.New("it has no cell")
	}
	h.Group, err = symmetry.GroupOf(h.symbol, h.Cell)
	return err
}

func (h *header) fill(data []byte, order binary.ByteOrder) (*File, error) {
	f := h.File
	value := func(row, column int) float32 {
		return math.Float32frombits(order.Uint32(data[(row*h.width+column)*wordSize:]))
	}
	f.HKL, f.Columns = make([]symmetry.Miller, h.rows), f.Columns[3:]
	for i := range f.Columns {
		f.Columns[i].Values = make([]float32, h.rows)
	}
	for row := range f.HKL {
		for i := range 3 {
			index := float64(value(row, i))
			if index != math.Trunc(index) || math.Abs(index) > maxIndex {
				return nil, fmt.Errorf("reflection %d has the index %g: want an integer", row+1, index)
			}
			f.HKL[row][i] = int32(index)
		}
		for i, c := range f.Columns {
			if c.Values[row] = value(row, 3+i); c.Values[row] == h.missing {
				c.Values[row] = float32(math.NaN())
			}
		}
	}
	return &f, nil
}
