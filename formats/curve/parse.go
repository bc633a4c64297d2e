package curve

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A table is a file's rows of numbers, with the text above them.
type table struct {
	header []string

	// values has the rows in turn, each of so many columns. lines says where each row is, from 1.
	values  []float64
	columns int
	lines   []int

	// point and comma are the first lines that have each as their decimal mark, or 0.
	point, comma int
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "", "\u00a0", " ", "\u202f", " ", "\u2212", "-")

func parse(text string, format Format) (*Curve, error) {
	if strings.ContainsRune(text, 0) {
		return nil, errors.New("it is not text, as .xy, .xye, .chi, .dat and .csv are")
	}
	lines := strings.Split(lineEnds.Replace(text), "\n")
	var t table
	first, announced := 0, announcedRows(lines, format)
	if announced >= 0 {
		first, t.header = chiHeader, lines[1:2]
	}
	if err := t.fill(lines, first); err != nil {
		return nil, err
	}
	if announced >= 0 && announced != len(t.lines) {
		return nil, fmt.Errorf("line %d announces %d rows, and there are %d", chiHeader, announced, len(t.lines))
	}
	return t.curve()
}

// chiHeader counts Fit2D's lines: a title, the axis, the intensity, and the number of rows.
const chiHeader = 4

var chiCount = regexp.MustCompile(`^\s*(\d{1,9})(\s+1)?[\s,;]*$`)

// announcedRows is -1 unless the file starts as Fit2D's do. Other programs give that extension to plain columns.
func announcedRows(lines []string, format Format) int {
	if format != Chi || len(lines) <= chiHeader || isComment(lines[1]) || startsWithNumber(cells(lines[1])) || startsWithNumber(cells(lines[2])) {
		return -1
	}
	count := chiCount.FindStringSubmatch(lines[chiHeader-1])
	if count == nil {
		return -1
	}
	rows, _ := strconv.Atoi(count[1]) // the pattern admits no other
	return rows
}

func isComment(line string) bool {
	line = strings.TrimLeft(line, " \t\"")
	return line != "" && strings.ContainsRune("#!'%", rune(line[0]))
}

// fill takes one block of rows. Text may follow it, as in the files of ATSAS.
func (t *table) fill(lines []string, first int) error {
	var above []string // the header's last line
	aboveAt, footer := 0, 0
	for i := first; i < len(lines); i++ {
		line, begun := lines[i], len(t.lines) > 0
		var row []string
		if !isComment(line) {
			if row = cells(line); !slices.ContainsFunc(row, func(cell string) bool { return cell != "" }) {
				continue
			}
		}
		switch isRow := t.add(row, i+1); {
		case isRow && footer > 0:
			return fmt.Errorf("line %d is not a row of numbers: %.60q", footer, lines[footer-1])
		case isRow && len(t.values) != len(t.lines)*t.columns:
			return fmt.Errorf("line %d has %d columns, and line %d has %d", i+1, len(row), t.lines[0], t.columns)
		case isRow && !begun && len(above) == len(row) && looksLikeRow(above):
			return fmt.Errorf("line %d is not a row of numbers: %.60q", aboveAt+1, lines[aboveAt])
		case isRow:
		case !begun:
			t.header, above, aboveAt = append(t.header, line), row, i
		case startsWithNumber(row) && footer == 0:
			return fmt.Errorf("line %d is not a row of numbers: %.60q", i+1, line)
		case row != nil:
			footer = cmp.Or(footer, i+1)
		}
	}
	if t.point > 0 && t.comma > 0 {
		return fmt.Errorf("line %d has a decimal point and line %d a comma, which may group thousands: save plain numbers", t.point, t.comma)
	}
	return nil
}

// looksLikeRow tells a first row with a fault from a title that has a number.
func looksLikeRow(row []string) bool {
	numbers := 0
	for i, cell := range row {
		if _, mark, ok := number(cell); ok && i == 0 && mark != 0 {
			return true
		} else if ok && cell != "" {
			numbers++
		}
	}
	return 2*numbers > len(row)
}

func startsWithNumber(row []string) bool {
	i := slices.IndexFunc(row, func(cell string) bool { return cell != "" })
	if i < 0 {
		return false
	}
	value, _, ok := number(row[i])
	return ok && !math.IsNaN(value)
}

