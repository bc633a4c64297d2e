package sinks

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/internal/printable"
	"github.com/pixelbaton/baton/internal/schema"
)

type csvLayout struct {
	options LineOptions
	columns []column
	headed  bool

	// shots is how many of the last columns are those of [LineOptions.Shots].
	shots int

	lines  bytes.Buffer
	writer *csv.Writer

	// A line's cells are made end to end in row, so that one string serves them all.
	row   []byte
	ends  []int
	cells []string
}

func newCSVLayout(options LineOptions) *csvLayout {
	c := &csvLayout{options: options}
	c.writer = csv.NewWriter(&c.lines)
	return c
}

// arrange puts the results that have no promised place after the cause, so that no column moves.
func (c *csvLayout) arrange(all *catalogue) error {
	v, promised := &all.frames, 0
	for promised < len(v.entries) && v.entries[promised].rank != unranked {
		promised++
	}
	columns := slices.Concat(
		c.options.labels(all.summed), []column{deviceColumn}, columnsOf(v.partsOf(0, promised, schema.CSV), schema.CSV),
		[]column{textColumn("cause", 0, func(l *line) string { return l.cause })},
		columnsOf(v.partsOf(promised, len(v.entries), schema.CSV), schema.CSV))
	if all.version > 0 && !c.options.Settings && c.headed {
		return errors.New("the settings have changed, and the CSV has no column to say so: make it with LineOptions.Settings")
	}
	if c.options.Settings = c.options.Settings || all.version > 0; c.options.Settings {
		columns = append(columns, settingsColumn)
	}
	shots := c.options.shotColumns(v)
	if columns = append(columns, shots...); c.headed && !sameHeadings(columns, c.columns) {
		return fmt.Errorf("version %d of the settings changes the columns or their units, and CSV has one heading", all.version)
	}
	c.columns, c.shots = columns, len(shots)
	return nil
}

// head writes the heading. Files are taken to have no shots if their first frame has none.
func (c *csvLayout) head(first *line) {
	plain, whole := len(c.columns)-c.shots, *first
	whole.status = OK
	if !c.options.Series && !slices.ContainsFunc(c.columns[plain:], func(shot column) bool { return len(shot.cell(nil, &whole)) > 0 }) {
		c.columns, c.options.Shots = c.columns[:plain], false
	}
	c.ends, c.cells = make([]int, len(c.columns)), make([]string, len(c.columns))
	for i, column := range c.columns {
		c.cells[i] = inert(column.name)
	}
	c.headed, _ = true, c.writer.Write(c.cells) // to memory
}

func (c *csvLayout) append(text []byte, l *line) []byte {
	c.lines.Reset()
	if !c.headed {
		c.head(l)
	}
	c.row = c.row[:0]
	for i := range c.columns {
		c.row = c.columns[i].cell(c.row, l)
		c.ends[i] = len(c.row)
	}
	row, start := string(c.row), 0
	for i, end := range c.ends {
		if c.cells[i], start = row[start:end], end; c.columns[i].text {
			c.cells[i] = inert(c.cells[i])
		}
	}
	_ = c.writer.Write(c.cells)
	c.writer.Flush()
	return append(text, c.lines.Bytes()...)
}

// inert keeps a spreadsheet from taking text for a formula, and a line whole.
func inert(text string) string {
	if text = printable.Text(text); text != "" && strings.Contains("=+-@", text[:1]) {
		return "'" + text
	}
	return text
}
