package mtz

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pixelbaton/baton/kernels/symmetry"
)

// Write writes the reflections in their given order. The same file always gives the same bytes.
func Write(w io.Writer, f *File) error {
	columns := append(f.indexColumns(), f.Columns...)
	if err := f.check(columns); err != nil {
		return fmt.Errorf("cannot write an MTZ file: %w", err)
	}
	out := bufio.NewWriter(w) // which keeps its first error for Flush
	preamble := make([]byte, preambleSize)
	copy(preamble, magic)
	binary.LittleEndian.PutUint32(preamble[4:], uint32(preambleSize/wordSize+len(columns)*len(f.HKL)+1))
	preamble[8], preamble[9] = littleEndian<<4|littleEndian, littleEndian<<4|1 // floats and complex; integers and ASCII
	_, _ = out.Write(preamble)
	for row := range f.HKL {
		for _, c := range columns {
			_, _ = out.Write(binary.LittleEndian.AppendUint32(out.AvailableBuffer(), math.Float32bits(c.Values[row])))
		}
	}
	for _, record := range f.header(columns) {
		_, _ = out.WriteString((record + strings.Repeat(" ", recordSize))[:recordSize])
	}
	return out.Flush()
}

func (f *File) indexColumns() (columns []Column) {
	for i, label := range []string{"H", "K", "L"} {
		values := make([]float32, len(f.HKL))
		for row, m := range f.HKL {
			values[row] = float32(m[i])
		}
		columns = append(columns, Column{label, 'H', values})
	}
	return columns
}

var validLabel = regexp.MustCompile(`^[!#-&(-~]{1,30}$`)

func (f *File) check(columns []Column) error {
	switch {
	case f.Group == nil:
		return errors.New("it has no space group")
	case !(f.Wavelength >= 0 && f.Wavelength < 1000):
		return fmt.Errorf("the wavelength is %g: want ångström", f.Wavelength)
	case len(f.HKL) > maxSize/wordSize/len(columns):
		return fmt.Errorf("%d reflections of %d columns take more than %d GiB", len(f.HKL), len(columns), maxSize>>30)
	}
	for i, c := range columns {
		switch {
		case !validLabel.MatchString(c.Label):
			return fmt.Errorf("a column's label is %.40q: want up to 30 ASCII characters, with no space or quote", c.Label)
		case slices.ContainsFunc(columns[:i], func(other Column) bool { return other.Label == c.Label }):
			return fmt.Errorf("two columns have the label %s", c.Label)
		case c.Type < 'A' || c.Type > 'Z':
			return fmt.Errorf("column %s has the type %q: want a capital letter", c.Label, c.Type)
		case len(c.Values) != len(f.HKL):
			return fmt.Errorf("column %s has %d values for %d reflections", c.Label, len(c.Values), len(f.HKL))
		}
	}
	return f.Cell.Check()
}

func (f *File) header(columns []Column) (records []string) {
	add := func(format string, values ...any) { records = append(records, fmt.Sprintf(format, values...)) }
	cell := ""
	for _, number := range f.Cell.Numbers() {
		cell += fmt.Sprintf(" %9.4f", number)
	}
	add("VERS MTZ:V1.1")
	add("TITLE %s", oneLine(f.Title, 70))
	add("NCOL %8d %12d %8d", len(columns), len(f.HKL), 0)
	add("CELL %s", cell)
	if slices.IsSortedFunc(f.HKL, func(x, y symmetry.Miller) int { return slices.Compare(x[:], y[:]) }) {
		add("SORT    1   2   3   0   0")
	} else {
		add("SORT    0   0   0   0   0")
	}
	triplets, symbol := f.Group.Triplets(), strings.TrimSuffix(f.Group.Symbol, ":R")
	add("SYMINF %3d %2d %c %5d %22s PG%s", len(triplets), len(f.Group.Rotations), symbol[0], f.Group.CCP4Number(), "'"+symbol+"'", f.Group.PointGroup())
	for _, triplet := range triplets {
		add("SYMM %s", triplet)
	}
	low, high := limits(f.inverseSquares())
	add("RESO %-20.12f %-20.12f", low, high)
	add("VALM NAN")
	for i, c := range columns {
		low, high := limits(c.Values)
		add("COLUMN %-30s %c %17.9g %17.9g %4d", c.Label, c.Type, low, high, min(i/3, 1)) // the indices are in data set 0
	}
	add("NDIF %8d", 2)
	for id, name := range []string{"HKL_base", "baton"} {
		add("PROJECT %7d %s", id, name)
		add("CRYSTAL %7d %s", id, name)
		add("DATASET %7d %s", id, name)
		add("DCELL %9d %s", id, cell)
		add("DWAVEL %8d %10.5f", id, float64(id)*f.Wavelength)
	}
	return append(records, "END", "MTZENDOFHEADERS")
}

// oneLine puts spaces for what does not print, and cuts the text between characters.
func oneLine(text string, size int) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

// inverseSquares returns each reflection's 1/d².
func (f *File) inverseSquares() []float32 {
	reciprocal, squares := f.Cell.Basis().Reciprocal(), make([]float32, len(f.HKL))
	for row, m := range f.HKL {
		q := symmetry.Basis{{float64(m[0]), float64(m[1]), float64(m[2])}}.Times(reciprocal)[0]
		squares[row] = float32(q[0]*q[0] + q[1]*q[1] + q[2]*q[2])
	}
	return squares
}

// limits returns the least and the greatest finite value, or zeros.
func limits(values []float32) (low, high float32) {
	found := false
	for _, value := range values {
		switch {
		case !(math.Abs(float64(value)) <= math.MaxFloat32):
		case found:
			low, high = min(low, value), max(high, value)
		default:
			low, high, found = value, value, true
		}
	}
	return low, high
}