// add reports false, and changes nothing, unless the cells are two or more numbers. Text may follow the third.
func (t *table) add(row []string, line int) bool {
	if len(row) < 2 || !startsWithNumber(row) {
		return false
	}
	next := *t
	for i, cell := range row {
		value, mark, ok := number(cell)
		if !ok && i < 3 {
			return false
		} else if !ok {
			value, mark = math.NaN(), 0
		}
		if next.values = append(next.values, value); mark == '.' {
			next.point = cmp.Or(next.point, line)
		} else if mark == ',' {
			next.comma = cmp.Or(next.comma, line)
		}
	}
	next.columns, next.lines = cmp.Or(t.columns, len(row)), append(t.lines, line)
	*t = next
	return true
}

var spacedCommas = regexp.MustCompile(`,\s|\s,`)

// cells splits a line. A comma parts cells only where nothing else does, and is otherwise a decimal mark.
func cells(line string) []string {
	var separator rune
	switch trimmed := strings.TrimSpace(line); {
	case strings.Contains(line, ";"):
		separator = ';'
	case strings.Contains(trimmed, "\t") && !spacedCommas.MatchString(line) && !strings.Contains(trimmed, "\t\t") && !strings.Contains(trimmed, " \t"):
		separator = '\t'
	case strings.Contains(line, ",") && (spacedCommas.MatchString(line) || strings.ContainsAny(line, `"(`) || len(strings.Fields(line)) == 1):
		separator = ','
	default:
		return strings.Fields(strings.ReplaceAll(line, `"`, " "))
	}
	row := strings.Split(line, string(separator))
	if strings.Contains(line, `"`) {
		reader := csv.NewReader(strings.NewReader(line))
		reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = separator, true, separator != '\t'
		row, _ = reader.Read() // lazy quotes take anything
	}
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	return row
}

var (
	fortran = strings.NewReplacer("D", "e", "d", "e")
	spaced  = regexp.MustCompile(`^[-+]?\d{1,3}( \d{3})+([.,]\d+)?$`)
	grouped = regexp.MustCompile(`^[-+]?\d{1,3}((,\d{3})+\.|(\.\d{3})+,)\d+$`)
)

// number gives NaN for what is unknown, and the decimal mark if there is one.
func number(cell string) (value float64, mark byte, ok bool) {
	if i := strings.LastIndexAny(cell, ".,"); i >= 0 {
		mark = cell[i]
	}
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		if slices.Contains([]string{"", "-nan", "na", "n/a", "#n/a"}, strings.ToLower(cell)) {
			return math.NaN(), 0, true
		}
		if spaced.MatchString(cell) {
			cell = strings.ReplaceAll(cell, " ", "")
		} else if grouped.MatchString(cell) {
			cell = strings.ReplaceAll(cell, map[byte]string{'.': ",", ',': "."}[mark], "")
		}
		value, err = strconv.ParseFloat(fortran.Replace(strings.Replace(cell, ",", ".", 1)), 64)
	}
	if math.IsInf(value, 0) {
		value = math.NaN()
	}
	return value, mark, err == nil
}

// column returns nil for one that is absent, or has no number.
func (t *table) column(at int) []float64 {
	if at < 0 || at >= t.columns {
		return nil
	}
	values := make([]float64, len(t.lines))
	for i := range values {
		values[i] = t.values[i*t.columns+at]
	}
	if !slices.ContainsFunc(values, func(v float64) bool { return !math.IsNaN(v) }) {
		return nil
	}
	return values
}

func (t *table) curve() (*Curve, error) {
	if len(t.lines) < 2 {
		return nil, errors.New("it has fewer than two rows of an axis and an intensity")
	}
	names := t.names()
	x, y, e := t.roles(names)
	if x < 0 || y < 0 {
		return nil, errors.New("it has no axis, or no intensity")
	}
	unit, factor, err := unitOf(names[x])
	if err != nil {
		return nil, err
	}
	c := &Curve{Unit: unit, X: t.column(x), Y: t.column(y), Error: t.column(e)}
	falls := c.X[1] < c.X[0]
	for i := range c.X {
		switch c.X[i] *= factor; {
		case math.IsNaN(c.X[i]) || math.IsInf(c.X[i], 0):
			return nil, fmt.Errorf("line %d has no place on the axis", t.lines[i])
		case i > 0 && (c.X[i] == c.X[i-1] || c.X[i] < c.X[i-1] != falls):
			return nil, fmt.Errorf("the axis must rise or fall throughout, and line %d has %g after %g", t.lines[i], c.X[i], c.X[i-1])
		case c.Error != nil && c.Error[i] < 0:
			return nil, fmt.Errorf("line %d has the error %g, which is below 0", t.lines[i], c.Error[i])
		}
	}
	if falls {
		slices.Reverse(c.X)
		slices.Reverse(c.Y)
		slices.Reverse(c.Error)
	}
	return c, nil
}
