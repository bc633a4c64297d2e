package frames

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// A Format is the form of the lines.
type Format uint8

// The formats.
const (
	Table Format = iota
	JSON
	CSV
)

// A layout appends a record's line, after the heading if it is the first.
type layout func(text []byte, r *Record, first bool) []byte

func (f Format) layout(c Columns) layout {
	switch f {
	case JSON:
		return func(text []byte, r *Record, _ bool) []byte { return append(c.appendJSON(text, r), '\n') }
	case CSV:
		return csvLayout(c)
	default:
		return tableLayout(c)
	}
}

func tableLayout(c Columns) layout {
	hidden := func(c column) bool { return c.width == 0 }
	labels := slices.DeleteFunc(c.labels(), hidden)
	all := slices.Concat(labels, slices.DeleteFunc(c.figures(), hidden))
	row := func(text []byte, columns []column, cell func(column) string) []byte {
		for _, column := range columns {
			value := cmp.Or(printable(cell(column)), "-")
			padding := strings.Repeat(" ", max(column.width-utf8.RuneCountInString(value), 0))
			if column.text {
				value, padding = padding, value
			}
			text = append(append(append(text, padding...), value...), "  "...)
		}
		return text
	}
	return func(text []byte, r *Record, first bool) []byte {
		if first {
			if i := slices.IndexFunc(all, func(c column) bool { return c.name == "device" }); i >= 0 {
				all[i].width = max(all[i].width, len(r.Device)) // a worker's has its address
			}
			text = append(bytes.TrimRight(row(text, all, func(c column) string { return c.name }), " "), '\n')
		}
		cell := func(c column) string { return c.cell(r) }
		switch {
		case r.Status != OK:
			text = append(row(text, labels, cell), printable(r.Cause)...)
		case c.File:
			text = append(row(text, all, cell), printable(r.Origin.File)...)
		default:
			text = bytes.TrimRight(row(text, all, cell), " ")
		}
		return append(text, '\n')
	}
}

// printable keeps a name from breaking its line or steering the terminal.
func printable(text string) string {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return strconv.Quote(text)
	}
	return text
}

func csvLayout(c Columns) layout {
	all := slices.Concat(c.labels(), c.figures(), []column{{name: "cause", text: true, cell: func(r *Record) string { return r.Cause }}})
	var lines bytes.Buffer
	writer, cells := csv.NewWriter(&lines), make([]string, len(all))
	return func(text []byte, r *Record, first bool) []byte {
		lines.Reset()
		if first {
			for i, column := range all {
				cells[i] = inert(column.name)
			}
			_ = writer.Write(cells) // to memory
		}
		for i, column := range all {
			if cells[i] = column.cell(r); column.text {
				cells[i] = inert(cells[i])
			}
		}
		_ = writer.Write(cells)
		writer.Flush()
		return append(text, lines.Bytes()...)
	}
}

// inert keeps a spreadsheet from taking text for a formula, and a line whole.
func inert(text string) string {
	if text = printable(text); text != "" && strings.Contains("=+-@", text[:1]) {
		return "'" + text
	}
	return text
}

const (
	flushBytes = 32 << 10
	flushDelay = 2 * time.Millisecond
)

// A printer writes whole lines: many at once when they come fast, and with little delay when not.
type printer struct {
	out    io.Writer
	layout layout
	timer  *time.Timer

	mutex   sync.Mutex
	text    []byte
	started bool
	err     error
}

func newPrinter(out io.Writer, layout layout) *printer {
	p := &printer{out: out, layout: layout}
	p.timer = time.AfterFunc(time.Hour, func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.flush()
	})
	return p
}

func (p *printer) add(r *Record) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if len(p.text) == 0 {
		p.timer.Reset(flushDelay)
	}
	if p.text, p.started = p.layout(p.text, r, !p.started), true; len(p.text) >= flushBytes {
		p.flush()
	}
	return p.err
}

func (p *printer) flush() {
	if p.err == nil && len(p.text) > 0 {
		_, p.err = p.out.Write(p.text)
	}
	p.text = p.text[:0]
}

func (p *printer) close() error {
	p.timer.Stop()
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.flush()
	return p.err
}
