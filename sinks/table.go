package sinks

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/pixelbaton/baton/internal/printable"
	"github.com/pixelbaton/baton/internal/schema"
)

type tableLayout struct {
	options LineOptions

	// A frame that is not OK fills only the first labels of the columns. The device's comes next.
	columns []column
	labels  int

	headed bool
	cell   []byte
}

// arrange starts a new heading if the columns change.
func (t *tableLayout) arrange(c *catalogue) error {
	withoutFile := t.options // its name is long, so it ends the line
	withoutFile.File = false
	labels := withoutFile.labels(c.summed)
	if t.options.Settings || c.version > 0 {
		labels = slices.Insert(labels, len(labels)-1, settingsColumn)
	}
	// Only single values fit in a narrow cell.
	parts := slices.DeleteFunc(c.frames.partsOf(0, len(c.frames.entries), schema.Table), func(p part) bool { return !p.single() })
	c.frames.showOnly(parts)
	results := columnsOf(parts, schema.Table)
	for i := range results {
		results[i].width, results[i].text = max(results[i].width, len(results[i].name)), false
	}
	for i := range labels {
		labels[i].text = labels[i].text && labels[i].name != "series" // a number, from a stream
	}
	if columns := slices.Concat(labels, []column{deviceColumn}, results); !sameHeadings(columns, t.columns) {
		t.columns, t.labels, t.headed = columns, len(labels), false
	}
	return nil
}

func (t *tableLayout) append(text []byte, l *line) []byte {
	if !t.headed {
		if device := &t.columns[t.labels]; l.status == OK {
			device.width = max(device.width, len(l.Device)) // a worker's has its address
		}
		t.widenForFractions(l)
		for i := range t.columns {
			text = t.columns[i].pad(text, []byte(t.columns[i].name))
		}
		text, t.headed = append(bytes.TrimRight(text, " "), '\n'), true
	}
	switch {
	case l.status != OK:
		text = append(t.row(text, t.columns[:t.labels], l), printable.Text(l.cause)...)
	case t.options.File:
		text = append(t.row(text, t.columns, l), printable.Text(l.file)...)
	default:
		text = bytes.TrimRight(t.row(text, t.columns, l), " ")
	}
	return append(text, '\n')
}

// widenForFractions takes a fraction in the first line for a sign that any column of counts may get them.
func (t *tableLayout) widenForFractions(l *line) {
	if !slices.ContainsFunc(t.columns, func(c column) bool { return c.whole && bytes.ContainsAny(c.cell(nil, l), ".e") }) {
		return
	}
	for i := range t.columns {
		if c := &t.columns[i]; c.whole {
			c.width = max(c.width, floatWidth)
		}
	}
}

func (t *tableLayout) row(text []byte, columns []column, l *line) []byte {
	for i := range columns {
		if t.cell = columns[i].cell(t.cell[:0], l); len(t.cell) == 0 {
			t.cell = append(t.cell, '-')
		}
		text = columns[i].pad(text, t.cell)
	}
	return text
}

// pad adds a cell, with words to the left and numbers to the right.
func (c *column) pad(text, cell []byte) []byte {
	if slices.ContainsFunc(cell, func(b byte) bool { return b < ' ' || b > '~' }) {
		cell = []byte(printable.Text(string(cell)))
	}
	if c.text {
		text = append(text, cell...)
	}
	for range c.width - utf8.RuneCount(cell) {
		text = append(text, ' ')
	}
	if !c.text {
		text = append(text, cell...)
	}
	return append(text, "  "...)
}
