package nexus

import (
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
)

// Results are those of a frame or series that have no fixed place in the layout, and bring their own
// descriptions. Package sinks makes them from modules' declarations.
type Results struct {
	Values []Value
	Lists  []List
}

// A Value is one row of a data set. A path keeps its type, dimensions and unit for the whole file.
type Value struct {
	// Path names the data set and the groups that it is in, as in "focus/blur".
	Path, Unit, Help string

	// Dims are nil for a scalar, and {-1} for rows of any length, which are padded to the longest.
	Dims []int

	// Data is a []float64, []int64, []uint64, []int8 or []string, and is empty if there is no value.
	// What is unknown is [Blank].
	Data any

	// Whole lets Data be a []int64 in one row and a []float64 in another. With the first of those, all rows become floats.
	Whole bool
}

// A List is any number of records. Its group has a row for each, and the data sets PATH.first and
// PATH.count beside it say which rows are whose.
type List struct {
	Path string

	// Count is -1 if there is no list.
	Count int

	// Fields each hold Count rows of a fixed size. Their paths start from the list's group.
	Fields []Value

	// Entry, if set, puts that group under /entry by this name. It then has a further data set, named as the
	// table that the list belongs to, with each record's row of that.
	Entry string
}

// Spots3D is the [List.Entry] of the spots of sweeps.
const Spots3D = "spots_3d"

// An Element is a type that a [Value] can have.
type Element interface {
	float64 | int64 | uint64 | int8 | string
}

// Blank returns what stands for an unknown element: NaN, the least int64, the greatest uint64, no text,
// or -1 for an int8, which serves for true and false.
func Blank[T Element]() (blank T) {
	switch blank := any(&blank).(type) {
	case *float64:
		*blank = nan
	case *int64:
		*blank = math.MinInt64
	case *uint64:
		*blank = math.MaxUint64
	case *int8:
		*blank = -1
	}
	return blank
}

// A sheet is a group of described data sets, with a row for each frame, each series or each record of a list.
type sheet struct {
	group string

	// Of its rows, so many have gone to the file.
	rows, written int

	sets  map[string]dataSet
	lists map[string]*sheet

	// names lists the sets and lists in the order of their first use. rowBytes is the least that a row takes.
	names    []string
	rowBytes int
}

func newSheet(group string) *sheet {
	return &sheet{group: group, sets: map[string]dataSet{}, lists: map[string]*sheet{}}
}

// valuesOf returns the results' values with the index of each list.
func (s *sheet) valuesOf(results Results) []Value {
	values := slices.Clip(results.Values)
	for _, list := range results.Lists {
		first := int64(0)
		if list.Count < 0 {
			first = -1
		} else if records := s.lists[list.Path]; records != nil {
			first = int64(records.rows)
		}
		values = append(values,
			Value{Path: list.Path + ".first", Help: "The first row of the list, or -1.", Data: []int64{first}},
			Value{Path: list.Path + ".count", Help: "The rows of the list, or -1.", Data: []int64{int64(max(list.Count, -1))}})
	}
	return values
}

// outline returns a copy that can prepare rows, and must not take any.
func (s *sheet) outline() *sheet {
	own := &sheet{group: s.group, sets: maps.Clone(s.sets), lists: map[string]*sheet{}, names: slices.Clone(s.names)}
	for name, list := range s.lists {
		own.lists[name] = list.outline()
	}
	return own
}

// add appends a row, and returns about how many bytes that takes. After an error the sheet has no more rows than before.
func (s *sheet) add(results Results) (bytes int, err error) {
	if results, err = s.prepare(results); err != nil {
		return 0, err
	}
	for _, list := range results.Lists {
		bytes += s.lists[list.Path].take(list.Fields, max(list.Count, 0))
	}
	return bytes + s.take(results.Values, 1), nil
}

