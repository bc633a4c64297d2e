package sinks

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/pixelbaton/baton/internal/schema"
)

// A jsonLine is written by hand, since its keys have a fixed order and it must be quick.
type jsonLine []byte

func (l jsonLine) raw(text string) jsonLine { return append(l, text...) }

func (l jsonLine) integer(value int) jsonLine { return strconv.AppendInt(l, int64(value), 10) }

func (l jsonLine) text(value string) jsonLine {
	for _, b := range []byte(value) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			quoted, _ := json.Marshal(strings.Clone(value)) // which cannot fail; the copy keeps plain values off the heap
			return append(l, quoted...)
		}
	}
	return l.raw(`"`).raw(value).raw(`"`)
}

// A member is a field with its key spelled out.
type member struct {
	*schema.Field
	key     string
	members []member
}

func membersOf(prefix string, fields []*schema.Field) (members []member) {
	for _, field := range fields {
		if field.Shows(schema.JSON) {
			members = append(members, member{field, string(jsonLine{}.text(prefix + field.Name).raw(":")), membersOf("", field.Members)})
		}
	}
	return members
}

// members adds a record's fields to the object that is open.
func (l jsonLine) members(members []member, record reflect.Value) jsonLine {
	for i := range members {
		m := &members[i]
		if l[len(l)-1] != '{' {
			l = append(l, ',')
		}
		l = l.raw(m.key).value(m, m.In(record))
	}
	return l
}

func (l jsonLine) value(m *member, value reflect.Value) jsonLine {
	switch value.Kind() {
	case reflect.Invalid:
		return l.raw("null")
	case reflect.String:
		return l.text(value.String())
	case reflect.Struct:
		return l.raw("{").members(m.members, value).raw("}")
	case reflect.Slice, reflect.Array:
		if m.Counted {
			return l.integer(value.Len())
		}
		if numbers, ok := reflect.TypeAssert[[]float64](value); ok && !m.Marks() {
			return l.numbers(m.Field, numbers)
		}
		const sampledRecords = 1 << 14
		l = l.raw("[")
		for i, start := 0, len(l); i < value.Len(); i++ {
			if i > 0 {
				l = append(l, ',')
			}
			// A list of a million records would otherwise be copied again and again as the line grows.
			if i == sampledRecords {
				l = slices.Grow(l, (len(l)-start)/i*(value.Len()-i)/8*9)
			}
			l = l.value(m, m.Known(value.Index(i)))
		}
		return l.raw("]")
	}
	if value.CanFloat() && math.IsInf(value.Float(), 0) {
		return l.raw("null")
	}
	return appendPlain(l, m.Field, value)
}

// numbers spares a profile's thousands of bins the cost of reflection.
func (l jsonLine) numbers(field *schema.Field, values []float64) jsonLine {
	l = l.raw("[")
	for i, value := range values {
		if i > 0 {
			l = append(l, ',')
		}
		if math.IsNaN(value) || math.IsInf(value, 0) {
			l = l.raw("null")
		} else {
			l = appendFloat(l, field, value)
		}
	}
	return l.raw("]")
}

// appendPlain adds a number or a truth value.
func appendPlain(text []byte, field *schema.Field, value reflect.Value) []byte {
	switch field.Kind {
	case schema.Int:
		return strconv.AppendInt(text, value.Int(), 10)
	case schema.Uint:
		return strconv.AppendUint(text, value.Uint(), 10)
	case schema.Float:
		if value.CanInt() {
			return strconv.AppendInt(text, value.Int(), 10)
		}
		return appendFloat(text, field, value.Float())
	}
	return strconv.AppendBool(text, value.Bool())
}

func isInteger(value float64) bool { return math.Abs(value) < 1<<63 && value == math.Trunc(value) }

func appendFloat(text []byte, field *schema.Field, value float64) []byte {
	if field.Whole && isInteger(value) {
		return strconv.AppendInt(text, int64(value), 10)
	}
	return strconv.AppendFloat(text, value, 'g', field.Digits, field.Bits)
}

type jsonLayout struct {
	options LineOptions
	summed  bool

	// These have the members of each entry.
	frames, series [][]member

	frameShots, seriesShots []column
	cell                    []byte
}

func (j *jsonLayout) arrange(c *catalogue) error {
	compile := func(v *inventory) (all [][]member) {
		for _, e := range v.entries {
			all = append(all, membersOf(e.prefix, e.Fields))
		}
		return all
	}
	j.summed, j.frames, j.series = c.summed, compile(&c.frames), compile(&c.series)
	j.frameShots, j.seriesShots = j.options.shotColumns(&c.frames), j.options.shotColumns(&c.series)
	return nil
}

// append gives the end of a series no key "frame" or "status", so that no reader takes it for a frame.
func (j *jsonLayout) append(text []byte, r *line) []byte {
	l, members, shots := jsonLine(text), j.frames, j.frameShots
	if r.EndsSeries {
		l, members, shots = j.source(l.raw(`{"end_of_series":true,"last_frame":`).integer(r.Frame), r), j.series, j.seriesShots
	} else {
		if l = l.raw(`{"frame":`).integer(r.Frame); j.summed {
			l = l.raw(`,"summed":`).integer(r.Reduced)
		}
		if l = j.source(l, r); j.options.Kept {
			l = strconv.AppendBool(l.raw(`,"kept":`), r.Stored.Why != "")
		}
		l = l.raw(`,"status":`).text(string(r.status))
	}
	if r.status != OK {
		l = l.raw(`,"cause":`).text(r.cause)
	} else if !r.EndsSeries {
		l = l.raw(`,"device":`).text(r.Device)
	}
	for i, record := range r.shown {
		if record.IsValid() {
			l = l.members(members[i], record)
		}
	}
	if j.options.Settings || r.Settings.Version > 0 {
		l = l.raw(`,"settings":`).integer(r.Settings.Version)
	}
	for i := range shots {
		l = j.ifKnown(l, &shots[i], r)
	}
	return l.raw("}\n")
}

// ifKnown adds a column's cell as a member, unless it is empty.
func (j *jsonLayout) ifKnown(l jsonLine, c *column, r *line) jsonLine {
	if j.cell = c.cell(j.cell[:0], r); len(j.cell) == 0 {
		return l
	}
	if l = l.raw(`,"`).raw(c.name).raw(`":`); c.text {
		return l.text(string(j.cell))
	}
	return append(l, j.cell...)
}

func (j *jsonLayout) source(l jsonLine, r *line) jsonLine {
	if j.options.Series {
		// A stream's series have numbers.
		if number, err := strconv.ParseUint(r.series, 10, 64); err == nil && (r.series[0] != '0' || r.series == "0") {
			l = strconv.AppendUint(l.raw(`,"series":`), number, 10)
		} else {
			l = l.raw(`,"series":`).text(r.series)
		}
	}
	if j.options.Channel || r.channel != "" {
		l = l.raw(`,"channel":`).text(r.channel)
	}
	if j.options.File {
		l = l.raw(`,"file":`).text(r.file)
	}
	if j.options.Batch {
		l = l.raw(`,"batch":`).text(r.Name)
	}
	return l
}
