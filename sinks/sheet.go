package sinks

import (
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/pixelbaton/baton/formats/nexus"
	"github.com/pixelbaton/baton/internal/schema"
)

// A recorded view is that of a result which has a part of the file's fixed layout to itself.
type recorded interface{ Record(frame *nexus.Frame) }

// A sheet turns an inventory's values into a row of the file. It uses one row's memory again for the next.
type sheet struct {
	*inventory

	// fixed holds the positions of the recorded entries.
	fixed []int

	// values and lists fill those of results, in their order.
	values  []valueFiller
	lists   []listFiller
	results nexus.Results
}

type valueFiller struct {
	entry int
	path  schema.Path
	cells cells
}

type listFiller struct {
	entry  int
	path   schema.Path
	fields []valueFiller
}

// groupOf returns the name of a node's group. It has no slash, and no dot, which marks the file's own data sets.
func groupOf(node string) string { return strings.ReplaceAll(url.PathEscape(node), ".", "%2E") }

func newSheet(v *inventory, within string) *sheet {
	s := &sheet{inventory: v}
	for i, e := range v.entries {
		if _, ok := e.Shown(e.Value).(recorded); ok && e.rank != unranked {
			s.fixed = append(s.fixed, i)
			continue
		}
		group := within + groupOf(e.node) + "/"
		for _, path := range schema.Leaves(e.Fields, schema.File) {
			if path.Last().Kind != schema.List {
				s.values, s.results.Values = append(s.values, fillerOf(i, path)), append(s.results.Values, valueOf(group, path))
				continue
			}
			filler, list := listFiller{entry: i, path: path}, nexus.List{Path: group + path.Name("/")}
			if e.Series && e.prefix+path.Name("/") == nexus.Spots3D { // the first of that name has a promised place
				list.Entry = nexus.Spots3D
			}
			for _, member := range schema.Leaves(path.Last().Members, schema.File) {
				filler.fields, list.Fields = append(filler.fields, fillerOf(i, member)), append(list.Fields, valueOf("", member))
			}
			s.lists, s.results.Lists = append(s.lists, filler), append(s.results.Lists, list)
		}
	}
	return s
}

func valueOf(group string, path schema.Path) nexus.Value {
	field := path.Last()
	return nexus.Value{Path: group + path.Name("/"), Unit: field.Unit, Help: field.Help, Dims: field.Dims, Whole: field.Whole}
}

// fixedParts returns a row that has each part of the fixed layout which an entry fills.
func (s *sheet) fixedParts() (row nexus.Frame) {
	for _, i := range s.fixed {
		s.entries[i].Shown(s.entries[i].Value).(recorded).Record(&row)
	}
	return row
}

// fill puts the values that were read last in a row.
func (s *sheet) fill(row *nexus.Frame) {
	for i, f := range s.values {
		if value := f.path.In(s.shown[f.entry]); value.IsValid() {
			f.path.Last().Elements(value, f.cells.add)
		}
		s.results.Values[i].Data = f.cells.take()
	}
	for i, f := range s.lists {
		f.fill(&s.results.Lists[i], f.path.In(s.shown[f.entry]))
	}
	row.Results = s.results
	for _, i := range s.fixed {
		if s.given[i] != nil {
			s.given[i].(recorded).Record(row)
		} else if row.Status == string(OK) && s.lacks(i) {
			// The fixed layout has zeros for some figures that are absent.
			row.Results.Values = append(slices.Clip(row.Results.Values),
				nexus.Value{Path: groupOf(s.entries[i].node) + ".skipped", Help: "1 where the node did not run on a whole frame.", Data: []int8{1}})
		}
	}
}

// lacks reports whether an entry that has something to give gave nothing.
func (s *sheet) lacks(entry int) bool {
	labels := s.entries[entry].Labels
	return s.given[entry] == nil && (labels == nil || len(labels) > 0)
}

// whole reports whether the values that were read last fill every fixed part. A file that takes their row
// takes any of the same settings, since all other parts have their form even when they are empty.
func (s *sheet) whole() bool { return !slices.ContainsFunc(s.fixed, s.lacks) }

func (f *listFiller) fill(list *nexus.List, records reflect.Value) {
	if list.Count = -1; records.IsValid() {
		list.Count = records.Len()
	}
	for i, member := range f.fields {
		field, add := member.path.Last(), member.cells.add
		for record := range list.Count {
			field.Elements(member.path.In(reflect.Indirect(records.Index(record))), add)
		}
		list.Fields[i].Data = member.cells.take()
	}
}

// cells gather elements in the type that the file has for them.
type cells interface {
	add(element reflect.Value)

	// take returns them, and starts again.
	take() any
}

func fillerOf(entry int, path schema.Path) valueFiller {
	f := valueFiller{entry: entry, path: path}
	switch path.Last().Kind {
	case schema.Int:
		f.cells = newCells(reflect.Value.Int)
	case schema.Uint:
		f.cells = newCells(reflect.Value.Uint)
	case schema.Float:
		if f.cells = newCells(reflect.Value.Float); path.Last().Whole {
			f.cells = &wholeCells{}
		}
	case schema.Text:
		f.cells = newCells(reflect.Value.String)
	default:
		f.cells = newCells(func(truth reflect.Value) int8 {
			number, _ := schema.Number(truth)
			return int8(number)
		})
	}
	return f
}

// wholeCells gives integers, unless an element is none.
type wholeCells struct {
	integers  []int64
	floats    []float64
	fractions bool
}

func (c *wholeCells) add(element reflect.Value) {
	integer, float := nexus.Blank[int64](), nexus.Blank[float64]()
	switch {
	case element.CanInt():
		integer, float = element.Int(), float64(element.Int())
	case element.CanFloat():
		float = element.Float()
		integer, c.fractions = int64(float), c.fractions || !isInteger(float)
	}
	c.integers, c.floats = append(c.integers, integer), append(c.floats, float)
}

func (c *wholeCells) take() any {
	taken := *c
	if *c = (wholeCells{integers: c.integers[:0], floats: c.floats[:0]}); taken.fractions {
		return taken.floats
	}
	return taken.integers
}

type typedCells[T nexus.Element] struct {
	get   func(reflect.Value) T
	blank T
	data  []T
}

func newCells[T nexus.Element](get func(reflect.Value) T) cells {
	return &typedCells[T]{get: get, blank: nexus.Blank[T]()}
}

func (c *typedCells[T]) add(element reflect.Value) {
	if element.IsValid() {
		c.data = append(c.data, c.get(element))
	} else {
		c.data = append(c.data, c.blank)
	}
}

func (c *typedCells[T]) take() any {
	data := c.data
	c.data = c.data[:0]
	return data
}