// prepare admits a row, and returns it with the values that tie its lists to it.
func (s *sheet) prepare(results Results) (whole Results, err error) {
	whole = Results{Values: s.valuesOf(results), Lists: slices.Clone(results.Lists)}
	if err := s.admit(whole.Values, 1); err != nil {
		return Results{}, err
	}
	for i := range whole.Lists {
		list, group := &whole.Lists[i], s.group+"/"+whole.Lists[i].Path
		if list.Entry != "" {
			owners := Value{Path: path.Base(s.group), Help: "A row of " + s.group + ".", Data: slices.Repeat([]int64{int64(s.rows)}, max(list.Count, 0))}
			group, list.Fields = "/entry/"+list.Entry, append(slices.Clip(list.Fields), owners)
		}
		if s.lists[list.Path] == nil {
			if err := s.claim(list.Path); err != nil {
				return Results{}, err
			}
			s.lists[list.Path] = newSheet(group)
		}
		if slices.ContainsFunc(list.Fields, func(v Value) bool { return isRagged(v.Dims) }) {
			return Results{}, fmt.Errorf("the records of %s have no fixed size", list.Path)
		}
		if err := s.lists[list.Path].admit(list.Fields, max(list.Count, 0)); err != nil {
			return Results{}, err
		}
	}
	return whole, nil
}

// admit checks that values of so many rows fit their data sets, and prepares those that are new.
func (s *sheet) admit(values []Value, rows int) error {
	for _, value := range values {
		if s.sets[value.Path] == nil {
			set, err := newDataSet(value)
			if err == nil {
				err = s.claim(value.Path)
			}
			if err != nil {
				return err
			}
			s.sets[value.Path], s.rowBytes = set, s.rowBytes+set.rowBytes()
		}
		if err := s.sets[value.Path].check(value, rows); err != nil {
			return fmt.Errorf("%s/%s %w", s.group, value.Path, err)
		}
	}
	return nil
}

// claim takes a path, which must not lead to or through another's.
func (s *sheet) claim(name string) error {
	within := func(inner, outer string) bool {
		for ; inner != "." && inner != outer; inner = path.Dir(inner) {
		}
		return inner == outer
	}
	if name == "" || path.Clean("/"+name) != "/"+name {
		return fmt.Errorf("%q is not the path of a result", name)
	}
	if i := slices.IndexFunc(s.names, func(other string) bool { return within(name, other) || within(other, name) }); i >= 0 {
		return fmt.Errorf("%s has %s in another form, so it cannot take %s", s.group, s.names[i], name)
	}
	s.names = append(s.names, name)
	return nil
}

func (s *sheet) take(values []Value, rows int) (bytes int) {
	for _, value := range values {
		bytes += s.sets[value.Path].take(s.rows, value)
	}
	s.rows += rows
	return bytes + rows*s.rowBytes
}

// detach moves the rows that wait to a sheet that can only write them.
func (s *sheet) detach() *sheet {
	own := &sheet{group: s.group, rows: s.rows, written: s.written, sets: map[string]dataSet{}, lists: map[string]*sheet{}, names: slices.Clip(s.names)}
	for name, set := range s.sets {
		own.sets[name] = set.detach()
	}
	for name, list := range s.lists {
		own.lists[name] = list.detach()
	}
	s.written = s.rows
	return own
}

func (s *sheet) write(c *contents) {
	for _, name := range s.names {
		if list := s.lists[name]; list != nil {
			list.write(c)
			continue
		}
		group, leaf := path.Split(s.group + "/" + name)
		c.groupsTo(path.Clean(group))
		s.sets[name].write(c, path.Clean(group), leaf, s.written, s.rows-s.written)
	}
}

// groupsTo makes a group below /entry, and those above it, unless they exist.
func (c *contents) groupsTo(group string) {
	if group != "/entry" && !c.groups[group] {
		c.groupsTo(path.Dir(group))
		c.group(group, "NXcollection")
	}
}
