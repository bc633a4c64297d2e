package sinks

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"

	"github.com/pixelbaton/baton/internal/schema"
)

// A part is what one column or chart shows of a result.
type part struct {
	name  string
	field *schema.Field

	// entry is its position in the inventory. list leads to the list whose records have the field, if there is one.
	entry int
	list  schema.Path
	path  schema.Path

	// record is the position of the one labelled record that it shows, or else -1.
	record int
}

// partsOf flattens the entries from one position up to another. A list gives its length and then each field of
// its records, unless those have labels, when each record gives its own.
func (v *inventory) partsOf(from, to int, output schema.Output) (parts []part) {
	for i := from; i < to; i++ {
		e := v.entries[i]
		for _, path := range schema.Leaves(e.Fields, output) {
			name, field := e.prefix+path.Name("_"), path.Last()
			members := schema.Leaves(field.Members, output)
			for record, label := range e.Labels {
				for _, member := range members {
					parts = append(parts, part{e.prefix + label + " " + member.Name("_"), member.Last(), i, path, member, record})
				}
			}
			if e.Labels != nil {
				continue
			}
			if parts = append(parts, part{name, field, i, nil, path, -1}); field.Counted {
				continue
			}
			for _, member := range members {
				parts = append(parts, part{name + "_" + member.Name("_"), member.Last(), i, path, member, -1})
			}
		}
	}
	return parts
}

// single reports whether the part is one value: a scalar, or a list's length.
func (p *part) single() bool { return p.field.Dims == nil && (p.list == nil || p.record >= 0) }

// in returns the part's value, or its whole list if it shows every record.
func (p *part) in(v *inventory) reflect.Value {
	if p.list == nil {
		return p.path.In(v.shown[p.entry])
	}
	list := p.list.In(v.shown[p.entry])
	switch {
	case p.record < 0:
		return list
	case !list.IsValid():
		return reflect.Value{}
	}
	return p.path.In(reflect.Indirect(list.Index(p.record)))
}

// A column is one of the table or of CSV.
type column struct {
	name, unit string

	// width is the least in the table.
	width int

	// whole marks a column whose width is meant for integers, though it may get fractions.
	whole bool

	// text marks a column that holds words, which may be a user's or a detector's.
	text bool

	// cell appends nothing where there is no value.
	cell func(text []byte, l *line) []byte
}

// A float with no tag for them gets so many digits in the table.
const tableDigits = 7

// floatWidth is room for those.
const floatWidth = 13

func columnsOf(parts []part, output schema.Output) (columns []column) {
	for _, p := range parts {
		field := *p.field
		if output == schema.Table && field.Digits < 0 {
			field.Digits = tableDigits
		}
		c := column{name: p.name, unit: field.Unit, width: field.Width, whole: field.Whole, text: field.Kind == schema.Text, cell: p.cell(&field)}
		if c.width < 0 {
			c.width = cmp.Or(map[schema.Kind]int{schema.Bool: 5, schema.List: 5, schema.Float: floatWidth}[field.Kind], 8)
		}
		columns = append(columns, c)
	}
	return columns
}

func (p part) cell(field *schema.Field) func([]byte, *line) []byte {
	single := p.single()
	return func(text []byte, l *line) []byte {
		switch value := p.in(l.inventory); {
		case !value.IsValid():
			return text
		case field.Kind == schema.List:
			return strconv.AppendInt(text, int64(value.Len()), 10)
		case single:
			return appendScalar(text, field, value)
		default:
			return p.appendAll(text, field, value)
		}
	}
}

// appendAll puts spaces between the elements of an array, or between a field's in each record of a list.
func (p *part) appendAll(text []byte, field *schema.Field, value reflect.Value) []byte {
	start := len(text)
	add := func(element reflect.Value) {
		switch {
		case !element.IsValid():
			text = append(text, "NaN"...)
		case field.Kind == schema.Text:
			text = strconv.AppendQuote(text, element.String())
		default:
			text = appendScalar(text, field, element)
		}
		text = append(text, ' ')
	}
	switch numbers, plain := reflect.TypeAssert[[]float64](value); {
	case plain && !field.Marks() && field.Decimals < 0: // a profile's thousands of bins are spared the cost of reflection
		for _, number := range numbers {
			text = append(appendFloat(text, field, number), ' ')
		}
	case p.list == nil || p.record >= 0:
		field.Elements(value, add)
	default:
		for i := range value.Len() {
			field.Elements(p.path.In(reflect.Indirect(value.Index(i))), add)
		}
	}
	return text[:max(len(text)-1, start)]
}

func appendScalar(text []byte, field *schema.Field, value reflect.Value) []byte {
	switch {
	case field.Kind == schema.Text:
		return append(text, value.String()...)
	case value.CanFloat() && field.Decimals >= 0:
		return strconv.AppendFloat(text, value.Float(), 'f', field.Decimals, field.Bits)
	}
	return appendPlain(text, field, value)
}

func numberColumn(name string, width int, get func(*line) int) column {
	return column{name: name, width: width, cell: func(text []byte, l *line) []byte { return strconv.AppendInt(text, int64(get(l)), 10) }}
}

func textColumn(name string, width int, get func(*line) string) column {
	return column{name: name, width: width, text: true, cell: func(text []byte, l *line) []byte { return append(text, get(l)...) }}
}

// labels returns the columns that every frame fills.
func (o LineOptions) labels(summed bool) []column {
	all := []column{numberColumn("frame", 7, func(l *line) int { return l.Frame })}
	add := func(wanted bool, c column) {
		if wanted {
			all = append(all, c)
		}
	}
	add(summed, numberColumn("summed", 6, func(l *line) int { return l.Reduced }))
	add(o.Series, textColumn("series", 6, func(l *line) string { return l.series }))
	add(o.Channel, textColumn("channel", 11, func(l *line) string { return l.channel }))
	add(o.File, textColumn("file", 0, func(l *line) string { return l.file }))
	add(o.Batch, textColumn("batch", 16, func(l *line) string { return l.Name }))
	add(o.Kept, column{name: "kept", width: 5, cell: func(text []byte, l *line) []byte { return strconv.AppendBool(text, l.Stored.Why != "") }})
	return append(all, textColumn("status", 7, func(l *line) string { return string(l.status) }))
}

var (
	deviceColumn = textColumn("device", 8, func(l *line) string {
		if l.status != OK {
			return ""
		}
		return l.Device
	})
	settingsColumn = numberColumn("settings", 8, func(l *line) int { return l.Settings.Version })
)

func sameHeadings(a, b []column) bool {
	return slices.EqualFunc(a, b, func(a, b column) bool { return a.name == b.name && a.unit == b.unit })
}
